#include "harness/correctness/fuzz/conditioning.h"

#include <algorithm>

#include "ops/meaning.h"
#include "support/text.h"

namespace kw {
namespace {

bool has_error(const Node& node) {
  const OpDef& op = *node.op;
  if (!is_float(node.type.dtype)) return false;
  if (op.kind == OpKind::elementwise) return op.meaning->budget.hip_f32 > 0 || op.name == "divide";
  return (op.kind == OpKind::reduction || op.kind == OpKind::composite) &&
         !is_one_of(op.name, {"max", "min", "relu"});
}

}  // namespace

Condition condition_of(const Node& node, std::span<const Condition> operands) {
  const std::string_view name = node.op->name;
  const DType dtype = node.type.dtype;
  const bool is_bounded =
      dtype == DType::boolean || is_one_of(name, {"tanh", "erf", "sin", "cos", "sign", "sigmoid",
                                                  "softmax", "layer_norm", "rms_norm"});
  const bool grows = is_integer(dtype) || is_one_of(name, {"iota", "sum", "divide", "pow", "exp",
                                                           "exp2", "expm1", "rsqrt"});
  return {.is_inexact = has_error(node) || std::ranges::any_of(operands, &Condition::is_inexact),
          .is_wild = !is_bounded && (grows || std::ranges::any_of(operands, &Condition::is_wild))};
}

bool jumps(const OpDef& op, DType result) {
  return !is_float(result) || is_fp8(result) ||
         is_one_of(op.name, {"floor", "ceil", "trunc", "round", "sign"});
}

bool needs_tame_operand(const OpDef& op) {
  return is_one_of(op.name, {"exp", "exp2", "expm1", "pow", "sin", "cos", "softmax", "prod"});
}

bool needs_positive_operand(const OpDef& op, int operand) {
  if (op.name == "divide") return operand == 1;
  return operand == 0 && is_one_of(op.name, {"sqrt", "rsqrt", "log", "log2", "log1p", "pow"});
}

}  // namespace kw
