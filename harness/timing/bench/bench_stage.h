#pragma once

#include <chrono>

#include "harness/results/stage_result.h"
#include "harness/worker/case.h"
#include "ir/graph.h"

namespace kw {

/// `start` is when the kernel's text began to be read.
StageResult bench_stage(const Case& job, const Graph& graph, Program program, DeviceBackend& device,
                        std::chrono::steady_clock::time_point start);

}  // namespace kw
