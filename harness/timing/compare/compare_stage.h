#pragma once

#include <string>

#include "harness/timing/bench/bench_program.h"
#include "harness/worker/case.h"

// An interleaved comparison is a bench case whose settings hold a second kernel.
namespace kw {

/// What the new side has in place of the case's own.
struct NewSide {
  const Graph& graph;
  std::string schedule;
  std::string set;
  std::string database;
};

/// For `Case::settings`.
Field new_side_setting(const NewSide& side);

bool is_comparison(const Case& job);

/// Verifies both sides, and times them on the same tensors. Throws InputError if they differ in
/// their inputs or outputs.
StageResult compare_stage(const Case& job, const Graph& graph, const LoadedProgram& old_program,
                          const Bench& bench);

}  // namespace kw
