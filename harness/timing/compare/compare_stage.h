#pragma once

#include "harness/run/kernel_context.h"
#include "harness/timing/bench/timing_options.h"
#include "harness/timing/compare/comparison.h"

namespace kw {

/// Verifies two kernels and times them in turns on the same tensors, in which they must agree.
struct CompareRequest {
  static constexpr const char* kStage = "compare";
  KernelRequest kernel;
  KernelRequest new_side;
  TimingOptions timing = {};
  CompareOptions options = {};
  std::uint64_t seed = 0;
};
KW_JSON_FIELDS(CompareOptions, threshold, drift, metric)
KW_JSON_FIELDS(CompareRequest, kernel, new_side, timing, options, seed)

StageResult run_stage(const CompareRequest& request, const KernelContext& context);

}  // namespace kw
