#pragma once

#include <cstdint>
#include <vector>

#include "ir/graph.h"

namespace kw {

/// What the ops downstream ask of a value, if their results are to say anything: a kernel that
/// gives NaN, 0 or true everywhere would pass for almost any other.
struct InputDomain {
  /// It reaches a root, a logarithm or a divisor.
  bool positive = false;
  bool shift_count = false;
  /// The length of the longest `prod`, `any` and `all` that it reaches, or 0.
  std::int64_t product_length = 0;
  std::int64_t any_length = 0;
  std::int64_t all_length = 0;
  /// The length of the shortest axis that it indexes, or 0.
  std::int64_t indexed_length = 0;
};

/// One for each input of a graph that has no composite ops. It is a guess from the ops' signs, not
/// a proof: a value that leaves its domain all the same is still checked.
std::vector<InputDomain> input_domains(const Graph& graph);

}  // namespace kw
