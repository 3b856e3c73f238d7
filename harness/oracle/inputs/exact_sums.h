#pragma once

#include <cstdint>
#include <vector>

#include "ir/graph.h"

namespace kw {

/// Whole-number inputs under which a graph's float sums are exact in any order.
struct ExactSumPlan {
  /// The inputs' largest magnitude.
  int largest = 1;
  /// For each input, the period of the mask that keeps its sums small enough.
  std::vector<std::uint32_t> periods;
  /// A sum is so long that rounding it to its own type can hide one element.
  bool rounding_hides_elements = false;
};

/// The graph has no composite ops. With `rounded_parts`, as in Numerics, the sums are not exact,
/// but have so few terms that each of them shows.
ExactSumPlan plan_exact_sums(const Graph& graph, bool rounded_parts = false);

/// For each node, whether it is a sum or a mean whose terms are whole if the inputs are.
std::vector<bool> find_exact_sums(const Graph& graph);

}  // namespace kw
