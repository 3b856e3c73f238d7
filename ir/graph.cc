#include "ir/graph.h"

#include <fmt/core.h>

#include <algorithm>

#include "support/check.h"

namespace kw {

const Attribute& Node::find_attribute(std::string_view attribute) const {
  const auto found = attributes.find(attribute);
  if (found == attributes.end()) {
    internal_error(fmt::format("a node of '{}' has no attribute '{}'", op->name, attribute));
  }
  return found->second;
}

Extents Node::written(std::string_view attribute) const {
  if (sized && sized->formulas.contains(attribute)) return sized->formulas.find(attribute)->second;
  const Attributes& given = sized ? sized->written : attributes;
  const auto found = given.find(attribute);
  if (found == given.end()) return {};
  const auto* list = std::get_if<IntList>(&found->second);
  return list != nullptr ? to_extents(*list) : Extents{std::get<std::int64_t>(found->second)};
}

IntList contiguous_strides(const Shape& shape) {
  IntList strides(shape.size());
  std::int64_t stride = 1;
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    strides[axis] = stride;
    stride *= std::max<std::int64_t>(shape[axis], 1);
  }
  return strides;
}

ViewLayout layout_of(const Graph& graph, const Input& input) {
  const Node& node = graph.nodes[input.node];
  if (!node.sized) return {to_extents(input.strides), input.offset};
  return {input.sized_strides.value_or(row_major_strides(node.extents())), input.sized_offset};
}

Extent storage_extent(const Graph& graph, const Input& input) {
  const Extents shape = graph.nodes[input.node].extents();
  auto [strides, last] = layout_of(graph, input);
  Extent is_filled = 1;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    last += (shape[axis] - 1) * strides[axis];
    is_filled *= min_of(shape[axis], 1);
  }
  return (last + 1) * is_filled;
}

std::int64_t storage_elements(const Graph& graph, const Input& input) {
  return storage_extent(graph, input).hint();
}

}  // namespace kw
