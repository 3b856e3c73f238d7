#pragma once

#include <cstdint>
#include <cstdio>
#include <functional>
#include <memory>
#include <optional>
#include <string_view>

#include "ir/target.h"
#include "runtime/device/device_backend.h"

namespace kw {

struct Counts;

struct EmulatorOptions {
  /// The loop iterations with no block ending after which a kernel is taken never to end. The
  /// default grows with the memory that is allocated.
  std::optional<std::uint64_t> iteration_limit;
  /// The most memory for finding races in global memory. Past it, the run is repeated for
  /// the parts that did not fit.
  std::uint64_t shadow_bytes = std::uint64_t{256} << 20;
  /// If set, every launch adds to it, and so they may not be made at the same time. Such a device
  /// is slower, and has no `checker`.
  Counts* counts = nullptr;
  /// Takes what kernels print, on any thread, unless a checker is watching them.
  std::function<void(std::string_view)> print = [](std::string_view text) {
    std::fwrite(text.data(), 1, text.size(), stdout);
  };
};

/// A device that runs PTX, or CUDA or HIP source, on the CPU, with the dialect, warp width and
/// limits of `target`. Its launches are complete when they return, and a fault leaves it usable.
std::unique_ptr<DeviceBackend> open_emulator(const Target& target,
                                             const EmulatorOptions& options = {});

}  // namespace kw
