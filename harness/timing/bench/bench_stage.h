#pragma once

#include "harness/run/kernel_context.h"
#include "harness/timing/bench/timing_options.h"

namespace kw {

/// Verifies the program and, unless it is wrong, times it or counts its traffic.
struct BenchRequest {
  static constexpr const char* kStage = "bench";
  KernelRequest kernel;
  TimingOptions timing = {};
  std::uint64_t seed = 0;
};
KW_JSON_FIELDS(BenchRequest, kernel, timing, seed)

StageResult run_stage(const BenchRequest& request, const KernelContext& context);

}  // namespace kw
