#include "runtime/cuda/cupti_counters.h"

#include <fmt/core.h>

#include <utility>

#include "kernwright/error.h"
#include "runtime/cuda/counters/cupti_ranges.h"
#include "runtime/cuda/counters/cupti_sampler.h"
#include "runtime/cuda/driver.h"

namespace kw {
namespace {

constexpr std::pair<std::string_view, const char*> kLargestChips[] = {
    {"sm_75", "TU102"}, {"sm_80", "GA100"},  {"sm_86", "GA102"},  {"sm_89", "AD102"},
    {"sm_90", "GH100"}, {"sm_100", "GB100"}, {"sm_103", "GB110"}, {"sm_120", "GB202"}};

class CuptiCounters final : public Counters {
 public:
  CuptiCounters(DeviceInfo device, CUcontext context)
      : device_(std::move(device)), context_(context) {}

  std::unique_ptr<MetricCatalog> catalog(CounterMode mode) override {
    return std::make_unique<CuptiCatalog>(chip(mode));
  }

  std::unique_ptr<RangeCounters> count_ranges(const RangeRequest& request) override {
    return count_cupti_ranges(chip(CounterMode::ranges), context_, request);
  }

  std::unique_ptr<CounterSampler> sample(const SampleRequest& request) override {
    return sample_with_cupti(chip(CounterMode::samples), device_, context_, request);
  }

 private:
  CuptiChip chip(CounterMode mode) const {
    const CuptiProfiler& cupti = CuptiProfiler::get();
    const ContextScope scope(CudaDriver::get(), context_);
    auto initialize = KW_CUPTI_PARAMS(CUpti_Profiler_Initialize_Params);
    cupti.require(cupti.initialize(&initialize), "start");
    auto name = KW_CUPTI_PARAMS(CUpti_Device_GetChipName_Params);
    name.deviceIndex = device_.ordinal;
    cupti.require(cupti.chip_name(&name), "name the chip");
    return {name.pChipName, mode};
  }

  DeviceInfo device_;
  CUcontext context_;
};

}  // namespace

std::unique_ptr<Counters> make_cupti_counters(const DeviceInfo& device, void* context) {
  return std::make_unique<CuptiCounters>(device, static_cast<CUcontext>(context));
}

std::unique_ptr<MetricCatalog> cupti_catalog(const Target& target, CounterMode mode) {
  for (const auto& [arch, chip] : kLargestChips) {
    if (arch == target.arch) return std::make_unique<CuptiCatalog>(CuptiChip{chip, mode});
  }
  throw UnavailableError(
      fmt::format("the metrics of {} are known only where there is such a GPU", target.arch));
}

}  // namespace kw
