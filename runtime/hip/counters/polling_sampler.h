#pragma once

#include <memory>

#include "runtime/device/counters/counters.h"
#include "runtime/hip/counters/counter_agent.h"

namespace kw {

/// A thread reads the GPU's totals once an interval, and a last time at `stop`. Each sample is the
/// difference between two readings.
std::unique_ptr<CounterSampler> sample_by_polling(CounterAgent& agent,
                                                  const SampleRequest& request);

}  // namespace kw
