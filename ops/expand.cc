#include "ops/expand.h"

#include <utility>

#include "ir/graph_builder.h"
#include "ops/registry.h"

namespace kw {
namespace {

std::vector<bool> needed_nodes(const Graph& graph) {
  std::vector<bool> needed(graph.nodes.size());
  for (const Output& output : graph.outputs) needed[output.node] = true;
  for (std::size_t id = graph.nodes.size(); id-- > 0;) {
    if (!needed[id]) continue;
    for (const NodeId operand : graph.nodes[id].operands) needed[operand] = true;
  }
  return needed;
}

}  // namespace

NodeId cast_if_needed(GraphBuilder& builder, NodeId value, DType dtype) {
  if (builder.node(value).type.dtype == dtype) return value;
  return builder.apply("cast", {value}, {{"dtype", dtype}});
}

NodeId reshape_if_needed(GraphBuilder& builder, NodeId value, const Extents& shape) {
  if (builder.node(value).extents() == shape) return value;
  return builder.apply("reshape", {value}, {}, {{"shape", shape}});
}

Graph expand_composites(const Graph& graph) {
  return rewrite_nodes(
      graph,
      [&](GraphBuilder& builder, NodeId id,
          std::span<const NodeId> operands) -> std::optional<NodeId> {
        const Node& node = graph.nodes[id];
        if (node.op->kind != OpKind::composite) return {};
        return node.op->expand(builder, operands, node);
      },
      builtin_ops());
}

Graph rewrite_nodes(const Graph& graph, const NodeRewriter& rewriter, const OpRegistry& registry) {
  GraphBuilder builder(graph.name, registry);
  std::vector<NodeId> renumbered(graph.nodes.size());
  for (const Input& input : graph.inputs) renumbered[input.node] = builder.copy_input(graph, input);
  const std::vector<bool> needed = needed_nodes(graph);
  for (NodeId id = 0; id < graph.nodes.size(); ++id) {
    const Node& node = graph.nodes[id];
    if (!needed[id] || node.op->kind == OpKind::input) continue;
    std::vector<NodeId> operands = node.operands;
    for (NodeId& operand : operands) operand = renumbered[operand];
    builder.set_location(node.location);
    const std::optional<NodeId> replacement = rewriter(builder, id, operands);
    renumbered[id] = replacement ? *replacement : builder.copy(node, std::move(operands));
    if (builder.node(renumbered[id]).name.empty()) builder.set_name(renumbered[id], node.name);
  }
  for (const Output& output : graph.outputs) {
    builder.copy_output(graph, output, renumbered[output.node]);
  }
  Graph expanded = std::move(builder).finish();
  expanded.batch_invariant = graph.batch_invariant;
  // A composite of an empty tensor ignores its other operands, which may leave them unneeded.
  std::vector<bool> kept = needed_nodes(expanded);
  for (const Input& input : expanded.inputs) kept[input.node] = true;
  if (kept == std::vector<bool>(kept.size(), true)) return expanded;
  return rewrite_nodes(
      expanded, [](GraphBuilder&, NodeId, std::span<const NodeId>) { return std::nullopt; },
      registry);
}

}  // namespace kw
