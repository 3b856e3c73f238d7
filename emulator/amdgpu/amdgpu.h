#pragma once

#include <cstdint>

namespace llvm {
class Function;
class Module;
}  // namespace llvm

// Takes what is AMD's out of clang's IR for HIP, and leaves calls of the emulator's hooks.
namespace kw::emulator::amdgpu {

/// Rewrites the calls that no library function could serve: `printf`, comparisons across a wave,
/// fenced barriers, and HIP's warp functions that take a mask.
void rewrite_calls(llvm::Module& module);

/// Defines the intrinsics and the functions of `ockl` and `ocml` that the module calls. Those that
/// the emulator lacks stay declared.
void link_library(llvm::Module& module, std::uint32_t wave_width);

/// Turns the coordinates of threads and blocks into registers, in a kernel whose calls are inlined,
/// so that each axis is a constant.
void read_coordinates(llvm::Function& kernel);

}  // namespace kw::emulator::amdgpu
