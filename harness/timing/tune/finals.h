#pragma once

#include <span>

#include "harness/timing/tune/search.h"

namespace kw {

/// Whether times that were taken in pairs show a gain that noise does not explain, and that is
/// worth an entry.
bool is_clearly_faster(std::span<const double> us, std::span<const double> default_us);

struct Decision {
  /// The default, unless another is clearly faster and passes `verify`.
  Candidate winner;
  /// If this is no pass, even the default is not known to be right, and nothing has won.
  StageResult verdict;
};

/// Times the journal's fastest again, in turn with the default, and verifies those that beat it,
/// the fastest first. The new times, and the failures, replace the old in the journal.
Decision hold_finals(const SearchSpace& space, TrialRunner& runner, const SearchOptions& options,
                     Journal& journal);

}  // namespace kw
