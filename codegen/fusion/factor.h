#pragma once

#include "ir/graph.h"

namespace kw {

/// Whether `factor_reductions` would change the graph.
bool can_factor_reductions(const Graph& graph);

/// Writes a reduction as two where another reduces only some of its axes, so that the first of the
/// two can share that one's launch. The largest element of a normalised tensor is the largest of
/// each row's largest.
Graph factor_reductions(const Graph& graph);

}  // namespace kw
