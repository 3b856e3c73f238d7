#pragma once

#include <span>
#include <string>
#include <vector>

#include "harness/timing/compare/recorded_runs.h"

namespace kw {

struct RunComparison {
  /// One for each row of the old side.
  std::vector<StageResult> results;
  /// The rows that only the new side has.
  std::vector<std::string> added;
};

/// Matches rows by kernel and state, and by file too where those do not tell them apart. A row
/// that a side has several times was run several times.
RunComparison compare_runs(std::span<const RecordedRun> old_runs,
                           std::span<const RecordedRun> new_runs, const CompareOptions& options);

}  // namespace kw
