#pragma once

#include <functional>
#include <optional>
#include <string>

#include "harness/results/stage_result.h"
#include "ir/graph.h"
#include "ir/target.h"
#include "support/settings.h"

namespace kw {

/// All that `verify` needs, but for the device.
struct FuzzCase {
  Graph graph;
  Target target;
  MathMode math = MathMode::strict;
  Settings schedule = {};
  /// Of the inputs.
  std::uint64_t seed = 0;
};

using Verifier = std::function<StageResult(const FuzzCase&)>;

struct FuzzOptions {
  std::uint64_t seed = 0;
  /// Of any one tensor.
  std::int64_t most_elements = 20000;
  /// Each case draws what is not given. Its graph is the same either way.
  std::optional<Target> target = {};
  std::optional<MathMode> math = {};
  /// Whether some extents of each case are sizes.
  bool sizes = false;
};

/// A function of its arguments alone. The graph is named "fuzz_SEED_NUMBER".
FuzzCase draw_case(const FuzzOptions& options, std::uint64_t number);

/// The nodes that are neither inputs nor literals.
std::int64_t count_ops(const Graph& graph);

}  // namespace kw
