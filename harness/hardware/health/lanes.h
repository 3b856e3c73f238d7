#pragma once

#include <functional>
#include <span>
#include <vector>

#include "harness/hardware/health/measurement.h"
#include "runtime/device/device_backend.h"

namespace kw::health {

/// Does nothing if the measurement has a problem, and makes one of a fault or a lack of memory, so
/// that one GPU's trouble does not stop the others.
void attempt(Measurement& measurement, const std::function<void()>& action);

/// Work that is timed on one stream, beside that of other lanes.
struct Lane {
  Measurement* measurement = nullptr;
  DeviceBackend* device = nullptr;
  StreamHandle stream = nullptr;
  /// Bytes of traffic in one run.
  std::size_t traffic = 0;
  /// Both only enqueue. The first, if there is one, is not timed.
  std::function<void()> prepare = {};
  std::function<void()> run = {};
};

/// Runs all lanes at once, and gives each one's GB/s in its median run. That is zero for one with a
/// problem, and on the emulator, where it runs once.
std::vector<double> time_together(std::span<const Lane> lanes);

}  // namespace kw::health
