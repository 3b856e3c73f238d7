#pragma once

#include "emulator/libraries/calls/entry.h"

namespace kw::libraries {

/// Takes a handle, or the address of a kernel's stub on the host.
Function& function_of(const void* handle);

/// The attribute as cuFuncGetAttribute numbers it.
int function_attribute(const Function& function, int attribute);

/// How many of its blocks an SM holds, as far as threads and shared memory decide.
int resident_blocks_per_sm(const Function& function, std::uint64_t threads,
                           std::uint64_t dynamic_bytes);

/// Checks the launch as the real call does, and copies its arguments: from `arguments`, or from the
/// packed buffer that `extra` names.
KernelLaunch make_launch(const void* kernel, LaunchShape shape, void** arguments,
                         void** extra = nullptr);

inline Dim3 dim3_of(dim3 extent) { return {extent.x, extent.y, extent.z}; }

inline LaunchShape plain_shape(Dim3 grid, Dim3 block, std::size_t shared_bytes) {
  return {
      grid, block, {}, static_cast<std::uint32_t>(std::min<std::size_t>(shared_bytes, UINT32_MAX))};
}

/// The shape that a cudaLaunchConfig_t or a CUlaunchConfig gives.
LaunchShape shape_in(const CUlaunchConfig* config);
LaunchShape shape_in(const cudaLaunchConfig_t* config);

}  // namespace kw::libraries
