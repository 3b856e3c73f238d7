#include "emulator/libraries/machine/hip_module.h"

#include <bit>
#include <nlohmann/json.hpp>

#include "emulator/execute/symbols.h"
#include "emulator/translate/separate_kernels.h"
#include "runtime/device/unsupported_error.h"

namespace kw::emulator {
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(HiprtcSource, name, text, headers, options, expressions)
}

namespace kw::libraries {
namespace {

constexpr std::string_view kHipCodeMark = "HIP source for kernwright sanitize\n";

}  // namespace

std::string hip_code_of(const emulator::HiprtcSource& source) {
  return std::string(kHipCodeMark) +
         nlohmann::json(source).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

std::shared_ptr<const emulator::HiprtcObject> compile_hip_code(std::string_view code,
                                                               const Target& target) {
  // A program mostly loads what it has just compiled.
  static auto* const last =
      new std::pair<std::string, std::shared_ptr<const emulator::HiprtcObject>>;
  code = code.substr(0, code.find('\0'));
  if (!code.starts_with(kHipCodeMark)) {
    throw UnsupportedError(
        "the program loads AMD's machine code, which only its GPU can run; sanitize runs what the "
        "program compiles with hipRTC, so turn off any cache of compiled kernels");
  }
  if (last->first != code) {
    const auto source =
        nlohmann::json::parse(code.substr(kHipCodeMark.size())).get<emulator::HiprtcSource>();
    *last = {std::string(code),
             std::make_shared<emulator::HiprtcObject>(compile_hiprtc_source(source, target))};
  }
  return last->second;
}

HipModule::HipModule(Memory& memory, const std::shared_ptr<const emulator::HiprtcObject>& compiled,
                     int device)
    : memory_(memory), object_(compiled->object, emulator::host_symbols()) {
  for (const auto& [symbol, offsets] : compiled->kernels) {
    const auto* record = static_cast<const emulator::KernelRecord*>(
        object_.find(std::string(kKernelRecordPrefix) + symbol));
    // Each kernel lists all of the module's.
    if (kernels_.empty()) {
      for (const emulator::VariableRecord& variable :
           std::span(record->globals, record->global_count)) {
        Allocation& own = *variables_.emplace_back(
            memory.borrow({std::bit_cast<std::byte*>(variable.address), variable.bytes}));
        own.name = variable.name;
        own.device = device;
        own.is_variable = true;
        own.is_constant = variable.writable == 0;
      }
    }
    kernels_[symbol] = {.record = record, .offsets = offsets, .variables = variables_};
  }
}

std::vector<std::string> HipModule::kernels() {
  std::vector<std::string> symbols;
  symbols.reserve(kernels_.size());
  for (const auto& [symbol, kernel] : kernels_) symbols.push_back(symbol);
  return symbols;
}

AllocationPtr HipModule::variable(std::string_view name, Site /*site*/) {
  const auto found =
      std::ranges::find(variables_, emulator::describe_variable(name), &Allocation::name);
  return found == variables_.end() ? nullptr : *found;
}

void HipModule::unload() {
  for (const AllocationPtr& variable : variables_) memory_.release(variable);
}

}  // namespace kw::libraries
