#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace llvm {
class Function;
class Module;
}  // namespace llvm

namespace kw::ptx {
struct Module;
}

namespace kw::emulator {

/// Adds the kernels of those names to `module`, with the functions and variables that they need,
/// and returns them in that order. `file` stands in findings where the PTX names no source line.
/// Throws InputError if what they need is not PTX, and UnsupportedError if it is not
/// emulated.
std::vector<llvm::Function*> add_ptx_kernels(llvm::Module& module, const kw::ptx::Module& source,
                                             std::string_view file,
                                             std::span<const std::string> kernels);

}  // namespace kw::emulator
