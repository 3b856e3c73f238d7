#pragma once

#include <functional>
#include <optional>
#include <span>

#include "ir/graph.h"
#include "ir/graph_builder.h"

namespace kw {

/// The same function with each composite op replaced by its definition, and without the nodes that
/// no output needs. Inputs, outputs and the users' names are kept.
Graph expand_composites(const Graph& graph);

/// Adds what stands for the old node `id`, or gives nothing to keep it. `operands` are new ids.
using NodeRewriter = std::function<std::optional<NodeId>(GraphBuilder& builder, NodeId id,
                                                         std::span<const NodeId> operands)>;

/// Copies a graph through `rewriter`, without the nodes that no output needs.
Graph rewrite_nodes(const Graph& graph, const NodeRewriter& rewriter, const OpRegistry& registry);

NodeId cast_if_needed(GraphBuilder& builder, NodeId value, DType dtype);
NodeId reshape_if_needed(GraphBuilder& builder, NodeId value, const Extents& shape);

}  // namespace kw
