#include "harness/timing/bench/cold_timer.h"

#include <algorithm>

#include "harness/timing/bench/measure.h"

namespace kw {

ColdTimer::ColdTimer(DeviceBackend& device) : sampler_(device, {.measures_clock = false}) {}

Timing ColdTimer::time(const LoadedProgram& program, std::span<void* const> tensors, int samples) {
  const Call call = [&](void* stream) { program.launch_as_timed(tensors, stream); };
  sampler_.warm_up(call);
  return medians(sampler_.cold(std::vector(std::max(samples, 1), &call)));
}

}  // namespace kw
