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

IntList contiguous_strides(const Shape& shape) {
  IntList strides(shape.size());
  std::int64_t stride = 1;
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    strides[axis] = stride;
    stride *= std::max<std::int64_t>(shape[axis], 1);
  }
  return strides;
}

std::int64_t storage_elements(const Graph& graph, const Input& input) {
  const Shape& shape = graph.nodes[input.node].type.shape;
  if (element_count(shape) == 0) return 0;
  std::int64_t last = input.offset;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    last += (shape[axis] - 1) * input.strides[axis];
  }
  return last + 1;
}

}  // namespace kw
