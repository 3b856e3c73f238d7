// The ops that the reference keeps whole, but that the generator writes with others.
#include "codegen/fusion/primitives.h"

#include <fmt/core.h>

#include <algorithm>

#include "ir/dtype.h"
#include "ops/expand.h"
#include "ops/registry.h"
#include "ops/type_rules.h"

namespace kw {
namespace {

/// A sum over the products of [..., rows, terms, 1] and [..., 1, terms, columns].
NodeId summed_products(GraphBuilder& builder, const Node& node, std::span<const NodeId> operands) {
  const DType wide = compute_type(node.type.dtype);
  Extents a = builder.node(operands[0]).extents();
  Extents b = builder.node(operands[1]).extents();
  const std::int64_t axis = b.size() > 1 ? -2 : -1;
  if (b.size() > 1 && a.size() > 1) b.insert(b.end() - 2, 1);
  if (axis == -2) a.push_back(1);
  const auto factor = [&](NodeId id, const Extents& shape) {
    return cast_if_needed(builder, reshape_if_needed(builder, id, shape), wide);
  };
  const NodeId left = factor(operands[0], a);
  const NodeId products = builder.apply("multiply", {left, factor(operands[1], b)});
  return cast_if_needed(builder, builder.apply("sum", {products}, {{"axis", axis}}),
                        node.type.dtype);
}

}  // namespace

Graph to_primitives(const Graph& graph) {
  return rewrite_nodes(
      graph,
      [&](GraphBuilder& builder, NodeId id,
          std::span<const NodeId> operands) -> std::optional<NodeId> {
        const Node& node = graph.nodes[id];
        if (node.is(OpCode::matmul)) return summed_products(builder, node, operands);
        if (node.op->kind == OpKind::indexing || node.op->kind == OpKind::scan ||
            node.op->kind == OpKind::selection) {
          builder.fail(fmt::format("'{}' is for specifications only", node.op->name));
        }
        return {};
      },
      builtin_ops());
}

}  // namespace kw
