#pragma once

#include <chrono>
#include <memory>

#include "runtime/device/counters/counters.h"
#include "runtime/hip/counters/counter_agent.h"

namespace kw {

/// Ranges from the counts of each dispatch. Nothing replays a kernel, so automatic ranges take
/// several passes too. `stop` gives up when no kernel has reported for `patience`.
std::unique_ptr<RangeCounters> count_dispatches(
    CounterAgent& agent, const RangeRequest& request,
    std::chrono::seconds patience = std::chrono::seconds(60));

}  // namespace kw
