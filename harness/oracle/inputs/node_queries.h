#pragma once

#include <algorithm>
#include <cstdint>
#include <initializer_list>
#include <string_view>

#include "ir/graph.h"

namespace kw {

/// Each of `spellings` is an op's name or its operator.
inline bool is_op(const Node& node, std::initializer_list<std::string_view> spellings) {
  return std::ranges::any_of(spellings, [&](std::string_view spelling) {
    return spelling == node.op->name || spelling == node.op->symbol;
  });
}

/// Whether each element of the result is an element of the operand, but for rounding.
inline bool only_moves_values(const Node& node) {
  return node.op->kind == OpKind::view || is_op(node, {"cast"});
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

}  // namespace kw
