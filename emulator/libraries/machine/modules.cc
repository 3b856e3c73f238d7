#include "emulator/libraries/machine/modules.h"

#include <elf.h>
#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <filesystem>

#include "emulator/execute/symbols.h"
#include "emulator/hosting/run_folder.h"
#include "emulator/translate/separate_kernels.h"
#include "emulator/unsupported.h"
#include "runtime/compile/module_image.h"
#include "runtime/ptx/containers.h"
#include "runtime/ptx/parser.h"
#include "support/arithmetic.h"
#include "support/digest.h"
#include "support/files.h"

namespace kw::libraries {

void PtxModule::parse() {
  if (!read_) return;
  text_ = read_();
  syntax_ = ptx::parse_module(text_);
  entries_ = foreign::read_entries({BinaryKind::ptx, text_});
  digest_ = digest({text_});
  for (const auto& [number, path] : syntax_.files) journal_.add_file(path);
  read_ = nullptr;
}

std::vector<std::string> PtxModule::kernels() {
  parse();
  return foreign::symbols_of(entries_);
}

int PtxModule::compute_capability() {
  parse();
  return Target{.arch = std::string(syntax_.target)}.compute_capability();
}

const LoadedKernel& PtxModule::load(const std::string& symbol, Site site) {
  Instance& instance = instances_[site.context];
  if (instance.kernels.contains(symbol)) return instance.kernels.at(symbol);
  parse();
  const auto entry = std::ranges::find(entries_, symbol, &foreign::Entry::symbol);
  if (entry == entries_.end())
    throw UnsupportedError(fmt::format("the program has no PTX for the kernel '{}'", symbol));
  const emulator::SeparateKernel compiled = emulator::compile_separately(syntax_, digest_, *entry);
  LoadedKernel kernel{.limits = entry->limits};
  std::uint64_t end = 0;
  for (const foreign::Parameter& parameter : entry->parameters.value()) {
    const std::uint64_t alignment =
        parameter.alignment != 0 ? parameter.alignment : floor_pow2(parameter.bytes);
    // That of a pointer is the alignment of what it points to.
    kernel.offsets.push_back(
        round_up(end, parameter.type == "void*" ? parameter.bytes : alignment));
    end = kernel.offsets.back() + parameter.bytes;
  }
  std::vector<JitSymbol> symbols(emulator::host_symbols().begin(), emulator::host_symbols().end());
  for (const std::string& name : compiled.variables) {
    kernel.variables.push_back(variable(name, site));
    symbols.push_back(
        {std::string(emulator::kVariablePrefix) + name, kernel.variables.back()->data});
  }
  const JitObject& object = instance.objects.emplace_back(compiled.object, symbols);
  kernel.record = static_cast<const emulator::KernelRecord*>(
      object.find(std::string(kKernelRecordPrefix) + symbol));
  return instance.kernels[symbol] = std::move(kernel);
}

AllocationPtr PtxModule::variable(std::string_view name, Site site) {
  const bool is_managed = managed.contains(name);
  const void* owner = is_managed ? nullptr : site.context;
  auto& variables = instances_[owner].variables;
  if (const auto known = variables.find(name); known != variables.end()) return known->second;
  parse();
  const auto source = std::ranges::find_if(syntax_.variables, [&](const ptx::Variable& candidate) {
    return candidate.name == name && !candidate.is_extern &&
           candidate.space > ptx::StateSpace::shared;
  });
  if (source == syntax_.variables.end()) return nullptr;
  const AllocationPtr allocation = variables[std::string(name)] = memory_.allocate_variable(
      is_managed ? MemoryKind::managed : MemoryKind::device, emulator::variable_bytes(*source),
      site.device, owner, emulator::describe_variable(name));
  allocation->is_constant = source->space == ptx::StateSpace::constant;
  const std::string start = emulator::initial_value(syntax_, *source, [&](std::string_view other) {
    const AllocationPtr target = variable(other, site);
    if (!target) emulator::unsupported(fmt::format("the external variable '{}'", other));
    return target->address();
  });
  std::memcpy(allocation->data, start.data(), start.size());
  return allocation;
}

void PtxModule::unload() {
  for (const auto& [context, instance] : instances_) {
    for (const auto& [name, allocation] : instance.variables) memory_.release(allocation);
  }
  instances_.clear();
}

std::string_view whole_image(const void* image) {
  const auto* bytes = static_cast<const char*>(image);
  const auto read = [&]<class T>(std::size_t offset, T value) {
    std::memcpy(&value, bytes + offset, sizeof value);
    return value;
  };
  const std::string_view start(bytes, strnlen(bytes, 4));
  // The wrapper of fatbinary_section.h.
  if (start == "\xb1\x43\x62\x46") return whole_image(std::bit_cast<void*>(read(8, std::size_t{})));
  if (ptx::is_fatbin(start)) return {bytes, read(6, std::uint16_t{}) + read(8, std::size_t{})};
  if (start != ELFMAG) return bytes;
  const auto elf = read(0, Elf64_Ehdr{});
  return {bytes, std::max(elf.e_shoff + std::size_t{elf.e_shnum} * elf.e_shentsize,
                          elf.e_phoff + std::size_t{elf.e_phnum} * elf.e_phentsize)};
}

std::optional<std::string> origin_of(std::string_view code) {
  const std::string path = run_folder() + hosting::origin_file(code);
  if (run_folder().empty() || !std::filesystem::exists(path)) return std::nullopt;
  return read_file(path);
}

std::string ptx_of(std::string_view image, const Target& target) {
  if (std::optional<std::string> with_lines = origin_of(image)) return std::move(*with_lines);
  try {
    return read_module_ptx(image, target).bytes;
  } catch (const UnsupportedError&) {
    throw UnsupportedError(fmt::format(
        "the program's device code is a cubin with no PTX, which only its GPU can run; compile it "
        "with -gencode arch=compute_{0},code=compute_{0}, or in CMake with the architecture {0} "
        "and not {0}-real",
        target.compute_capability()));
  }
}

}  // namespace kw::libraries
