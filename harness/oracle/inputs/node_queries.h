#pragma once

#include <algorithm>
#include <concepts>
#include <cstdint>

#include "ir/graph.h"

namespace kw {

/// Whether the op's result depends on the order of its operands' values.
inline bool compares(const Node& node) {
  return node.is(OpCode::less, OpCode::less_equal, OpCode::greater, OpCode::greater_equal,
                 OpCode::equal, OpCode::not_equal, OpCode::maximum, OpCode::minimum, OpCode::clip);
}

/// Whether the node is one of these ops, or meets its terms as one of these reductions does.
template <std::same_as<OpCode>... Codes>
bool acts_as(const Node& node, Codes... codes) {
  using enum OpCode;
  const OpCode kin = node.is(cumulative_sum, matmul, index_add) ? sum
                     : node.is(cumulative_prod)                 ? prod
                     : node.is(cumulative_max, top_k_values)    ? max
                     : node.is(top_k_indices)                   ? argmax
                                                                : node.op->code;
  return node.is(codes...) || ((kin == codes) || ...);
}

template <std::same_as<OpCode>... Codes>
bool has_op(const Graph& graph, Codes... codes) {
  return std::ranges::any_of(graph.nodes,
                             [&](const Node& node) { return acts_as(node, codes...); });
}

inline bool sums_exponentials(const Graph& graph) {
  return has_op(graph, OpCode::logsumexp) ||
         (has_op(graph, OpCode::exp, OpCode::exp2) && has_op(graph, OpCode::max) &&
          has_op(graph, OpCode::sum));
}

/// Whether each element of the result is an element of the operand, but for rounding.
inline bool only_moves_values(const Node& node) {
  return node.op->kind == OpKind::view || node.is(OpCode::cast);
}

/// Whether the operand holds positions along an axis of the first operand.
inline bool is_index(const Node& node, std::size_t operand) {
  return operand == 1 && node.is(OpCode::take_along_axis, OpCode::index_add, OpCode::index_set);
}

inline std::int64_t indexed_length(const Graph& graph, const Node& node) {
  return graph.nodes[node.operands[0]].type.shape[node.get<std::int64_t>("axis")];
}

/// Whether elements of the operand come out as they are, or rounded.
inline bool passes_on(const Node& node, std::size_t operand) {
  return only_moves_values(node) ||
         (node.is(OpCode::take_along_axis, OpCode::concat, OpCode::index_set) &&
          !is_index(node, operand));
}

/// The node that `id` is a view or a cast of.
inline const Node& origin(const Graph& graph, NodeId id) {
  while (only_moves_values(graph.nodes[id])) id = graph.nodes[id].operands[0];
  return graph.nodes[id];
}

/// The most terms that go into one result of a reduction, or of an op that acts as one.
inline std::int64_t reduced_length(const Graph& graph, const Node& reduction) {
  const Shape& terms = graph.nodes[reduction.operands[0]].type.shape;
  if (reduction.is(OpCode::index_add)) return graph.nodes[reduction.operands[1]].type.shape[0] + 1;
  if (reduction.op->kind == OpKind::scan) return terms[reduction.get<std::int64_t>("axis")];
  if (reduction.op->kind != OpKind::reduction) return terms.back();
  const std::int64_t results = element_count(reduction.type.shape);
  return results == 0 ? 0 : element_count(graph.nodes[reduction.operands[0]].type.shape) / results;
}

/// Where the element with this row-major index is, by these strides.
inline std::int64_t displacement(std::int64_t index, const Shape& shape, const IntList& strides) {
  std::int64_t total = 0;
  for (std::size_t axis = shape.size(); axis-- > 0; index /= shape[axis]) {
    total += index % shape[axis] * strides[axis];
  }
  return total;
}

}  // namespace kw
