#pragma once

#include <functional>
#include <vector>

#include "ir/graph.h"

namespace kw {

/// Gives a simpler graph, with nothing unused. Throws InputError if that would not be valid.
using GraphEdit = std::function<Graph()>;

/// Fewer outputs and ops first, then plainer inputs and smaller extents. The edits refer to
/// `graph`.
std::vector<GraphEdit> graph_edits(const Graph& graph);

/// Values to try in place of a positive one, smallest first: 1, 2, and on to `value` - 1.
IntList smaller_values(std::int64_t value);

}  // namespace kw
