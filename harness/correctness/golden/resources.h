#pragma once

#include "codegen/generate.h"
#include "harness/correctness/golden/format.h"
#include "harness/results/stage_result.h"

namespace kw::golden {

/// Compiles the stored source and the kernel's own with today's compiler, so that a golden depends
/// on no compiler. Adds the figures to `result`, or a note on why there are none.
void compare_resources(const Golden& stored, const Graph& graph, const CodegenOptions& options,
                       double timeout_seconds, StageResult& result);

}  // namespace kw::golden
