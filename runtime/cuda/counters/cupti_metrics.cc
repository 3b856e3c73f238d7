#include "runtime/cuda/counters/cupti_metrics.h"

#include <fmt/core.h>

#include <algorithm>

#include "kernwright/error.h"
#include "support/suggest.h"

namespace kw {
namespace {

CuptiHost create_host(const CuptiChip& chip) {
  const CuptiProfiler& cupti = CuptiProfiler::get();
  auto create = KW_CUPTI_PARAMS(CUpti_Profiler_Host_Initialize_Params);
  create.profilerType = chip.mode == CounterMode::ranges ? CUPTI_PROFILER_TYPE_RANGE_PROFILER
                                                         : CUPTI_PROFILER_TYPE_PM_SAMPLING;
  create.pChipName = chip.name.c_str();
  cupti.require(cupti.host_create(&create), "read the metrics of " + chip.name);
  return {create.pHostObject, {&cupti}};
}

/// A host that has refused a metric refuses all later ones.
CUptiResult add_metrics(const CuptiHost& host, std::span<const char*> names) {
  auto add = KW_CUPTI_PARAMS(CUpti_Profiler_Host_ConfigAddMetrics_Params);
  add.pHostObject = host.get();
  add.ppMetricNames = names.data();
  add.numMetrics = names.size();
  return host.get_deleter().cupti->add_metrics(&add);
}

bool has_metric(const CuptiChip& chip, const char* name) {
  return add_metrics(create_host(chip), {&name, 1}) == CUPTI_SUCCESS;
}

MetricInfo describe(const CuptiHost& host, CUpti_MetricType type, const char* name) {
  const CuptiProfiler& cupti = *host.get_deleter().cupti;
  MetricInfo info{name, ""};
  auto properties = KW_CUPTI_PARAMS(CUpti_Profiler_Host_GetMetricProperties_Params);
  properties.pHostObject = host.get();
  properties.pMetricName = name;
  if (cupti.metric_properties(&properties) == CUPTI_SUCCESS && properties.pDescription != nullptr) {
    info.description = properties.pDescription;
  }
  auto parts = KW_CUPTI_PARAMS(CUpti_Profiler_Host_GetSubMetrics_Params);
  parts.pHostObject = host.get();
  parts.metricType = type;
  parts.pMetricName = name;
  if (cupti.sub_metrics(&parts) == CUPTI_SUCCESS) {
    info.suffixes.assign(parts.ppSubMetrics, parts.ppSubMetrics + parts.numOfSubmetrics);
  }
  return info;
}

/// The end of a message about a metric that the chip does not have.
std::string advice(const CuptiChip& chip, const std::string& name) {
  if (chip.mode == CounterMode::samples && has_metric({chip.name}, name.c_str())) {
    return "; it can be counted for a range, but not sampled";
  }
  const std::vector<MetricInfo> known = CuptiCatalog(chip).list();
  std::vector<std::string_view> bases;
  bases.reserve(known.size());
  for (const MetricInfo& info : known) bases.emplace_back(info.name);
  const std::size_t dot = std::min(name.find('.'), name.size());
  const std::string_view written = std::string_view(name).substr(0, dot);
  const std::string_view base =
      std::ranges::count(bases, written) != 0 ? written : nearest_name(written, bases).value_or("");
  if (base.empty()) return "; `profile --list WORD` searches them";

  const MetricInfo& info = *std::ranges::find(known, base, &MetricInfo::name);
  const std::vector<std::string_view> suffixes(info.suffixes.begin(), info.suffixes.end());
  std::string_view suffix = std::string_view(name).substr(dot);
  if (!suffixes.empty() && std::ranges::count(suffixes, suffix) == 0) {
    const bool sums = std::ranges::count(suffixes, ".sum") != 0;
    suffix = nearest_name(suffix, suffixes).value_or(sums ? ".sum" : suffixes[0]);
  }
  return fmt::format("; did you mean '{}{}'?", base, suffix);
}

}  // namespace

void DestroyCuptiHost::operator()(CUpti_Profiler_Host_Object* host) const noexcept {
  auto destroy = KW_CUPTI_PARAMS(CUpti_Profiler_Host_Deinitialize_Params);
  destroy.pHostObject = host;
  cupti->host_destroy(&destroy);
}

std::vector<MetricInfo> CuptiCatalog::list() {
  const CuptiHost host = create_host(chip_);
  const CuptiProfiler& cupti = *host.get_deleter().cupti;
  std::vector<MetricInfo> metrics;
  for (const CUpti_MetricType type :
       {CUPTI_METRIC_TYPE_COUNTER, CUPTI_METRIC_TYPE_RATIO, CUPTI_METRIC_TYPE_THROUGHPUT}) {
    auto bases = KW_CUPTI_PARAMS(CUpti_Profiler_Host_GetBaseMetrics_Params);
    bases.pHostObject = host.get();
    bases.metricType = type;
    cupti.require(cupti.base_metrics(&bases), "list the metrics");
    for (const char* name : std::span(bases.ppMetricNames, bases.numMetrics)) {
      metrics.push_back(describe(host, type, name));
    }
  }
  std::ranges::sort(metrics, {}, &MetricInfo::name);
  return metrics;
}

int CuptiCatalog::passes(const std::vector<std::string>& metrics) {
  return CuptiMetrics(chip_, metrics).passes();
}

CuptiMetrics::CuptiMetrics(const CuptiChip& chip, std::vector<std::string> names)
    : names_(std::move(names)), host_(create_host(chip)) {
  pointers_.reserve(names_.size());
  for (const std::string& name : names_) pointers_.push_back(name.c_str());
  if (const CUptiResult result = add_metrics(host_, pointers_); result != CUPTI_SUCCESS) {
    for (const std::string& name : names_) {
      if (has_metric(chip, name.c_str())) continue;
      throw InputError(fmt::format("{} has no metric '{}'{}", chip.name, name, advice(chip, name)));
    }
    cupti_.require(result, "count those metrics together");
  }
  auto size = KW_CUPTI_PARAMS(CUpti_Profiler_Host_GetConfigImageSize_Params);
  size.pHostObject = host_.get();
  cupti_.require(cupti_.config_size(&size), "schedule the metrics");
  config_.resize(size.configImageSize);
  auto image = KW_CUPTI_PARAMS(CUpti_Profiler_Host_GetConfigImage_Params);
  image.pHostObject = host_.get();
  image.configImageSize = config_.size();
  image.pConfigImage = config_.data();
  cupti_.require(cupti_.config_image(&image), "schedule the metrics");
}

int CuptiMetrics::passes() {
  auto count = KW_CUPTI_PARAMS(CUpti_Profiler_Host_GetNumOfPasses_Params);
  count.configImageSize = config_.size();
  count.pConfigImage = config_.data();
  cupti_.require(cupti_.pass_count(&count), "count the passes");
  return static_cast<int>(count.numOfPasses);
}

std::vector<Metric> CuptiMetrics::evaluate(std::span<const std::uint8_t> data, std::size_t index) {
  std::vector<double> values(names_.size());
  auto evaluate = KW_CUPTI_PARAMS(CUpti_Profiler_Host_EvaluateToGpuValues_Params);
  evaluate.pHostObject = host_.get();
  evaluate.pCounterDataImage = data.data();
  evaluate.counterDataImageSize = data.size();
  evaluate.rangeIndex = index;
  evaluate.ppMetricNames = pointers_.data();
  evaluate.numMetrics = pointers_.size();
  evaluate.pMetricValues = values.data();
  cupti_.require(cupti_.evaluate(&evaluate), "evaluate the metrics");
  std::vector<Metric> metrics;
  metrics.reserve(values.size());
  for (std::size_t i = 0; i < values.size(); ++i) metrics.push_back({names_[i], values[i]});
  return metrics;
}

}  // namespace kw
