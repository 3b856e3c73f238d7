#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "runtime/device/device_backend.h"

namespace kw {

/// A kernel, fill or copy, as the GPU timed it.
struct Activity {
  /// The kernel's symbol, or "memset" or "memcpy". Once modules have been unloaded, CUPTI 13.0
  /// at times gives a kernel the name of one that is gone, so no decision may rest on it.
  std::string name;
  std::uint64_t start_ns = 0;
  std::uint64_t end_ns = 0;
  /// A kernel's, in blocks.
  Dim3 grid = {};
};

/// Records the GPU activities of this process, by CUPTI, while it lives. CUPTI is global, so there
/// is one timer at a time.
class ActivityTimer {
 public:
  /// Throws UnavailableError if the device is not a CUDA GPU, or CUPTI is absent or in use.
  explicit ActivityTimer(DeviceBackend& device);
  ActivityTimer(const ActivityTimer&) = delete;
  ActivityTimer& operator=(const ActivityTimer&) = delete;
  ~ActivityTimer();

  /// Waits for `stream`, then gives the activities that have ended since the last call or since
  /// construction, in order of their start.
  std::vector<Activity> collect(StreamHandle stream = nullptr);

 private:
  DeviceBackend& device_;
};

/// The time in which at least one of the activities runs.
double busy_us(std::span<const Activity> activities);

/// From the first start to the last end.
double span_us(std::span<const Activity> activities);

}  // namespace kw
