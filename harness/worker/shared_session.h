#pragma once

#include "harness/results/stage_result.h"
#include "harness/worker/case.h"
#include "ir/graph.h"
#include "kernwright/executable.h"

namespace kw {

Case case_for(Stage stage, const Graph& graph, const KernelOptions& options);

/// Runs the case in a worker that later calls use again. Calls from several threads take turns.
/// A device that is absent gives a skipped result.
StageResult run_in_shared_session(const Placement& placement, const Case& job,
                                  double timeout_seconds);

}  // namespace kw
