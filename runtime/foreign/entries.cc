#include "runtime/foreign/entries.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Object/ELF.h>
#include <llvm/Support/Endian.h>

#include <algorithm>

#include "runtime/device/code_object.h"
#include "runtime/ptx/parser.h"

namespace kw::foreign {
namespace {

using llvm::StringRef;
using Elf = llvm::object::ELF64LEFile;

template <class T>
T unwrap(llvm::Expected<T> value) {
  if (!value)
    throw InputError("the compiled code is damaged: " + llvm::toString(value.takeError()));
  return std::move(*value);
}

/// PTX tells only some types: a 64-bit integer may be a pointer, and bits may be anything.
Parameter ptx_parameter(const ptx::Variable& variable) {
  Parameter parameter{.bytes = variable.bytes(), .alignment = variable.alignment};
  if (!variable.extents.empty()) return parameter;
  if (variable.is_pointer) parameter.type = "void*";
  if (variable.type == "f32") parameter.type = "float";
  if (variable.type == "f64") parameter.type = "double";
  if (!variable.is_pointer && (variable.type == "u32" || variable.type == "s32"))
    parameter.type = "int";
  return parameter;
}

std::optional<Dim3> ptx_extents(const ptx::Function& kernel, std::string_view directive) {
  const auto found = kernel.directives.find(directive);
  if (found == kernel.directives.end()) return std::nullopt;
  std::vector<std::uint32_t> extents(found->second.begin(), found->second.end());
  extents.resize(3, 1);
  return Dim3{extents[0], extents[1], extents[2]};
}

std::vector<Entry> ptx_entries(std::string_view text) {
  std::vector<Entry> entries;
  for (const ptx::Function& kernel : ptx::parse_module(text).functions) {
    if (!kernel.is_kernel || !kernel.body) continue;
    std::vector<Parameter> parameters;
    std::ranges::transform(kernel.parameters, std::back_inserter(parameters), ptx_parameter);
    entries.push_back({std::string(kernel.name),
                       std::move(parameters),
                       {.max_threads = ptx_extents(kernel, "maxntid").value_or(Dim3{0}).volume(),
                        .required_block = ptx_extents(kernel, "reqntid"),
                        .required_cluster = ptx_extents(kernel, "reqnctapercluster")}});
  }
  return entries;
}

/// The section `.nv.info.KERNEL` is a list of attributes: a format, a kind, and two bytes that hold
/// the value or else the size of what follows.
void read_cubin_attributes(StringRef data, Entry& entry) {
  enum : std::uint8_t {
    kSized = 4,
    kMaxThreads = 0x05,
    kRequiredBlock = 0x10,
    kParameter = 0x17,
    kCluster = 0x3d
  };
  using llvm::support::endian::read16le, llvm::support::endian::read32le;
  std::vector<Parameter> parameters;
  while (data.size() >= 4) {
    const auto kind = static_cast<std::uint8_t>(data[1]);
    const StringRef value = data.substr(4, data[0] == kSized ? read16le(data.data() + 2) : 0);
    data = data.drop_front(4 + value.size());
    if (value.size() != 12) continue;
    const Dim3 words = {read32le(value.data()), read32le(value.data() + 4),
                        read32le(value.data() + 8)};
    if (kind == kMaxThreads) entry.limits.max_threads = words.volume();
    if (kind == kRequiredBlock) entry.limits.required_block = words;
    if (kind == kCluster) entry.limits.required_cluster = words;
    if (kind != kParameter) continue;
    const std::size_t ordinal = words.y & 0xffff;
    parameters.resize(std::max(parameters.size(), ordinal + 1));
    parameters[ordinal].bytes = words.z >> 18;
  }
  entry.parameters = std::move(parameters);
}

void read_cubin_sections(const Elf& elf, Entry& entry) {
  for (const auto& section : unwrap(elf.sections())) {
    const StringRef name = unwrap(elf.getSectionName(section));
    if (name == ".nv.info." + entry.symbol) {
      read_cubin_attributes(llvm::toStringRef(unwrap(elf.getSectionContents(section))), entry);
    } else if (name == ".nv.shared." + entry.symbol) {
      // It may count a kilobyte that the system reserves, which the limit does not.
      entry.limits.static_shared_bytes = std::max<std::uint64_t>(section.sh_size, 1024) - 1024;
    }
  }
}

std::vector<Entry> elf_entries(const Binary& binary) {
  constexpr unsigned kCudaEntry = 0x10;
  const Elf elf = unwrap(Elf::create(binary.bytes));
  std::vector<Entry> entries;
  for (const auto& table : unwrap(elf.sections())) {
    if (table.sh_type != llvm::ELF::SHT_SYMTAB) continue;
    const StringRef strings = unwrap(elf.getStringTableForSymtab(table));
    for (const auto& symbol : unwrap(elf.symbols(&table))) {
      StringRef name = unwrap(symbol.getName(strings));
      if (binary.kind == BinaryKind::emulator_object) {
        if (name.consume_front(kKernelRecordPrefix)) entries.push_back({name.str()});
      } else if (symbol.getType() == llvm::ELF::STT_FUNC && (symbol.st_other & kCudaEntry) != 0) {
        read_cubin_sections(elf, entries.emplace_back(Entry{name.str()}));
      }
    }
  }
  return entries;
}

}  // namespace

std::vector<Entry> read_entries(const Binary& binary) {
  if (binary.kind == BinaryKind::ptx) return ptx_entries(binary.bytes);
  if (binary.kind != BinaryKind::amd_code_object) return elf_entries(binary);
  std::vector<Entry> entries;
  for (const KernelResources& kernel : code_object_resources(binary.bytes)) {
    entries.push_back(
        {.symbol = kernel.kernel,
         .limits = {.max_threads = code_object_max_threads(binary.bytes, kernel.kernel),
                    .static_shared_bytes = static_cast<std::uint64_t>(kernel.shared_bytes)}});
  }
  return entries;
}

std::vector<std::string> symbols_of(std::span<const Entry> entries) {
  std::vector<std::string> symbols;
  for (const Entry& entry : entries) symbols.push_back(entry.symbol);
  return symbols;
}

}  // namespace kw::foreign
