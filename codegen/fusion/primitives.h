#pragma once

#include "ir/graph.h"
#include "ir/target.h"

namespace kw {

/// The same function, in the forms that fusion can trace. The graph has no composites.
///
/// The result has no `matmul` and no `index_add`. An `index_set` in it has no two equal indices,
/// and either replaces the input that is its operand, or fills all of a `full`.
Graph to_primitives(const Graph& graph, const Target& target);

}  // namespace kw
