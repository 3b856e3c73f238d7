#pragma once

#include <functional>
#include <span>
#include <vector>

#include "harness/results/stage_result.h"
#include "ir/graph.h"
#include "kernwright/stages.h"

namespace kw::golden {

/// A result for each kernel and target, and for each orphan; the gravest first, and those with the
/// same change together. `on_written` is told of each golden that an update writes.
std::vector<StageResult> golden_stage(
    std::span<const Graph* const> kernels, const GoldenOptions& options,
    const std::function<void(const StageResult&)>& on_written = {});

}  // namespace kw::golden
