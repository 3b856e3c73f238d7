#include "harness/correctness/verify/verify_stage.h"

#include "harness/worker/serve.h"

namespace kw {

StageResult run_stage(const VerifyRequest& request, const KernelContext& context) {
  VerifySettings settings = request.settings;
  settings.on_step = tell_step;
  return verify_program(context.graph, context.program, context.device(), settings);
}

}  // namespace kw
