#include "codegen/fusion/factor.h"

#include <algorithm>
#include <map>
#include <set>

#include "codegen/fusion/formula.h"
#include "codegen/fusion/reductions.h"
#include "ir/dtype.h"
#include "ir/graph_builder.h"
#include "ops/expand.h"

namespace kw {
namespace {

/// The results of a shorter first step would be too many to be worth storing.
constexpr std::int64_t kLeastInnerTerms = 16;

/// For each reduction that can be factored, the axes of its first step.
std::map<NodeId, IntList> find_inner_axes(const Graph& graph) {
  const auto operand_shape = [&](const Node& node) {
    return graph.nodes[node.operands[0]].type.shape;
  };
  std::map<Shape, std::set<std::pair<std::int64_t, IntList>>> reduced_axes;
  for (const Node& node : graph.nodes) {
    if (node.op->kind != OpKind::reduction) continue;
    const std::int64_t terms = reduction_length(graph, node).hint();
    if (terms >= kLeastInnerTerms)
      reduced_axes[operand_shape(node)].emplace(terms, node.get<IntList>("axis"));
  }
  std::map<NodeId, IntList> inner;
  for (NodeId id = 0; id < graph.nodes.size(); ++id) {
    const Node& node = graph.nodes[id];
    const bool adds = node.is(OpCode::sum, OpCode::mean) && is_float(node.type.dtype);
    if (!adds && !node.is(OpCode::max, OpCode::min)) continue;
    const Extent length = reduction_length(graph, node);
    if (node.is(OpCode::mean) && !length.is_fixed()) continue;
    for (const auto& [terms, axes] : reduced_axes[operand_shape(node)]) {
      if (terms < length.hint() && std::ranges::includes(node.get<IntList>("axis"), axes))
        inner[id] = axes;
    }
  }
  return inner;
}

NodeId in_two_steps(GraphBuilder& builder, const Node& node, NodeId terms, const IntList& inner,
                    std::int64_t length) {
  const std::string_view op = node.is(OpCode::mean) ? "sum" : node.op->name;
  const DType wide = compute_type(node.type.dtype);
  terms = cast_if_needed(builder, terms, wide);
  terms = builder.apply(op, {terms}, {{"axis", inner}, {"keepdims", true}});
  NodeId result = builder.apply(op, {terms}, node.attributes);
  if (node.is(OpCode::mean)) {
    const NodeId count = builder.constant(Scalar::from_double(wide, static_cast<double>(length)));
    result = builder.apply("divide", {result, count});
  }
  return cast_if_needed(builder, result, node.type.dtype);
}

}  // namespace

bool can_factor_reductions(const Graph& graph) { return !find_inner_axes(graph).empty(); }

Graph factor_reductions(const Graph& graph) {
  const std::map<NodeId, IntList> inner = find_inner_axes(graph);
  return rewrite_nodes(
      graph,
      [&](GraphBuilder& builder, NodeId id, auto operands) -> std::optional<NodeId> {
        if (!inner.contains(id)) return {};
        const Node& node = graph.nodes[id];
        return in_two_steps(builder, node, operands[0], inner.at(id),
                            reduction_length(graph, node).hint());
      },
      generator_ops());
}

}  // namespace kw
