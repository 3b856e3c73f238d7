#include "harness/hardware/profile/metrics.h"

#include <algorithm>
#include <cctype>

#include "harness/device/open_device.h"
#include "kernwright/error.h"
#include "kernwright/profile.h"
#include "runtime/cuda/cupti_counters.h"
#include "runtime/hip/hip_counters.h"

namespace kw {
namespace {

std::string lower_case(std::string text) {
  for (char& c : text) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return text;
}

/// A catalog may need its device to stay open.
template <class Use>
auto with_catalog(const MetricQuery& query, Use use) {
  prepare_profiling();
  const CounterMode mode = query.sampling ? CounterMode::samples : CounterMode::ranges;
  const DeviceSpec spec = parse_device_spec(query.device);
  std::optional<Target> target;
  if (!query.target.empty()) target = device_target(query.target);
  const std::unique_ptr<DeviceBackend> device = open_device(spec, target);
  const bool stands_in = device->info().kind == DeviceKind::emulator || target;
  if (!spec.kind && stands_in && device->info().kind != DeviceKind::hip) {
    if (device->info().target.dialect == Dialect::hip) {
      throw UnavailableError(
          "rocprofiler-sdk lists metrics only for a GPU that is present; use --device hip there");
    }
    return use(*cupti_catalog(device->info().target, mode));
  }
  return use(*counters_of(*device).catalog(mode));
}

}  // namespace

void prepare_profiling() { prepare_hip_counters(); }

Counters& counters_of(DeviceBackend& device) {
  if (Counters* counters = device.counters()) return *counters;
  throw UnavailableError("this build has no profiler for " + device.info().name +
                         "; build it again with the vendor's profiling headers installed");
}

std::vector<std::string> distinct_metrics(const std::vector<std::string>& names) {
  if (names.empty()) throw InputError("name at least one metric");
  std::vector<std::string> distinct;
  for (const std::string& name : names) {
    if (std::ranges::count(distinct, name) == 0) distinct.push_back(name);
  }
  return distinct;
}

// NVIDIA's names say it in their suffix. On AMD's GPUs only such metrics can be sampled at all.
bool has_total(const std::string& metric, DeviceKind device) {
  return device == DeviceKind::hip || metric.ends_with(".sum");
}

std::vector<MetricInfo> find_metrics(const std::vector<std::string>& words,
                                     const MetricQuery& query) {
  std::vector<MetricInfo> metrics =
      with_catalog(query, [](MetricCatalog& catalog) { return catalog.list(); });
  std::erase_if(metrics, [&](const MetricInfo& metric) {
    const std::string text = lower_case(metric.name + " " + metric.description);
    return std::ranges::any_of(words, [&](const std::string& word) {
      const auto completes = [&](const std::string& suffix) {
        return metric.name + suffix == word;
      };
      return text.find(lower_case(word)) == std::string::npos &&
             std::ranges::none_of(metric.suffixes, completes);
    });
  });
  return metrics;
}

int count_passes(const std::vector<std::string>& metrics, const MetricQuery& query) {
  return with_catalog(
      query, [&](MetricCatalog& catalog) { return catalog.passes(distinct_metrics(metrics)); });
}

}  // namespace kw
