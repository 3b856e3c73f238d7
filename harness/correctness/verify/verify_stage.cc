#include "harness/correctness/verify/verify_stage.h"

#include <algorithm>

#include "harness/correctness/verify/batch_invariance.h"
#include "harness/correctness/verify/size_sweep.h"
#include "harness/worker/serve.h"

namespace kw {
namespace {

/// The values that each size is to take: one, if the user has set it or given tensors.
std::vector<Size> ranges_to_try(const VerifyRequest& request, const KernelContext& context) {
  std::vector<Size> ranges = context.sized.sizes;
  if (request.settings.one_variant && !ranges.empty()) {
    const TunedKernel kernel = context.tuned(context.sized);
    ranges = make_variant(kernel.graph, kernel.options).sizes;
  }
  const Settings set = parse_settings(request.kernel.set);
  for (std::size_t i = 0; i < ranges.size(); ++i) {
    ranges[i].value = context.sized.sizes[i].value;
    if (set.contains(ranges[i].name) || !request.settings.inputs.empty()) {
      ranges[i] = pinned(ranges[i], ranges[i].value);
    }
  }
  return ranges;
}

}  // namespace

StageResult run_stage(const VerifyRequest& request, const KernelContext& context) {
  VerifySettings settings = request.settings;
  settings.on_step = tell_step;
  const std::vector<Size> ranges = ranges_to_try(request, context);
  const bool sweeps =
      std::ranges::any_of(ranges, [](const Size& range) { return range.lowest != range.highest; });
  StageResult result =
      sweeps ? verify_sizes(context, ranges, settings)
             : verify_program(context.graph, context.program, context.device(), settings);
  if (context.sized.batch_invariant && result.passed()) {
    tell_step("running the same rows in other batches");
    check_batch_invariance(context, ranges, settings.seed, result);
  }
  return result;
}

}  // namespace kw
