#pragma once

#include "harness/results/errors.h"
#include "harness/worker/messages.h"

namespace kw {

/// Runs the job in a worker that later calls use again. Calls from several threads take turns.
/// A device that is absent gives a skipped result.
StageResult run_in_shared_session(const Placement& placement, const Job& job,
                                  double timeout_seconds);

}  // namespace kw
