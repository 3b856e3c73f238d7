#include "runtime/foreign/entries.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Object/ELF.h>
#include <llvm/Support/Endian.h>

#include <algorithm>
#include <array>

#include "runtime/device/code_object.h"
#include "runtime/foreign/cpp_tokens.h"

namespace kw::foreign {
namespace {

using llvm::StringRef;
using Elf = llvm::object::ELF64LEFile;
using Tokens = std::span<const CppToken>;

template <class T>
T unwrap(llvm::Expected<T> value) {
  if (!value)
    throw InputError("the compiled code is damaged: " + llvm::toString(value.takeError()));
  return std::move(*value);
}

std::uint32_t number_in(StringRef text) {
  std::uint32_t value = 0;
  text.consumeInteger(10, value);
  return value;
}

/// From the tokens of `.param .u64 .ptr .align 8 name` or `.param .align 4 .b8 name[12]`.
Parameter ptx_parameter(Tokens tokens) {
  Parameter parameter;
  for (std::size_t i = 1; i < tokens.size(); ++i) {
    const StringRef word = tokens[i].text;
    if (tokens[i - 1].text == "[") parameter = {"", parameter.bytes * number_in(word)};
    if (tokens[i - 1].text != ".") continue;
    if (word == "ptr") parameter.type = "void*";
    if (!StringRef("busf").contains(word[0]) || number_in(word.drop_front()) == 0) continue;
    parameter.bytes = number_in(word.drop_front()) / 8;
    if (word == "f32" || word == "f64") parameter.type = word == "f32" ? "float" : "double";
    if (word == "u32" || word == "s32") parameter.type = "int";
  }
  return parameter;
}

Dim3 ptx_extents(Tokens tokens) {
  std::array<std::uint32_t, 3> extents = {1, 1, 1};
  for (std::size_t i = 0; i < 3 && 2 * i < tokens.size(); ++i) {
    if (i > 0 && tokens[2 * i - 1].text != ",") break;
    extents[i] = number_in(tokens[2 * i].text);
  }
  return {extents[0], extents[1], extents[2]};
}

/// From the tokens between `.entry` and the body.
Entry ptx_entry(Tokens tokens) {
  Entry entry{.parameters = std::vector<Parameter>()};
  std::size_t at = 0;
  for (; at < tokens.size() && tokens[at].text != "(" && tokens[at].text != "."; ++at)
    entry.symbol += tokens[at].text;
  for (std::size_t start = at + 1; at < tokens.size(); ++at) {
    const std::string_view word = tokens[at].text;
    if (word == "param") start = at;
    if ((word == "," || word == ")") && start < at && tokens[start].text == "param") {
      entry.parameters->push_back(ptx_parameter(tokens.subspan(start, at - start)));
      start = at;
    }
    if (word == "maxntid") entry.limits.max_threads = ptx_extents(tokens.subspan(at + 1)).volume();
    if (word == "reqntid") entry.limits.required_block = ptx_extents(tokens.subspan(at + 1));
    if (word == "reqnctapercluster")
      entry.limits.required_cluster = ptx_extents(tokens.subspan(at + 1));
  }
  return entry;
}

std::vector<Entry> ptx_entries(std::string_view text) {
  const std::vector<CppToken> tokens = split_cpp(text);
  std::vector<Entry> entries;
  for (auto token = tokens.begin(); token != tokens.end(); ++token) {
    if (token->text != "entry" || token == tokens.begin() || token[-1].text != ".") continue;
    const auto end = std::find_if(token, tokens.end(),
                                  [](const CppToken& t) { return t.text == "{" || t.text == ";"; });
    if (end != tokens.end() && end->text == "{") entries.push_back(ptx_entry({token + 1, end}));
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
