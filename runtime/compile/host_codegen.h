#pragma once

#include <cstdint>
#include <memory>
#include <string>

namespace llvm {
class Module;
class TargetMachine;
}  // namespace llvm

namespace kw {

enum class HostCodegen : std::uint8_t {
  /// Compiled in the least time, for any CPU of this architecture.
  portable,
  /// Optimised, with all of this CPU's instructions.
  native,
};

/// Makes position-independent code. A machine serves one thread at a time.
std::unique_ptr<llvm::TargetMachine> host_target_machine(HostCodegen mode);

/// Gives the module the machine's triple and data layout.
void retarget(llvm::Module& module, const llvm::TargetMachine& machine);

/// A relocatable object for JitObject or a linker. Verifies the module, and runs no IR pipeline.
std::string emit_host_object(llvm::Module& module, llvm::TargetMachine& machine);

/// For cache keys: LLVM's version, the triple, and for `native` the CPU and its features.
std::string host_codegen_identity(HostCodegen mode);

}  // namespace kw
