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

template <std::same_as<OpCode>... Codes>
bool has_op(const Graph& graph, Codes... codes) {
  return std::ranges::any_of(graph.nodes, [&](const Node& node) { return node.is(codes...); });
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

/// The node that `id` is a view or a cast of.
inline const Node& origin(const Graph& graph, NodeId id) {
  while (only_moves_values(graph.nodes[id])) id = graph.nodes[id].operands[0];
  return graph.nodes[id];
}

/// How many elements go into each result of a reduction.
inline std::int64_t reduced_length(const Graph& graph, const Node& reduction) {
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
