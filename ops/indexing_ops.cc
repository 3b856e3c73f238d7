// The ops that put elements in other places. `take` and `pad` are written with the others.
#include <fmt/core.h>

#include "ir/dtype.h"
#include "ir/graph_builder.h"
#include "ir/rules.h"
#include "ir/sized_rules.h"
#include "ops/expand.h"
#include "ops/meaning.h"
#include "ops/op_lists.h"
#include "ops/type_rules.h"

namespace kw {
namespace {

/// Checks the indices' dtype, and returns the axis of the first operand that they index.
std::int64_t indexed_axis(const OpDef& op, std::span<const TensorType> operands,
                          Attributes& attributes) {
  if (!is_integer(operands[1].dtype)) {
    reject(op, fmt::format("needs integer indices, but got {}; cast them first",
                           to_string(operands[1])));
  }
  return canonical_single_axis(op, attributes, operands[0]);
}

TensorType take_type(const OpDef& op, std::span<const TensorType> operands,
                     Attributes& attributes) {
  const std::int64_t axis = indexed_axis(op, operands, attributes);
  return {operands[0].dtype, with_axis_replaced(operands[0].shape, axis, operands[1].shape)};
}

TensorType take_along_axis_type(const OpDef& op, std::span<const TensorType> operands,
                                Attributes& attributes) {
  const std::int64_t axis = indexed_axis(op, operands, attributes);
  if (operands[0].shape.size() != operands[1].shape.size()) {
    reject(op, fmt::format("needs indices of the rank of {}, but got {}; 'take' takes any rank",
                           to_string(operands[0]), to_string(operands[1])));
  }
  TensorType lines[] = {operands[0], operands[1]};
  lines[0].shape[axis] = 1;
  return {operands[0].dtype, broadcast_shape(op, lines)};
}

TensorType scatter_type(const OpDef& op, std::span<const TensorType> operands,
                        Attributes& attributes) {
  const std::int64_t axis = indexed_axis(op, operands, attributes);
  const TensorType& x = operands[0];
  if (op.code == OpCode::index_add) check_dtype(op, x.dtype, Takes::numbers);
  if (operands[1].shape.size() != 1) {
    reject(op, fmt::format("needs indices of rank 1, but got {}; reshape them",
                           to_string(operands[1])));
  }
  const TensorType values{x.dtype, with_axis_replaced(x.shape, axis, operands[1].shape)};
  if (operands[2] != values) {
    reject(op, fmt::format("needs values of {}, one slice for each index, but got {}",
                           to_string(values), to_string(operands[2])));
  }
  return x;
}

TensorType concat_type(const OpDef& op, std::span<const TensorType> operands,
                       Attributes& attributes) {
  const std::int64_t axis = canonical_single_axis(op, attributes, operands[0]);
  TensorType type = operands[0];
  for (const TensorType& part : operands.subspan(1)) {
    if (part.dtype != type.dtype || part.shape.size() != type.shape.size() ||
        with_axis_replaced(part.shape, axis, {type.shape[axis]}) != type.shape) {
      reject(op, fmt::format("needs tensors that differ only along axis {}, but got {} and {}",
                             axis, to_string(operands[0]), to_string(part)));
    }
    type.shape[axis] += part.shape[axis];
    check_type(type);
  }
  return type;
}

TensorType pad_type(const OpDef& op, std::span<const TensorType> operands, Attributes& attributes) {
  TensorType type = operands[0];
  const Scalar value = attribute_or(attributes, "value", Scalar::from_int(type.dtype, 0));
  if (value.dtype != type.dtype) {
    reject(op,
           fmt::format("of {} got a value of type {}", to_string(type), to_string(value.dtype)));
  }
  for (const char* side : {"before", "after"}) {
    const auto& counts = std::get<IntList>(attributes.at(side));
    if (counts.size() != type.shape.size()) {
      reject(op, fmt::format("needs a count in '{}' for each axis of {}, but got {}", side,
                             to_string(operands[0]), format_list(counts)));
    }
    for (std::size_t axis = 0; axis < counts.size(); ++axis) {
      if (counts[axis] < 0 || counts[axis] > kMaxElements) {
        reject(op, fmt::format("needs counts from 0 to 2^56, but '{}' is {}; 'slice' crops", side,
                               format_list(counts)));
      }
      type.shape[axis] += counts[axis];
    }
  }
  return type;
}

Extents take_extents(const Node& node, std::span<const Extents> operands) {
  return with_axis_replaced(operands[0], node.get<std::int64_t>("axis"), operands[1]);
}

Extents take_along_axis_extents(const Node& node, std::span<const Extents> operands) {
  const Extents lines[] = {with_axis_replaced(operands[0], node.get<std::int64_t>("axis"), {1}),
                           operands[1]};
  return broadcast_extents(*node.op, lines);
}

void require_same(const Node& node, const Extents& wanted, const Extents& given) {
  if (given == wanted) return;
  reject(*node.op, fmt::format("needs the shape {} for all sizes, but got {}",
                               format_extents(wanted), format_extents(given)));
}

Extents scatter_extents(const Node& node, std::span<const Extents> operands) {
  require_same(node, take_extents(node, operands), operands[2]);
  return operands[0];
}

Extents concat_extents(const Node& node, std::span<const Extents> operands) {
  const auto axis = node.get<std::int64_t>("axis");
  Extents shape = operands[0];
  for (const Extents& part : operands.subspan(1)) {
    require_same(node, with_axis_replaced(shape, axis, {part[axis]}), part);
    shape[axis] += part[axis];
  }
  return shape;
}

Extents pad_extents(const Node& node, std::span<const Extents> operands) {
  Extents shape = operands[0];
  for (const char* side : {"before", "after"}) {
    const Extents counts = node.written(side);
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      if (counts[axis].least() < 0) {
        reject(*node.op, fmt::format("needs counts that are negative for no sizes, but '{}' is {}",
                                     side, format_extents(counts)));
      }
      shape[axis] += counts[axis];
    }
  }
  return shape;
}

NodeId expand_take(GraphBuilder& builder, std::span<const NodeId> operands, const Node& node) {
  const auto axis = node.get<std::int64_t>("axis");
  const Extents table = builder.node(operands[0]).extents();
  const Extents indices = builder.node(operands[1]).extents();
  // The table gets an axis for each of the indices', and they get one for each of its others.
  const Extents chosen = indices.empty() ? Extents{1} : indices;
  Extents line(chosen.size(), 1);
  line[0] = table[axis];
  const NodeId taken =
      builder.apply("take_along_axis",
                    {reshape_if_needed(builder, operands[0], with_axis_replaced(table, axis, line)),
                     reshape_if_needed(builder, operands[1],
                                       with_axis_replaced(Extents(table.size(), 1), axis, chosen))},
                    {{"axis", axis}});
  return reshape_if_needed(builder, taken, with_axis_replaced(table, axis, indices));
}

NodeId expand_pad(GraphBuilder& builder, std::span<const NodeId> operands, const Node& node) {
  const auto& value = node.get<Scalar>("value");
  NodeId padded = operands[0];
  for (std::int64_t axis = std::ssize(builder.node(padded).type.shape); axis-- > 0;) {
    std::vector<NodeId> parts{padded};
    for (const bool is_before : {true, false}) {
      Extents shape = builder.node(padded).extents();
      shape[axis] = node.written(is_before ? "before" : "after")[axis];
      if (shape[axis] == 0) continue;
      parts.insert(is_before ? parts.begin() : parts.end(),
                   builder.apply("full", {}, {{"value", value}, {"dtype", value.dtype}},
                                 {{"shape", shape}}));
    }
    if (parts.size() > 1) padded = builder.apply("concat", std::move(parts), {{"axis", axis}});
  }
  return padded;
}

constexpr AttributeDef kIndexedAxis{"axis", AttributeKind::integer, true};
constexpr Meaning kAddsUp{.fold = Fold::sum};

OpDef indexed(std::string_view name, OpCode code, int operand_count, decltype(OpDef::infer) infer) {
  return {.name = name,
          .code = code,
          .kind = OpKind::indexing,
          .operand_count = operand_count,
          .integer_operands = 0b10,
          .attributes = {kIndexedAxis},
          .infer = infer,
          .extents = code == OpCode::take_along_axis ? take_along_axis_extents : scatter_extents,
          .meaning = code == OpCode::index_add ? &kAddsUp : nullptr};
}

}  // namespace

std::vector<OpDef> indexing_ops() {
  return {
      {.name = "take",
       .code = OpCode::composite,
       .kind = OpKind::composite,
       .operand_count = 2,
       .integer_operands = 0b10,
       .attributes = {kIndexedAxis},
       .infer = take_type,
       .extents = take_extents,
       .expand = expand_take},
      indexed("take_along_axis", OpCode::take_along_axis, 2, take_along_axis_type),
      indexed("index_add", OpCode::index_add, 3, scatter_type),
      indexed("index_set", OpCode::index_set, 3, scatter_type),
      {.name = "concat",
       .code = OpCode::concat,
       .kind = OpKind::indexing,
       .operand_count = 1,
       .takes_list = true,
       .attributes = {kIndexedAxis},
       .infer = concat_type,
       .extents = concat_extents},
      {.name = "pad",
       .code = OpCode::composite,
       .kind = OpKind::composite,
       .operand_count = 1,
       .attributes = {{"before", AttributeKind::int_list, true, true, true},
                      {"after", AttributeKind::int_list, true, true, true},
                      {"value", AttributeKind::scalar}},
       .infer = pad_type,
       .extents = pad_extents,
       .expand = expand_pad},
  };
}

}  // namespace kw
