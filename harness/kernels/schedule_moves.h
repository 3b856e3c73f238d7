#pragma once

#include <vector>

#include "codegen/schedule/plan.h"
#include "harness/kernels/search_axis.h"

// Where to look among a generated kernel's schedules. Many of these are illegal or change nothing,
// which the planner finds out sooner than a rule here could.
namespace kw {

/// Steps from `plan`, which is what the heuristics make of the knobs in `from`.
std::vector<Move> schedule_moves(const Settings& from, const Plan& plan, const Target& target);

/// Each knob of each launch of the default plan, with the values that may suit it.
std::vector<SearchAxis> schedule_axes(const Plan& plan, const Target& target);

/// The knobs among the settings that choose between algorithms.
std::string schedule_family(const Settings& settings);

}  // namespace kw
