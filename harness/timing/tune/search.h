#pragma once

#include <functional>
#include <optional>
#include <string>

#include "harness/timing/tune/compile_queue.h"

namespace kw {

struct SearchOptions {
  std::string strategy = "guided";
  /// The reference, the default's trial and the finals are not counted.
  double budget_seconds = 10;
  std::uint64_t seed = 0;
  /// A candidate whose outputs differ in any bit from the default's is rejected.
  bool same_bits = false;
  /// An earlier winner, which is tried first and, if it is still right, reaches the finals.
  std::optional<Settings> incumbent = {};
  /// Takes a line of progress.
  std::function<void(const std::string&)> say = [](const std::string&) {};
};

struct SearchSummary {
  Discards discards;
  /// Whether it ended because nothing was left to try.
  bool exhausted = false;
};

/// Adds trials to the journal, which holds at least the default's, until the budget is spent.
SearchSummary search(const SearchSpace& space, TrialRunner& runner, const SearchOptions& options,
                     Journal& journal);

/// Has the runner prepare if need be, then checks and times the candidate.
TrialResult try_candidate(const Candidate& candidate, double cutoff_us, TrialRunner& runner,
                          const SearchOptions& options, const Journal& journal);

/// Such as "rejected threads=64: mismatch: ...", in one line.
std::string describe_rejection(const Trial& trial);

}  // namespace kw
