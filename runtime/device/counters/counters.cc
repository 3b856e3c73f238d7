#include "runtime/device/counters/counters.h"

#include <fmt/core.h>

#include "kernwright/error.h"
#include "runtime/cuda/counters/cupti_counters.h"
#include "support/suggest.h"

namespace kw {
namespace {

double value_of(const std::vector<Metric>& metrics, std::string_view name) {
  std::vector<std::string_view> names;
  for (const Metric& metric : metrics) {
    if (metric.name == name) return metric.value;
    names.emplace_back(metric.name);
  }
  throw InputError(fmt::format("'{}' was not counted{}", name, did_you_mean(name, names)));
}

}  // namespace

double ProfileRange::value(std::string_view metric) const { return value_of(metrics, metric); }
double CounterSample::value(std::string_view metric) const { return value_of(metrics, metric); }

std::unique_ptr<MetricCatalog> target_catalog(const Target& target, CounterMode mode) {
  if (target.dialect == Dialect::cuda) return cupti_catalog(target, mode);
  throw UnavailableError(
      "rocprofiler-sdk lists metrics only for a GPU that is present; use --device hip there");
}

}  // namespace kw
