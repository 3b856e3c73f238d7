#pragma once

#include <cstdint>
#include <optional>

#include "harness/timing/bench/sampler.h"
#include "harness/timing/bench/timing_options.h"
#include "harness/timing/compare/comparison.h"

namespace kw {

struct Interleaving {
  /// Null if no pair could be used.
  std::optional<Comparison> comparison;
  int pairs = 0;
  int throttled_pairs = 0;
};

/// Times the two calls in pairs, in random order, so that drift falls on both alike. It goes on
/// until there is a verdict, or more pairs cannot give one, or the time is up.
Interleaving interleave(Sampler& sampler, const Call& old_call, const Call& new_call,
                        const TimingOptions& timing, const CompareOptions& options,
                        std::uint64_t seed);

}  // namespace kw
