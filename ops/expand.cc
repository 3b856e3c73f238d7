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

Graph expand_composites(const Graph& graph) {
  GraphBuilder builder(graph.name, builtin_ops());
  std::vector<NodeId> renumbered(graph.nodes.size());
  for (const Input& input : graph.inputs) renumbered[input.node] = builder.copy_input(graph, input);
  const std::vector<bool> needed = needed_nodes(graph);
  for (NodeId id = 0; id < graph.nodes.size(); ++id) {
    const Node& node = graph.nodes[id];
    if (!needed[id] || node.op->kind == OpKind::input) continue;
    std::vector<NodeId> operands = node.operands;
    for (NodeId& operand : operands) operand = renumbered[operand];
    builder.set_location(node.location);
    renumbered[id] = node.op->kind == OpKind::composite
                         ? node.op->expand(builder, operands, node.attributes)
                         : builder.copy(node, std::move(operands));
    if (builder.node(renumbered[id]).name.empty()) builder.set_name(renumbered[id], node.name);
  }
  for (const Output& output : graph.outputs) {
    builder.copy_output(graph, output, renumbered[output.node]);
  }
  Graph expanded = std::move(builder).finish();
  // A composite of an empty tensor ignores its other operands, which may leave them unneeded.
  std::vector<bool> kept = needed_nodes(expanded);
  for (const Input& input : expanded.inputs) kept[input.node] = true;
  if (kept == std::vector<bool>(kept.size(), true)) return expanded;
  return expand_composites(expanded);
}

}  // namespace kw
