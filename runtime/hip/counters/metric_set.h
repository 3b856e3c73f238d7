#pragma once

#include <string>
#include <vector>

#include "runtime/device/counters/counters.h"
#include "runtime/hip/counters/counter_agent.h"

namespace kw {

struct ChosenMetric {
  AgentCounter counter;
  bool additive = true;

  /// Throws UnavailableError if none of the readings is its own.
  Metric from(const std::vector<CounterReading>& readings) const;
  /// "'L2CacheHit', which is 100*...", for an error.
  std::string with_definition() const;
};

/// Metrics that the hardware counts at once.
using MetricPass = std::vector<ChosenMetric>;

std::vector<CounterId> counter_ids(const MetricPass& pass);

/// By name. Samples are differences of totals, so they have only the additive ones.
std::vector<MetricInfo> list_metrics(CounterAgent& agent, CounterMode mode);

/// Puts each metric, once, in the first pass with room for it. Throws InputError for one that the
/// GPU cannot count in that mode.
std::vector<MetricPass> plan_passes(CounterAgent& agent, CounterMode mode,
                                    const std::vector<std::string>& metrics);

}  // namespace kw
