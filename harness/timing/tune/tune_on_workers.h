#pragma once

#include <string>
#include <vector>

#include "harness/timing/tune/tune_kernel.h"
#include "harness/timing/tune/worker_runner.h"

namespace kw {

/// `tune_kernel` with the runner's target and conditions, and an error as part of the result. Adds
/// to `journals` the one that it leaves behind and that is not worth taking up.
StageResult tune_on_workers(const Graph& graph, WorkerRunner& runner, TuneOptions options,
                            std::vector<std::string>& journals);

}  // namespace kw
