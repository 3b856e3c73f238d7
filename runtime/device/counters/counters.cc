#include "runtime/device/counters/counters.h"

#include <fmt/core.h>

#include "kernwright/error.h"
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

}  // namespace kw
