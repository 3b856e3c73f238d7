#pragma once

#include <cstddef>

#include "kernwright/executable.h"

namespace kw {

/// Host microseconds per call.
struct LaunchCost {
  std::size_t launches = 0;
  double executable_us = 0;
  /// The same launches by cuLaunchKernel, with their arguments packed beforehand.
  double bare_us = 0;
  /// As `executable_us`, with DLPack tensors.
  double described_us = 0;
};

/// On a CUDA device, for a schedule with no clusters, fills or overlap.
LaunchCost measure_launch_cost(const Kernel& kernel, const Device& device,
                               const KernelOptions& options);

}  // namespace kw
