#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "ir/graph.h"
#include "ir/rules.h"
#include "ir/sized_rules.h"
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

TensorType windows_type(const OpDef& op, std::span<const TensorType> operands,
                        Attributes& attributes) {
  TensorType type = operands[0];
  std::int64_t& extent = type.shape[canonical_single_axis(op, attributes, type)];
  const auto size = std::get<std::int64_t>(attributes.at("size"));
  const auto step = attribute_or<std::int64_t>(attributes, "step", 1);
  if (size < 1 || size > extent || step < 1 ||
      step > 64 * kMaxElements / std::max<std::int64_t>(element_count(type.shape), 1)) {
    reject(op, fmt::format("needs a 'size' from 1 to the axis's {} elements and a positive 'step', "
                           "but got {} and {}",
                           extent, size, step));
  }
  extent = (extent - size) / step + 1;
  type.shape.push_back(size);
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

Extents written_extents(const Node& node, std::span<const Extents>) {
  return node.written("shape");
}

Extents reshape_extents(const Node& node, std::span<const Extents> operands) {
  Extents shape = node.written("shape");
  const Extent elements = product_of(operands[0]);
  if (const auto open = std::ranges::find(shape, Extent(-1)); open != shape.end()) {
    *open = 1;
    *open = divide_terms(elements, product_of(shape)).first;
  }
  if (product_of(shape) != elements) {
    reject(*node.op,
           fmt::format("cannot arrange {} as {} for all sizes; one may need 'multiple='",
                       format_extents(operands[0]), format_extents(node.written("shape"))));
  }
  return shape;
}

Extents transpose_extents(const Node& node, std::span<const Extents> operands) {
  Extents shape;
  for (const std::int64_t axis : node.get<IntList>("axes")) shape.push_back(operands[0][axis]);
  return shape;
}

Extents broadcast_to_extents(const Node& node, std::span<const Extents> operands) {
  const Extents shapes[] = {operands[0], node.written("shape")};
  if (broadcast_extents(*node.op, shapes) != shapes[1]) {
    reject(*node.op, fmt::format("cannot broadcast {} to {} for all sizes",
                                 format_extents(shapes[0]), format_extents(shapes[1])));
  }
  return shapes[1];
}

struct SliceWalk {
  Extent start;
  std::int64_t step = 1;
  Extent count;
};

/// What `slice_type` works out, for all sizes.
SliceWalk walk_of_slice(const Node& node, const Extent& extent) {
  const Extents steps = node.written("step");
  const std::int64_t step = steps.empty() ? 1 : steps[0].hint();
  const Extent first = step > 0 ? 0 : -1;
  const Extent last = first + extent;
  const auto position = [&](const char* name, const Extent& fallback) {
    const Extents given = node.written(name);
    if (given.empty()) return fallback;
    if (given[0].least() < 0 && given[0].most() >= 0) {
      reject(*node.op, fmt::format("needs a '{}' that is negative for all sizes or for none, but "
                                   "got {}",
                                   name, to_string(given[0])));
    }
    return given[0] < 0 ? max_of(given[0] + extent, first) : min_of(given[0], last);
  };
  const Extent start = position("start", step > 0 ? first : last);
  const Extent stop = position("stop", step > 0 ? last : first);
  return {start, step,
          ceil_quotient(max_of(step > 0 ? stop - start : start - stop, 0), std::abs(step))};
}

Extents slice_extents(const Node& node, std::span<const Extents> operands) {
  Extents shape = operands[0];
  Extent& extent = shape[node.get<std::int64_t>("axis")];
  extent = walk_of_slice(node, extent).count;
  return shape;
}

ViewLayout reshape_layout(const Node& node, const Extents&) {
  return {row_major_strides(node.extents())};
}

ViewLayout transpose_layout(const Node& node, const Extents& operand) {
  const Extents strides = row_major_strides(operand);
  return {transpose_extents(node, {&strides, 1})};
}

ViewLayout broadcast_layout(const Node& node, const Extents& operand) {
  const Extents strides = row_major_strides(operand);
  ViewLayout layout{Extents(node.type.shape.size() - operand.size())};
  for (std::size_t i = 0; i < operand.size(); ++i) {
    layout.strides.push_back(operand[i] == 1 ? Extent(0) : strides[i]);
  }
  return layout;
}

ViewLayout slice_layout(const Node& node, const Extents& operand) {
  const auto axis = node.get<std::int64_t>("axis");
  const SliceWalk walk =
      node.sized ? walk_of_slice(node, operand[axis])
                 : SliceWalk{node.get<std::int64_t>("start"), node.get<std::int64_t>("step")};
  ViewLayout layout{row_major_strides(operand)};
  layout.offset = walk.start * layout.strides[axis];
  layout.strides[axis] *= walk.step;
  return layout;
}

Extents windows_extents(const Node& node, std::span<const Extents> operands) {
  Extents shape = operands[0];
  Extent& extent = shape[node.get<std::int64_t>("axis")];
  const auto size = node.get<std::int64_t>("size");
  if (extent.least() < size) {
    reject(*node.op, fmt::format("needs an axis of at least {} elements for all sizes, but got {}",
                                 size, to_string(extent)));
  }
  extent = (extent - size) / node.get<std::int64_t>("step") + 1;
  shape.emplace_back(size);
  return shape;
}

ViewLayout windows_layout(const Node& node, const Extents& operand) {
  const auto axis = node.get<std::int64_t>("axis");
  ViewLayout layout{row_major_strides(operand)};
  layout.strides.push_back(layout.strides[axis]);
  layout.strides[axis] *= node.get<std::int64_t>("step");
  return layout;
}

constexpr AttributeDef kShape{"shape", AttributeKind::int_list, true, true, true};

}  // namespace

std::vector<OpDef> view_ops() {
  return {
      {.name = "reshape",
       .code = OpCode::reshape,
       .kind = OpKind::view,
       .operand_count = 1,
       .attributes = {kShape},
       .infer = reshape_type,
       .extents = reshape_extents,
       .layout = reshape_layout},
      {.name = "transpose",
       .code = OpCode::transpose,
       .kind = OpKind::view,
       .operand_count = 1,
       .attributes = {{"axes", AttributeKind::int_list, false, true}},
       .infer = transpose_type,
       .extents = transpose_extents,
       .layout = transpose_layout},
      {.name = "broadcast_to",
       .code = OpCode::broadcast_to,
       .kind = OpKind::view,
       .operand_count = 1,
       .attributes = {kShape},
       .infer = broadcast_type,
       .extents = broadcast_to_extents,
       .layout = broadcast_layout},
      {.name = "slice",
       .code = OpCode::slice,
       .kind = OpKind::view,
       .operand_count = 1,
       .attributes = {{"axis", AttributeKind::integer, true},
                      {.name = "start", .takes_sizes = true},
                      {.name = "stop", .takes_sizes = true},
                      {"step"}},
       .infer = slice_type,
       .extents = slice_extents,
       .layout = slice_layout},
      {.name = "windows",
       .code = OpCode::windows,
       .kind = OpKind::view,
       .operand_count = 1,
       .attributes = {{"axis", AttributeKind::integer, true},
                      {"size", AttributeKind::integer, true},
                      {"step"}},
       .infer = windows_type,
       .extents = windows_extents,
       .layout = windows_layout},
      {.name = "full",
       .code = OpCode::full,
       .kind = OpKind::generator,
       .attributes = {kShape,
                      {"value", AttributeKind::scalar, true, true, true},
                      {"dtype", AttributeKind::dtype, true, true}},
       .infer = full_type,
       .extents = written_extents},
      {.name = "iota",
       .code = OpCode::iota,
       .kind = OpKind::generator,
       .attributes = {kShape, {"axis"}, {"dtype", AttributeKind::dtype}},
       .infer = iota_type,
       .extents = written_extents},
  };
}

}  // namespace kw
