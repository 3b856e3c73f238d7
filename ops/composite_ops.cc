#include <fmt/core.h>

#include <numbers>

#include "ir/dtype.h"
#include "ir/graph_builder.h"
#include "ops/expand.h"
#include "ops/op_lists.h"
#include "ops/type_rules.h"

namespace kw {
namespace {

/// Writes a composite's definition in its compute type.
class Formula {
 public:
  Formula(GraphBuilder& builder, DType dtype) : builder_(&builder), dtype_(dtype) {}

  NodeId operator()(std::string_view op, std::vector<NodeId> operands) const {
    return builder_->apply(op, std::move(operands));
  }
  NodeId reduce(std::string_view op, NodeId operand, const Attribute& axes) const {
    return builder_->apply(op, {operand}, {{"axis", axes}, {"keepdims", true}});
  }
  NodeId constant(double value) const {
    return builder_->constant(Scalar::from_double(dtype_, value));
  }

 private:
  GraphBuilder* builder_;
  DType dtype_;
};

using Operands = std::span<const NodeId>;
using Definition = NodeId(const Formula& f, Operands x, const Attributes& attributes);

/// Widens the operands, applies `definition` and rounds once.
template <Definition definition>
NodeId in_compute_type(GraphBuilder& builder, Operands operands, const Node& node) {
  const TensorType type = builder.node(operands[0]).type;
  // An empty result needs no work, and `max` would refuse an empty axis.
  if (product_of(builder.node(operands[0]).extents()) == 0) return operands[0];
  std::vector<NodeId> widened;
  for (const NodeId operand : operands) {
    widened.push_back(cast_if_needed(builder, operand, compute_type(type.dtype)));
  }
  const NodeId result = definition({builder, compute_type(type.dtype)}, widened, node.attributes);
  return cast_if_needed(builder, result, type.dtype);
}

NodeId relu(const Formula& f, Operands x, const Attributes&) {
  return f("maximum", {x[0], f.constant(0)});
}

NodeId one_plus_exp_of_negative(const Formula& f, NodeId x) {
  return f("add", {f.constant(1), f("exp", {f("negative", {x})})});
}

NodeId sigmoid(const Formula& f, Operands x, const Attributes&) {
  return f("divide", {f.constant(1), one_plus_exp_of_negative(f, x[0])});
}

NodeId silu(const Formula& f, Operands x, const Attributes&) {
  return f("divide", {x[0], one_plus_exp_of_negative(f, x[0])});
}

NodeId gelu(const Formula& f, Operands x, const Attributes&) {
  const NodeId erf = f("erf", {f("multiply", {x[0], f.constant(std::numbers::sqrt2 / 2)})});
  return f("multiply", {f("multiply", {f.constant(0.5), x[0]}), f("add", {f.constant(1), erf})});
}

NodeId softmax(const Formula& f, Operands x, const Attributes& attributes) {
  const Attribute& axes = attributes.at("axis");
  const NodeId terms = f("exp", {f("subtract", {x[0], f.reduce("max", x[0], axes)})});
  return f("divide", {terms, f.reduce("sum", terms, axes)});
}

NodeId log_softmax(const Formula& f, Operands x, const Attributes& attributes) {
  const Attribute& axes = attributes.at("axis");
  const NodeId shifted = f("subtract", {x[0], f.reduce("max", x[0], axes)});
  return f("subtract", {shifted, f("log", {f.reduce("sum", f("exp", {shifted}), axes)})});
}

NodeId rms_norm(const Formula& f, Operands x, const Attributes& attributes) {
  const NodeId mean_square = f.reduce("mean", f("multiply", {x[0], x[0]}), IntList{-1});
  const NodeId eps = f.constant(std::get<double>(attributes.at("eps")));
  return f("multiply", {f("multiply", {x[0], f("rsqrt", {f("add", {mean_square, eps})})}), x[1]});
}

NodeId layer_norm(const Formula& f, Operands x, const Attributes& attributes) {
  const NodeId centred[] = {f("subtract", {x[0], f.reduce("mean", x[0], IntList{-1})}), x[1]};
  return f("add", {rms_norm(f, centred, attributes), x[2]});
}

TensorType softmax_type(const OpDef& op, std::span<const TensorType> operands,
                        Attributes& attributes) {
  canonical_axis_attribute(op, attributes, operands[0]);
  return common_type(op, operands, Takes::floats);
}

TensorType norm_type(const OpDef& op, std::span<const TensorType> operands,
                     Attributes& attributes) {
  const TensorType& x = operands[0];
  if (x.shape.empty()) reject(op, fmt::format("needs a last axis, but got {}", to_string(x)));
  for (const TensorType& factor : operands.subspan(1)) {
    if (!broadcasts_to(factor.shape, x.shape)) {
      reject(op,
             fmt::format("cannot broadcast {} to its input {}", to_string(factor), to_string(x)));
    }
  }
  check_non_negative(op, attributes, "eps", 1e-5);
  return common_type(op, operands, Takes::floats);
}

template <Definition definition>
OpDef composite(std::string_view name, int operand_count, decltype(OpDef::infer) infer,
                std::initializer_list<AttributeDef> attributes = {}) {
  return {.name = name,
          .code = OpCode::composite,
          .kind = OpKind::composite,
          .operand_count = operand_count,
          .attributes = attributes,
          .infer = infer,
          .expand = in_compute_type<definition>};
}

}  // namespace

std::vector<OpDef> composite_ops() {
  return {
      composite<relu>("relu", 1, same_type<Takes::numbers>),
      composite<sigmoid>("sigmoid", 1, same_type<Takes::floats>),
      composite<silu>("silu", 1, same_type<Takes::floats>),
      composite<gelu>("gelu", 1, same_type<Takes::floats>),
      composite<softmax>("softmax", 1, softmax_type, {{"axis", AttributeKind::axes}}),
      composite<log_softmax>("log_softmax", 1, softmax_type, {{"axis", AttributeKind::axes}}),
      composite<layer_norm>("layer_norm", 3, norm_type, {{"eps", AttributeKind::real}}),
      composite<rms_norm>("rms_norm", 2, norm_type, {{"eps", AttributeKind::real}}),
  };
}

}  // namespace kw
