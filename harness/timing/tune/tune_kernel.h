#pragma once

#include <string>

#include "harness/timing/tune/search.h"

namespace kw {

struct TuneOptions {
  SpaceOptions space;
  SearchOptions search = {};
  /// Where the winner goes: a file that exists, or nothing. The search is journalled beside it.
  std::string database = {};
  /// Whatever else an earlier search must share with this one to be taken up, such as the device.
  std::string conditions = {};
};

/// Searches, holds the finals and stores the winner. The result fails only if the default does.
StageResult tune_kernel(const Graph& graph, TrialRunner& runner, TuneOptions options);

/// The file that lets `tune_kernel` resume. It stays until the caller discards it, so that a run
/// over many kernels does not repeat those that it has finished.
std::string journal_path(const Graph& graph, const TuneOptions& options);

}  // namespace kw
