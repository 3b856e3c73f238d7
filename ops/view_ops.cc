#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "ir/graph.h"
#include "ir/rules.h"
#include "ops/op_lists.h"
#include "ops/type_rules.h"

namespace kw {
namespace {

TensorType reshape_type(const OpDef& op, std::span<const TensorType> operands,
                        Attributes& attributes) {
  auto& shape = std::get<IntList>(attributes.at("shape"));
  if (std::ranges::count(shape, -1) > 1) {
    reject(op, fmt::format("can work out only one extent of -1, but got {}", format_list(shape)));
  }
  TensorType type{operands[0].dtype, shape};
  const auto open = std::ranges::find(type.shape, -1);
  if (open != type.shape.end()) *open = 1;
  check_type(type);
  const std::int64_t elements = element_count(operands[0].shape);
  if (const std::int64_t others = element_count(type.shape); open != type.shape.end()) {
    if (others == 0) reject(op, fmt::format("cannot work out the -1 in {}", format_list(shape)));
    *open = elements / others;
  }
  if (element_count(type.shape) != elements) {
    reject(op, fmt::format("cannot arrange the {} elements of {} as {}", elements,
                           to_string(operands[0]), format_list(shape)));
  }
  shape = type.shape;
  return type;
}

TensorType transpose_type(const OpDef& op, std::span<const TensorType> operands,
                          Attributes& attributes) {
  const TensorType& operand = operands[0];
  IntList reversed(operand.shape.size());
  std::iota(reversed.rbegin(), reversed.rend(), 0);
  IntList& axes = attribute_or(attributes, "axes", reversed);
  if (axes.size() != operand.shape.size()) {
    reject(op, fmt::format("needs each of the {} axes of {} once, but got {}", operand.shape.size(),
                           to_string(operand), format_list(axes)));
  }
  axes = canonical_axes(op, axes, operand);
  TensorType type{operand.dtype, {}};
  for (const std::int64_t axis : axes) type.shape.push_back(operand.shape[axis]);
  return type;
}

TensorType broadcast_type(const OpDef& op, std::span<const TensorType> operands,
                          Attributes& attributes) {
  const auto& shape = std::get<IntList>(attributes.at("shape"));
  if (!broadcasts_to(operands[0].shape, shape)) {
    reject(op,
           fmt::format("cannot broadcast {} to {}", to_string(operands[0]), format_list(shape)));
  }
  return {operands[0].dtype, shape};
}

/// Python's rules: negative positions count from the end, and those out of range are clamped.
TensorType slice_type(const OpDef& op, std::span<const TensorType> operands,
                      Attributes& attributes) {
  TensorType type = operands[0];
  auto& axis = std::get<std::int64_t>(attributes.at("axis"));
  axis = canonical_axis(op, axis, type);
  const std::int64_t extent = type.shape[axis];
  auto& step = attribute_or<std::int64_t>(attributes, "step", 1);
  if (step == 0) reject(op, "cannot take a step of 0");
  const bool forward = step > 0;
  const std::int64_t before_first = -extent - 1;
  auto& start = attribute_or<std::int64_t>(attributes, "start", forward ? 0 : extent);
  auto& stop = attribute_or<std::int64_t>(attributes, "stop", forward ? extent : before_first);
  for (std::int64_t* position : {&start, &stop}) {
    if (*position < 0) *position += extent;
    *position = std::clamp<std::int64_t>(*position, forward ? 0 : -1, extent - (forward ? 0 : 1));
  }
  const std::int64_t count = (forward ? stop <= start : stop >= start)
                                 ? 0
                                 : (stop - start - (forward ? 1 : -1)) / step + 1;
  if (count == 0) start = 0;
  if (count <= 1) {
    step = 1;
    stop = start + count;
  }
  // A stop of -1 would read back as the last element.
  if (stop < 0) stop = before_first;
  type.shape[axis] = count;
  return type;
}

TensorType full_type(const OpDef& op, std::span<const TensorType>, Attributes& attributes) {
  const auto dtype = std::get<DType>(attributes.at("dtype"));
  const auto& value = std::get<Scalar>(attributes.at("value"));
  if (value.dtype != dtype) {
    reject(op, fmt::format("of {} got the value {} of type {}", to_string(dtype), to_string(value),
                           to_string(value.dtype)));
  }
  return {dtype, std::get<IntList>(attributes.at("shape"))};
}

TensorType iota_type(const OpDef& op, std::span<const TensorType>, Attributes& attributes) {
  TensorType type{attribute_or(attributes, "dtype", DType::i64),
                  std::get<IntList>(attributes.at("shape"))};
  check_dtype(op, type.dtype, Takes::numbers);
  if (type.shape.size() != 1 && !attributes.contains("axis")) {
    reject(op,
           fmt::format("needs 'axis' to count along for the shape {}", format_list(type.shape)));
  }
  auto& axis = attribute_or<std::int64_t>(attributes, "axis", 0);
  axis = canonical_axis(op, axis, type);
  return type;
}

ViewLayout reshape_layout(const Node& node, const Shape&) {
  return {contiguous_strides(node.type.shape)};
}

ViewLayout transpose_layout(const Node& node, const Shape& operand) {
  const IntList strides = contiguous_strides(operand);
  ViewLayout layout;
  for (const std::int64_t axis : node.get<IntList>("axes")) layout.strides.push_back(strides[axis]);
  return layout;
}

ViewLayout broadcast_layout(const Node& node, const Shape& operand) {
  const IntList strides = contiguous_strides(operand);
  ViewLayout layout{IntList(node.type.shape.size() - operand.size())};
  for (std::size_t i = 0; i < operand.size(); ++i) {
    layout.strides.push_back(operand[i] == 1 ? 0 : strides[i]);
  }
  return layout;
}

ViewLayout slice_layout(const Node& node, const Shape& operand) {
  const auto axis = node.get<std::int64_t>("axis");
  ViewLayout layout{contiguous_strides(operand)};
  layout.offset = node.get<std::int64_t>("start") * layout.strides[axis];
  layout.strides[axis] *= node.get<std::int64_t>("step");
  return layout;
}

constexpr AttributeDef kShape{"shape", AttributeKind::int_list, true, true};

}  // namespace

std::vector<OpDef> view_ops() {
  return {
      {.name = "reshape",
       .code = OpCode::reshape,
       .kind = OpKind::view,
       .operand_count = 1,
       .attributes = {kShape},
       .infer = reshape_type,
       .layout = reshape_layout},
      {.name = "transpose",
       .code = OpCode::transpose,
       .kind = OpKind::view,
       .operand_count = 1,
       .attributes = {{"axes", AttributeKind::int_list, false, true}},
       .infer = transpose_type,
       .layout = transpose_layout},
      {.name = "broadcast_to",
       .code = OpCode::broadcast_to,
       .kind = OpKind::view,
       .operand_count = 1,
       .attributes = {kShape},
       .infer = broadcast_type,
       .layout = broadcast_layout},
      {.name = "slice",
       .code = OpCode::slice,
       .kind = OpKind::view,
       .operand_count = 1,
       .attributes = {{"axis", AttributeKind::integer, true}, {"start"}, {"stop"}, {"step"}},
       .infer = slice_type,
       .layout = slice_layout},
      {.name = "full",
       .code = OpCode::full,
       .kind = OpKind::generator,
       .attributes = {kShape,
                      {"value", AttributeKind::scalar, true, true},
                      {"dtype", AttributeKind::dtype, true, true}},
       .infer = full_type},
      {.name = "iota",
       .code = OpCode::iota,
       .kind = OpKind::generator,
       .attributes = {kShape, {"axis"}, {"dtype", AttributeKind::dtype}},
       .infer = iota_type},
  };
}

}  // namespace kw
