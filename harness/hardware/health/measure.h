#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "harness/hardware/health/measurement.h"
#include "runtime/device/device_backend.h"

// Moves data, verifies it and times it, in this process. Nothing here knows a limit.
namespace kw::health {

/// Enough for several blocks of the widest schedule.
inline constexpr std::int64_t kEmulatedBytes = 512 << 10;

struct OpenGpu {
  DeviceKind kind = DeviceKind::emulator;
  /// Null if it could not be opened, and then there is a problem.
  std::unique_ptr<DeviceBackend> device;
  std::optional<Finding> problem;
  /// For a memory test.
  MemorySetup setup;
};

/// On all GPUs at once.
std::vector<Measurement> measure_memory(Check check, std::span<const OpenGpu> gpus);

/// On one GPU after the other, since they may share a link.
std::vector<Measurement> measure_host_copies(Check check, std::span<const OpenGpu> gpus);

/// From each GPU to every other of its kind, all at once.
std::vector<Measurement> measure_all_to_all(std::span<const OpenGpu> gpus);

}  // namespace kw::health
