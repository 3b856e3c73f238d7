#pragma once

#include "ir/graph.h"

namespace kw {

/// The graph with the leading extent of its largest input made a size, wherever it then must be.
/// Extents of 1 do not count. Throws InputError if no way is found.
Graph with_leading_size(const Graph& graph);

/// The same for the last extent that its first reduction runs over, or else that input's last.
Graph with_reduced_size(const Graph& graph);

}  // namespace kw
