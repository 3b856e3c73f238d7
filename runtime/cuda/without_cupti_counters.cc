// Takes the place of counters/ in a build that found no cupti_range_profiler.h.

#include "kernwright/error.h"
#include "runtime/cuda/cupti_counters.h"

namespace kw {

std::unique_ptr<Counters> make_cupti_counters(const DeviceInfo& /*device*/, void* /*context*/) {
  return nullptr;
}

std::unique_ptr<MetricCatalog> cupti_catalog(const Target& /*target*/, CounterMode /*mode*/) {
  throw UnavailableError(
      "Kernwright was built without the headers of CUPTI 12.6 or later; build it again with "
      "KW_CUDA_ROOT at a toolkit that has them");
}

}  // namespace kw
