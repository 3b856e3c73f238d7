#pragma once

#include <vector>

#include "harness/oracle/inputs/numbers.h"
#include "ir/graph.h"

namespace kw {

/// The whole numbers from `low` to `high`, both included.
struct IntegerSpan {
  AnyValue low = 0;
  AnyValue high = 0;

  AnyValue size() const { return high - low + 1; }
  bool operator==(const IntegerSpan&) const = default;
};

/// For each input of a graph that has no composites, the values at which it meets what it is
/// compared with: the classes for a label, the rows for a position, a literal. None for a float.
std::vector<std::vector<IntegerSpan>> compared_values(const Graph& graph);

}  // namespace kw
