#pragma once

#include <span>

#include "ir/graph_builder.h"

namespace kw {

/// What stands for the `index_add` or `index_set` that is node `id` of `graph`.
NodeId rewrite_scatter(GraphBuilder& builder, const Graph& graph, NodeId id,
                       std::span<const NodeId> operands);

}  // namespace kw
