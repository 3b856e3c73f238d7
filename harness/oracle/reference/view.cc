#include "harness/oracle/reference/view.h"

#include <utility>

#include "support/check.h"

namespace kw::reference {
namespace {

bool is_contiguous(const View& view) {
  const IntList dense = contiguous_strides(view.shape);
  for (std::size_t axis = 0; axis < dense.size(); ++axis) {
    if (view.shape[axis] > 1 && view.strides[axis] != dense[axis]) return false;
  }
  return true;
}

}  // namespace

View view_of(const HostTensor& tensor) {
  return {tensor.dtype(), tensor.shape(), tensor.strides(), tensor.offset(), tensor.bytes().data()};
}

View broadcast(View view, const Shape& shape) {
  for (std::size_t axis = 0; axis < view.shape.size(); ++axis) {
    if (view.shape[axis] == 1) view.strides[axis] = 0;
  }
  view.strides.insert(view.strides.begin(), shape.size() - view.shape.size(), 0);
  view.shape = shape;
  return view;
}

std::optional<View> apply_view(const Node& node, View operand) {
  if (node.is(OpCode::broadcast_to)) return broadcast(std::move(operand), node.type.shape);
  if (node.is(OpCode::reshape)) {
    if (!is_contiguous(operand)) return std::nullopt;
    operand.strides = contiguous_strides(node.type.shape);
  } else if (node.is(OpCode::transpose)) {
    IntList strides = node.get<IntList>("axes");
    for (std::int64_t& entry : strides) entry = operand.strides[entry];
    operand.strides = std::move(strides);
  } else if (node.is(OpCode::windows)) {
    const auto axis = node.get<std::int64_t>("axis");
    operand.strides.push_back(operand.strides[axis]);
    operand.strides[axis] *= node.get<std::int64_t>("step");
  } else {
    check(node.is(OpCode::slice), "the reference knows every view");
    std::int64_t& stride = operand.strides[node.get<std::int64_t>("axis")];
    operand.offset += node.get<std::int64_t>("start") * stride;
    stride *= node.get<std::int64_t>("step");
  }
  operand.shape = node.type.shape;
  return operand;
}

}  // namespace kw::reference
