// Takes the place of rocprofiler/ in a build that found no headers of rocprofiler-sdk.

#include "kernwright/error.h"
#include "runtime/hip/hip_counters.h"

namespace kw {

void prepare_hip_counters() noexcept {}

std::unique_ptr<Counters> hip_counters(int /*ordinal*/) {
  return agent_counters([]() -> CounterAgent& {
    throw UnavailableError(
        "Kernwright was built without rocprofiler-sdk's headers: install that package of ROCm 6.4 "
        "or later, set KW_HIP_ROOT if ROCm is not in /opt/rocm, and run CMake and the build again");
  });
}

}  // namespace kw
