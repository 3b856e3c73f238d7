#pragma once

#include <functional>
#include <span>
#include <vector>

#include "harness/results/stage_result.h"
#include "ir/graph.h"
#include "kernwright/stages.h"

namespace kw::golden {

/// A kernel, or one state of a sweep over it.
struct Subject {
  const Graph* graph = nullptr;
  /// Such as "rows=64,T=f16"; empty outside a sweep.
  std::string state = {};
  /// The knobs that the state sets.
  std::string schedule = {};

  /// Of its golden, and of its results: KERNEL, or KERNEL@STATE.
  std::string name() const { return state.empty() ? graph->name : graph->name + "@" + state; }
};

/// A result for each kernel and target, and for each orphan; the gravest first, and those with the
/// same change together. `on_written` is told of each golden that an update writes.
std::vector<StageResult> golden_stage(
    std::span<const Subject> kernels, const GoldenOptions& options,
    const std::function<void(const StageResult&)>& on_written = {});

}  // namespace kw::golden
