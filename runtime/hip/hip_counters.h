#pragma once

#include <functional>
#include <memory>

#include "runtime/device/counters/counters.h"

namespace kw {

class CounterAgent;

/// Registers with rocprofiler-sdk, which must happen before HIP initialises. Later calls do
/// nothing. If it fails, an AMD GPU's counters say why when they are used.
void prepare_hip_counters() noexcept;

/// Of hip:`ordinal`. Nothing is loaded or checked until they are used.
std::unique_ptr<Counters> hip_counters(int ordinal);

/// Each use calls `find_agent`, which may throw.
std::unique_ptr<Counters> agent_counters(std::function<CounterAgent&()> find_agent);

}  // namespace kw
