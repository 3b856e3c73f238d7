#include "runtime/hip/counters/metric_set.h"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <set>
#include <string_view>

#include "kernwright/error.h"
#include "runtime/hip/counters/additive.h"
#include "support/suggest.h"

namespace kw {
namespace {

ChosenMetric choose(const std::string& name, const std::vector<AgentCounter>& all) {
  const auto found = std::ranges::find(all, name, &AgentCounter::name);
  if (found != all.end()) return {*found, is_additive(*found, all)};
  std::vector<std::string_view> names;
  names.reserve(all.size());
  for (const AgentCounter& counter : all) names.emplace_back(counter.name);
  throw InputError(fmt::format("this GPU has no metric '{}'{}", name, did_you_mean(name, names)));
}

}  // namespace

Metric ChosenMetric::from(const std::vector<CounterReading>& readings) const {
  Metric metric = {.name = counter.name};
  for (const CounterReading& reading : readings) {
    if (reading.counter != counter.id) continue;
    metric.value += reading.value;
    metric.instances.push_back({reading.where.empty()
                                    ? fmt::format("INSTANCE={}", metric.instances.size())
                                    : reading.where,
                                reading.value});
  }
  if (metric.instances.empty()) {
    throw UnavailableError(fmt::format("rocprofiler-sdk gave no value for '{}'", counter.name));
  }
  if (metric.instances.size() == 1) {
    metric.instances.clear();
  } else if (!additive) {
    metric.value = std::numeric_limits<double>::quiet_NaN();
  }
  return metric;
}

std::string ChosenMetric::with_definition() const {
  if (counter.constant) return fmt::format("'{}', which is a constant", counter.name);
  if (counter.expression.empty()) return fmt::format("'{}'", counter.name);
  return fmt::format("'{}', which is {}", counter.name, counter.expression);
}

std::vector<CounterId> counter_ids(const MetricPass& pass) {
  std::vector<CounterId> ids;
  ids.reserve(pass.size());
  for (const ChosenMetric& metric : pass) ids.push_back(metric.counter.id);
  return ids;
}

std::vector<MetricInfo> list_metrics(CounterAgent& agent, CounterMode mode) {
  const std::vector<AgentCounter> all = agent.counters();
  std::vector<MetricInfo> listed;
  for (const AgentCounter& counter : all) {
    if (mode == CounterMode::ranges || is_additive(counter, all)) {
      listed.push_back({counter.name, counter.description});
    }
  }
  std::ranges::sort(listed, {}, &MetricInfo::name);
  return listed;
}

std::vector<MetricPass> plan_passes(CounterAgent& agent, CounterMode mode,
                                    const std::vector<std::string>& metrics) {
  if (metrics.empty()) throw InputError("name at least one metric, such as SQ_WAVES");
  const std::vector<AgentCounter> all = agent.counters();
  std::vector<MetricPass> passes;
  std::set<std::string_view> seen;
  for (const std::string& name : metrics) {
    if (!seen.insert(name).second) continue;
    const ChosenMetric metric = choose(name, all);
    if (mode == CounterMode::samples && !metric.additive) {
      throw InputError(fmt::format("cannot sample {}: it does not add up over time; ask for counts",
                                   metric.with_definition()));
    }
    const auto has_room = [&](const MetricPass& pass) {
      std::vector<CounterId> ids = counter_ids(pass);
      ids.push_back(metric.counter.id);
      return agent.fits(ids);
    };
    if (const auto pass = std::ranges::find_if(passes, has_room); pass != passes.end()) {
      pass->push_back(metric);
    } else if (has_room({})) {
      passes.push_back({metric});
    } else {
      throw InputError(fmt::format("this GPU has too few counters for {}: ask for its parts",
                                   metric.with_definition()));
    }
  }
  return passes;
}

}  // namespace kw
