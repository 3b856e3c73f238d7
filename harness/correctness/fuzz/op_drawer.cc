#include "harness/correctness/fuzz/op_drawer.h"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <utility>

#include "harness/correctness/fuzz/random_shapes.h"
#include "ir/dtype.h"
#include "ir/rules.h"
#include "ops/registry.h"
#include "ops/type_rules.h"

namespace kw {
namespace {

/// The result's dtype, if the op takes such tensors.
std::optional<DType> try_op(const OpDef& op, const TensorType& type, Attributes attributes) {
  std::vector<TensorType> operands(op.operand_count, type);
  std::fill_n(operands.begin(), op.first_value_operand, TensorType{DType::boolean});
  try {
    return infer_type(op, operands, attributes).dtype;
  } catch (const InputError&) {
    return std::nullopt;
  }
}

}  // namespace

OpDrawer::OpDrawer(Dice& dice, std::string kernel_name)
    : dice_(dice), builder_(std::move(kernel_name), builtin_ops()) {}

const OpDef& OpDrawer::one_of(const std::vector<std::string_view>& names) {
  return builder_.find_op(dice_.pick(names));
}

Scalar OpDrawer::literal(DType dtype) {
  const bool is_extreme = dice_.one_in(8);
  if (is_float(dtype)) {
    using Limits = std::numeric_limits<double>;
    const std::vector extremes{0.0, -0.0, 1e-40, 1e30, -Limits::infinity(), Limits::quiet_NaN()};
    const std::vector plain{0.1, 0.5, 1.0, 1.5, 2.0, -0.25, -3.0};
    return Scalar::from_double(dtype, dice_.pick(is_extreme ? extremes : plain));
  }
  if (!is_extreme)
    return Scalar::from_int(dtype, dice_.pick(IntList{0, 1, 2, 3, 7, 31, 100, -1, -5}));
  return dice_.one_in(2) ? Scalar::from_int(dtype, smallest_integer(dtype))
                         : Scalar::from_unsigned(dtype, largest_integer(dtype));
}

DType OpDrawer::any_dtype() {
  if (dice_.one_in(2)) return all_dtypes()[dice_.below(std::ssize(all_dtypes()))];
  return dice_.pick(std::vector{DType::f32, DType::f32, DType::f32, DType::f16, DType::bf16});
}

const OpDef& OpDrawer::any_op(OpKind kind) {
  const std::span<const OpDef> ops = builtin_ops().all();
  for (;;) {
    const OpDef& op = ops[dice_.below(std::ssize(ops))];
    // The composites that index have steps of their own.
    const bool has_own_step =
        op.kind == OpKind::composite && std::ranges::any_of(op.attributes, &AttributeDef::required);
    if (op.kind == kind && !has_own_step) return op;
  }
}

NodeId OpDrawer::note(NodeId id) {
  std::vector<Condition> operands;
  for (const NodeId operand : builder_.node(id).operands) {
    operands.push_back(conditions_[operand]);
    is_used_[operand] = true;
  }
  conditions_.push_back(condition_of(builder_.node(id), operands));
  is_used_.push_back(false);
  return id;
}

NodeId OpDrawer::apply(std::string_view op, std::vector<NodeId> operands, Attributes attributes) {
  return note(builder_.apply(op, std::move(operands), std::move(attributes)));
}

NodeId OpDrawer::constant(DType dtype, double value) {
  return note(builder_.constant(Scalar::from_double(dtype, value)));
}

NodeId OpDrawer::input(const TensorType& wanted, const Contract& contract) {
  const std::string name = fmt::format("x{}", inputs_.size());
  if (wanted.shape.empty() && dice_.one_in(2)) {
    return inputs_.emplace_back(note(builder_.scalar(name, wanted.dtype)));
  }
  std::optional<IntList> strides;
  if (dice_.one_in(4) && !contract.unique) strides = random_strides(dice_, wanted.shape);
  const std::int64_t offset = dice_.one_in(6) ? dice_.pick(IntList{1, 2, 3, 8}) : 0;
  const NodeId id = note(builder_.input(name, wanted, strides, offset, contract));
  if (strides || offset != 0) strided_.push_back(id);
  return inputs_.emplace_back(id);
}

void OpDrawer::output(const std::string& name, NodeId id) {
  const bool has_preference = preferred_.contains(id);
  const NodeId old = has_preference ? preferred_.at(id) : dice_.pick(inputs_);
  try {
    const bool in_place = type(old) == type(id) && dice_.one_in(3) != has_preference &&
                          std::ranges::count(strided_, old) == 0;
    builder_.output(name, id, in_place ? builder_.node(old).name : "");
  } catch (const InputError&) {
    builder_.output(name, id);
  }
}

NodeId OpDrawer::cast(NodeId x, DType dtype) {
  return type(x).dtype == dtype ? x : apply("cast", {x}, {{"dtype", dtype}});
}

NodeId OpDrawer::generated(DType dtype, const Shape& shape) {
  if (!shape.empty() && dtype != DType::boolean && !is_fp8(dtype) && dice_.one_in(2)) {
    const std::int64_t axis = dice_.below(std::ssize(shape));
    return apply("iota", {}, {{"shape", shape}, {"axis", axis}, {"dtype", dtype}});
  }
  return apply("full", {}, {{"shape", shape}, {"value", literal(dtype)}, {"dtype", dtype}});
}

NodeId OpDrawer::partner(NodeId x, DType dtype) {
  Shape shape = type(x).shape;
  const NodeId earlier = dice_.pick(kept_);
  if (earlier != x && broadcasts_to(type(earlier).shape, shape) &&
      (is_float(dtype) || !conditions_[earlier].is_inexact) && dice_.one_in(2)) {
    return cast(earlier, dtype);
  }
  for (std::int64_t& extent : shape) extent = dice_.one_in(3) ? 1 : extent;
  if (dice_.one_in(3)) shape.erase(shape.begin(), shape.end() - dice_.below(shape.size() + 1));
  return dice_.one_in(3) ? generated(dtype, shape) : input({dtype, shape});
}

NodeId OpDrawer::fit(NodeId x, const OpDef& op, int position) {
  const DType dtype = type(x).dtype;
  if (!is_float(dtype) || builder_.node(x).op->kind == OpKind::input) return x;
  if (needs_tame_operand(op) && conditions_[x].is_wild) {
    x = apply("clip", {x, constant(dtype, -3), constant(dtype, 2.5)});
    conditions_[x].is_wild = false;
  }
  if (op.code == OpCode::prod) {
    x = apply("add", {apply("multiply", {x, constant(dtype, 0x1p-6)}), constant(dtype, 1)});
  }
  if (needs_positive_operand(op, position)) {
    x = apply("add", {apply("abs", {x}), constant(dtype, 1.25)});
  }
  return x;
}

Attributes OpDrawer::attributes_for(const OpDef& op, const IntList& axes, bool keepdims) {
  Attributes attributes;
  for (const AttributeDef& def : op.attributes) {
    const std::string name(def.name);
    if (def.kind == AttributeKind::axes) attributes[name] = axes;
    if (def.kind == AttributeKind::boolean) attributes[name] = keepdims;
    if (def.kind == AttributeKind::dtype) attributes[name] = any_dtype();
    if (def.kind == AttributeKind::real && dice_.one_in(3)) {
      attributes[name] = dice_.pick(std::vector{1.0, 1.0, 0.01});
    }
  }
  return attributes;
}

std::optional<NodeId> OpDrawer::call(const OpDef& op, NodeId x, const IntList& axes, bool keepdims,
                                     std::optional<NodeId> second) {
  const Attributes attributes = attributes_for(op, axes, keepdims);
  TensorType taken = type(x);
  std::optional<DType> result = try_op(op, taken, attributes);
  for (int tries = 0; !result && tries < 4; ++tries) {
    taken.dtype = any_dtype();
    result = try_op(op, taken, attributes);
  }
  if (!result) return std::nullopt;
  if (conditions_[x].is_inexact && (jumps(op, *result) || !is_float(taken.dtype)) &&
      !dice_.one_in(6)) {
    return std::nullopt;
  }
  const bool may_swap = op.kind == OpKind::elementwise && dice_.one_in(3);
  const int place = may_swap ? op.operand_count - 1 : op.first_value_operand;
  std::vector<NodeId> operands(op.operand_count);
  for (int i = 0; i < op.operand_count; ++i) {
    const DType dtype = i < op.first_value_operand ? DType::boolean : taken.dtype;
    const NodeId operand = i == place ? x : second ? *second : partner(x, dtype);
    operands[i] = fit(cast(operand, dtype), op, i);
  }
  return apply(op.name, std::move(operands), attributes);
}

Graph OpDrawer::finish() && {
  int outputs = 0;
  for (const NodeId id : kept_) {
    if (!is_used_[id] || dice_.one_in(8)) output(fmt::format("y{}", outputs++), id);
  }
  return std::move(builder_).finish();
}

}  // namespace kw
