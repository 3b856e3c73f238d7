#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ir/program.h"
#include "runtime/device/binary.h"

namespace kw {

struct CompilerStatus {
  bool available = false;
  /// Such as "NVRTC 13.0". Empty if there is no compiler.
  std::string version;
  /// Why it is not available.
  std::string reason;
};

/// Whether NVRTC or hipRTC can be loaded. Neither needs a GPU.
CompilerStatus compiler_status(Dialect dialect);
/// Also whether that compiler knows the target's architecture.
CompilerStatus compiler_status(const Target& target);

struct CompileOptions {
  MathMode math = MathMode::strict;
  /// PTX, which the driver finishes compiling, in place of a cubin. CUDA only.
  bool ptx = false;
  /// For the emulator: PTX that has source lines, or that also is not optimised.
  bool lines = false;
  bool debug = false;
};

struct Compilation {
  Binary binary;
  /// Sorted by name. Empty for PTX, whose registers are not yet allocated.
  std::vector<KernelResources> kernels;
  /// The compiler's warnings and remarks.
  std::string log;
};

/// Compiles through the disk cache. Throws UnavailableError if there is no compiler for the target,
/// and InputError with the compiler's messages if it rejects the source.
Compilation compile_source(std::string_view source, const Target& target,
                           const CompileOptions& options = {});

/// For the program's own target and math mode. A program with no source gives an empty result, and
/// a foreign cubin is returned as it is. `ptx` is as in CompileOptions.
Compilation compile_program(const Program& program, bool ptx = false);

/// PTX, or AMD's machine code as text, which needs llvm-objdump (else UnavailableError).
std::string assembly_text(const Program& program);

}  // namespace kw
