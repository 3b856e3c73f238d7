#pragma once

#include "emulator/libraries/machine/modules.h"
#include "emulator/translate/hiprtc_source.h"

namespace kw::libraries {

// The emulator cannot run AMD's machine code, so the code that our hipRTC gives is only its source,
// as text. It loads in any sanitized process, and on no GPU.

std::string hip_code_of(const emulator::HiprtcSource& source);
/// Throws InputError with the compiler's messages, and UnsupportedError for any other code.
std::shared_ptr<const emulator::HiprtcObject> compile_hip_code(std::string_view code,
                                                               const Target& target);

class HipModule final : public CodeModule {
 public:
  HipModule(Memory& memory, const std::shared_ptr<const emulator::HiprtcObject>& compiled,
            int device);

  std::vector<std::string> kernels() override;
  const LoadedKernel& load(const std::string& symbol, Site /*site*/) override {
    return kernels_.at(symbol);
  }
  AllocationPtr variable(std::string_view name, Site site) override;
  int compute_capability() override { return 0; }
  void forget(const void* /*context*/) override {}
  void unload() override;

 private:
  Memory& memory_;
  JitObject object_;
  std::map<std::string, LoadedKernel> kernels_;
  std::vector<AllocationPtr> variables_;
};

}  // namespace kw::libraries
