#pragma once

#include "ir/graph.h"

namespace kw {

/// The same function, in the ops that fusion can trace. The graph has no composites.
Graph to_primitives(const Graph& graph);

}  // namespace kw
