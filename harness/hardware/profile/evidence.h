#pragma once

#include <span>
#include <string>
#include <vector>

#include "emulator/counts.h"
#include "harness/hardware/profile/diagnosis.h"
#include "harness/timing/bench/bench_result.h"
#include "runtime/device/counters/counters.h"

namespace kw {

/// Those that a diagnosis uses and the device has.
std::vector<std::string> diagnostic_metrics(MetricCatalog& catalog, const DeviceInfo& device);

/// From a GPU's range over one call.
Evidence evidence_from_metrics(const ProfileRange& range, const Work& work);

struct InputMemory {
  const void* start = nullptr;
  std::int64_t needed_bytes = 0;
};

/// From the emulator's counts over one call.
Evidence evidence_from_counts(const Counts& counts, const Work& work,
                              std::span<const InputMemory> inputs);

}  // namespace kw
