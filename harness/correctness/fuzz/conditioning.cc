#include "harness/correctness/fuzz/conditioning.h"

#include <algorithm>

#include "ir/graph_builder.h"
#include "ops/expand.h"
#include "ops/meaning.h"
#include "ops/registry.h"

namespace kw {
namespace {

bool is_among(const OpDef& op, std::initializer_list<OpCode> codes) {
  return std::ranges::count(codes, op.code) != 0;
}

/// What a composite does to floats.
std::vector<Node> expansion_of(const OpDef& op) {
  GraphBuilder builder("composite", builtin_ops());
  const NodeId x = builder.input("x", {DType::f32, {2}});
  builder.output("y", builder.apply(op.name, std::vector(op.operand_count, x)));
  return expand_composites(std::move(builder).finish()).nodes;
}

bool has_error(const Node& node) {
  const OpDef& op = *node.op;
  if (!is_float(node.type.dtype)) return false;
  if (node.is(OpCode::cumulative_sum, OpCode::cumulative_prod, OpCode::index_add, OpCode::matmul))
    return true;
  if (op.kind == OpKind::composite) {
    // Those that need attributes only move elements.
    return std::ranges::none_of(op.attributes, &AttributeDef::required) &&
           std::ranges::any_of(expansion_of(op), has_error);
  }
  if (op.kind == OpKind::elementwise)
    return op.meaning->budget.hip_f32 > 0 || node.is(OpCode::divide);
  return op.kind == OpKind::reduction && !node.is(OpCode::max, OpCode::min);
}

}  // namespace

Condition condition_of(const Node& node, std::span<const Condition> operands) {
  using enum OpCode;
  const DType dtype = node.type.dtype;
  const bool is_bounded = dtype == DType::boolean || node.is(tanh, erf, sin, cos, sign);
  const bool grows = is_integer(dtype) || node.is(iota, sum, cumulative_sum, index_add, matmul,
                                                  divide, pow, exp, exp2, expm1, rsqrt);
  return {.is_inexact = has_error(node) || std::ranges::any_of(operands, &Condition::is_inexact),
          .is_wild = !is_bounded && (grows || std::ranges::any_of(operands, &Condition::is_wild))};
}

bool jumps(const OpDef& op, DType result) {
  using enum OpCode;
  return !is_float(result) || is_fp8(result) ||
         is_among(op, {floor, ceil, trunc, round, sign, bitcast});
}

bool needs_tame_operand(const OpDef& op) {
  using enum OpCode;
  if (op.code != composite) return is_among(op, {exp, exp2, expm1, pow, sin, cos, prod});
  // A sum of exponentials, as in a softmax.
  const std::vector<Node> nodes = expansion_of(op);
  return std::ranges::any_of(
      nodes, [&](const Node& node) { return node.is(sum) && nodes[node.operands[0]].is(exp); });
}

bool needs_positive_operand(const OpDef& op, int operand) {
  using enum OpCode;
  if (op.code == divide) return operand == 1;
  return operand == 0 && is_among(op, {sqrt, rsqrt, log, log2, log1p, pow});
}

}  // namespace kw
