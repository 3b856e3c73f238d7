#include "harness/oracle/reference/error_model.h"

#include <algorithm>
#include <cmath>

#include "harness/oracle/reference/foreign_rounding.h"
#include "ir/float_formats.h"
#include "ops/registry.h"

namespace kw::reference {
namespace {

const FloatFormat& compute_format(DType dtype) { return float_format(compute_type(dtype)); }

/// An ulp is at most twice the roundoff, and the reference's own rounding adds half of one.
Slack ulp_slack(double ulps, DType dtype) {
  if (ulps == 0) return {};
  const FloatFormat& format = compute_format(dtype);
  return {.relative = (ulps + 0.51) * 2 * format.unit_roundoff,
          .underflow = std::ceil(ulps) * format.smallest_subnormal};
}

bool is_16_bit(DType dtype) { return dtype == DType::f16 || dtype == DType::bf16; }

bool is_one_plus_exp(const Graph& graph, NodeId id) {
  const Node& node = graph.nodes[id];
  const auto adds = [&](OpCode op) {
    return std::ranges::any_of(node.operands,
                               [&](NodeId term) { return graph.nodes[term].is(op); });
  };
  return node.is(OpCode::add) && adds(OpCode::full) && adds(OpCode::exp);
}

std::int64_t term_count(const Graph& graph, const Node& reduction) {
  const Shape& shape = graph.nodes[reduction.operands[0]].type.shape;
  if (reduction.is(OpCode::index_add)) return graph.nodes[reduction.operands[1]].type.shape[0] + 1;
  if (reduction.op->kind == OpKind::scan) return shape[reduction.get<std::int64_t>("axis")];
  std::int64_t terms = 1;
  for (const std::int64_t axis : reduction.get<IntList>("axis")) terms *= shape[axis];
  return terms;
}

bool has_same_terms(const Graph& graph, const Node& a, const Node& b) {
  return a.get<IntList>("axis") == b.get<IntList>("axis") &&
         origin(graph, a.operands[0]) == origin(graph, b.operands[0]);
}

/// Counts the roundings of another type in those of `own`, with one more for changing between them.
void use_accumulator(const FloatFormat& accumulator, const FloatFormat& own, FoldModel& model) {
  const double ratio = accumulator.unit_roundoff / own.unit_roundoff;
  if (ratio == 1) return;
  model.per_addition = ratio;
  model.other_roundings = model.other_roundings * ratio + std::max(ratio, 1.0);
  model.depth = model.depth * ratio + std::max(ratio, 1.0);
  if (ratio < 1) return;
  model.narrow_accumulator = &accumulator;
  model.flushes = true;
  model.underflow = std::max(model.underflow, accumulator.smallest_subnormal);
}

/// An f32 product of narrower values that a sum reads. Fused into the sum, it differs only where it
/// would have overflowed or underflowed.
bool is_summed_narrow_product(const Graph& graph, NodeId id) {
  const auto is_narrow = [&](NodeId factor) {
    while (size_of(graph.nodes[factor].type.dtype) > 2) {
      const Node& node = graph.nodes[factor];
      const bool passes_on = node.op->kind == OpKind::view || node.is(OpCode::cast) ||
                             (node.op->kind == OpKind::reduction && term_count(graph, node) == 1);
      if (!passes_on) return false;
      factor = node.operands[0];
    }
    return true;
  };
  const Node& node = graph.nodes[id];
  return node.is(OpCode::multiply) && node.type.dtype == DType::f32 &&
         std::ranges::all_of(node.operands, is_narrow) &&
         is_read_by(graph, id, {OpCode::sum, OpCode::mean});
}

}  // namespace

ErrorModel::ErrorModel(const Graph& graph, const Numerics& numerics, Dialect dialect)
    : graph_(&graph), numerics_(numerics), dialect_(dialect) {
  for (const Node& node : graph.nodes) {
    follows_reduction_.push_back(node.op->kind == OpKind::reduction ||
                                 node.op->kind == OpKind::scan ||
                                 node.is(OpCode::matmul, OpCode::top_k_values, OpCode::index_add) ||
                                 std::ranges::any_of(node.operands, [&](NodeId id) -> bool {
                                   return follows_reduction_[id];
                                 }));
  }
}

bool ErrorModel::flushes(DType dtype) const {
  return numerics_.math == MathMode::fast && lane_of(dtype) == Lane::f32;
}

Slack ErrorModel::slack(NodeId id) const {
  const Node& node = graph_->nodes[id];
  if (node.is(OpCode::bitcast))
    return {.reads_nan_bits = is_float(graph_->nodes[node.operands[0]].type.dtype)};
  if (!is_float(node.type.dtype)) return {};
  Slack slack = arithmetic_slack(id);
  if (numerics_.foreign) {
    allow_foreign_rounding(id, slack);
    allow_other_forms(id, slack);
  }
  return slack;
}

bool ErrorModel::may_stay_wide(NodeId id) const {
  const Node& node = graph_->nodes[id];
  if (numerics_.exact_casts && node.is(OpCode::cast)) return false;
  return numerics_.foreign && is_16_bit(node.type.dtype) && is_intermediate(*graph_, id);
}

double ErrorModel::literal_error(const Node& literal) const {
  const DType dtype = literal.type.dtype;
  if (!numerics_.foreign || !is_16_bit(dtype) || !is_rounded_literal(literal)) return 0;
  const FloatFormat& format = float_format(dtype);
  const double value = std::abs(literal.get<Scalar>("value").to_double());
  // Just short of half an ulp, so that both ends round back to the literal.
  return 0.999 * std::ldexp(format.unit_roundoff,
                            std::ilogb(std::max<double>(value, format.smallest_normal)));
}

void ErrorModel::allow_foreign_rounding(NodeId id, Slack& slack) const {
  const Node& node = graph_->nodes[id];
  const DType dtype = node.type.dtype;
  const OpCode op = node.op->code;
  const bool scales = op == OpCode::multiply || op == OpCode::divide;
  if (may_stay_wide(id)) {
    slack.may_round_to = dtype;
  } else if (dtype == DType::f32 && follows_reduction_[id] && (scales || op == OpCode::exp)) {
    slack.may_round_to = stored_type(*graph_, id);
  }
  const bool regroups = may_regroup(*graph_, id);
  slack.may_stay_finite |=
      (op == OpCode::exp || (regroups && op != OpCode::divide)) && is_intermediate(*graph_, id);
  if (regroups && !scales) {
    // The roundings of this sum, of the one in its place, and of the range's own ends.
    slack.per_operands = 3 * compute_format(dtype).unit_roundoff;
  } else if (regroups || (op == OpCode::divide && has_shared_divisor(*graph_, id) &&
                          !is_read_by(*graph_, id, {OpCode::max}))) {
    const Slack other = ulp_slack(1.5, dtype);
    slack.relative = std::max(slack.relative, other.relative);
    slack.underflow = std::max(slack.underflow, other.underflow);
    slack.contraction = op == OpCode::multiply;
  }
}

/// Forms that sound kernels give to a norm, a softmax and a 16-bit multiply-add.
void ErrorModel::allow_other_forms(NodeId id, Slack& slack) const {
  const Node& node = graph_->nodes[id];
  const DType dtype = node.type.dtype;
  const double roundoff = compute_format(dtype).unit_roundoff;
  const bool adds = node.is(OpCode::add, OpCode::subtract);
  const auto any_operand = [&](auto test) { return std::ranges::any_of(node.operands, test); };

  // A logarithm counts as one, since a kernel may move terms into it or out of it.
  const auto holds_a_sum = [&](NodeId term) {
    return sum_under_factors(*graph_, term) != nullptr ||
           graph_->nodes[origin(*graph_, term)].is(OpCode::logsumexp, OpCode::log, OpCode::log2,
                                                   OpCode::log1p);
  };
  const bool is_factored = is_factored_sum(*graph_, id);
  if (is_factored || (adds && any_operand(holds_a_sum) && !is_read_by(*graph_, id, {OpCode::max})))
    slack.per_operands = 3 * roundoff;
  const auto is_sum = [&](NodeId term) {
    return graph_->nodes[origin(*graph_, term)].is(OpCode::sum, OpCode::matmul);
  };
  const auto is_literal = [&](NodeId term) { return graph_->nodes[term].is(OpCode::full); };
  // A bias may come first, and then be rounded as each part of the sum is added to it.
  if (node.is(OpCode::add) && any_operand(is_sum) && !any_operand(is_literal))
    slack.per_operands = 8 * roundoff;
  const auto is_logarithm = [&](NodeId term) {
    return graph_->nodes[term].is(OpCode::log, OpCode::log2);
  };
  // log(p / q) for log(p) - log(q): the rounding of the quotient is an absolute error.
  if (slack.per_operands > 0 && std::ranges::all_of(node.operands, is_logarithm))
    slack.absolute = 3 * roundoff;
  // A shift and a scale that are folded ahead of the elements overflow in other places.
  const Node* shift = is_factored             ? &node
                      : node.is(OpCode::cast) ? nullptr
                                              : sum_under_factors(*graph_, id);
  if (shift != nullptr && has_shared_operand(*graph_, *shift) && !follows_reduction_[id]) {
    slack.open_beyond = std::sqrt(compute_format(dtype).largest) / 16;
  }

  if (subtracted_maximum(node) != nullptr && is_read_by(*graph_, id, {OpCode::exp, OpCode::exp2})) {
    // x - (m + log s), and a scale that is fused into both. Large values must still cancel.
    slack.per_operands = 2 * roundoff;
    slack.largest_operand = 512;
  }
  if (node.is(OpCode::divide)) {
    if (const Node* maximum = maximum_under_exp(graph_->nodes[node.operands[0]])) {
      // exp(x - logsumexp) rounds a logarithm as large as that of the row's length.
      const Slack log = op_slack(*builtin_ops().find("log"), dtype);
      slack.relative += (log.relative + 2 * roundoff) * std::log(term_count(*graph_, *maximum)) +
                        log.absolute + op_slack(*builtin_ops().find("exp"), dtype).relative;
    }
  }

  const auto is_product = [&](NodeId term) {
    const Node* product = &graph_->nodes[term];
    if (product->is(OpCode::negative)) product = &graph_->nodes[product->operands[0]];
    return product->is(OpCode::multiply);
  };
  if (is_16_bit(dtype) && (node.is(OpCode::fma) || (adds && any_operand(is_product)))) {
    // A 16-bit fma rounds once, where the reference rounds to f32 first.
    slack.relative = std::max(slack.relative, ulp_slack(0.5, dtype).relative);
    slack.contraction = adds && slack.per_operands == 0;
  }
}

Slack ErrorModel::arithmetic_slack(NodeId id) const {
  const Node& node = graph_->nodes[id];
  const DType dtype = node.type.dtype;
  const OpCode op = node.op->code;
  Slack slack = op_slack(*node.op, dtype);
  const bool foreign_after_reduction = numerics_.foreign && follows_reduction_[id];
  if (const Node* maximum = maximum_under_exp(node)) {
    slack = rescaled(slack, dtype, term_count(*graph_, *maximum));
  } else if (op == OpCode::sqrt && foreign_after_reduction) {
    // A division by it may be a product with `rsqrt`.
    const Slack rsqrt = op_slack(*builtin_ops().find("rsqrt"), dtype);
    if (rsqrt.relative > slack.relative) slack = rsqrt;
  } else if (op == OpCode::divide && numerics_.foreign &&
             is_one_plus_exp(*graph_, node.operands[1])) {
    // The other stable forms of a sigmoid round once more, and go on below the normal numbers
    // where this one has overflowed to a quotient of zero.
    slack = ulp_slack(numerics_.math == MathMode::fast ? 4 : 1.5, dtype);
    slack.absolute = slack.absolute_per_x = compute_format(dtype).smallest_normal;
  } else if (op == OpCode::divide && !slack.any() &&
             (follows_reduction_[node.operands[1]] || foreign_after_reduction)) {
    // Two roundings, of the reciprocal and of the product.
    slack = ulp_slack(1, dtype);
  } else if (op == OpCode::multiply && may_contract(id)) {
    slack = ulp_slack(0.5, dtype);
    slack.contraction = slack.may_stay_finite = true;
    if (is_16_bit(dtype)) slack.may_round_to = dtype;
  } else if (is_summed_narrow_product(*graph_, id)) {
    slack.underflow = compute_format(dtype).smallest_subnormal;
    slack.contraction = slack.may_stay_finite = true;
  }
  return slack;
}

FoldModel ErrorModel::fold_model(NodeId id) const {
  const Node& node = graph_->nodes[id];
  FoldModel model{.fold = node.op->meaning->fold,
                  .terms = term_count(*graph_, node),
                  .foreign = numerics_.foreign,
                  .any_ties = numerics_.any_ties};
  const TensorType& operand = graph_->nodes[node.operands[0]].type;
  if (!is_float(operand.dtype)) return model;

  const DType dtype = operand.dtype;
  // The depth of a schedule does not cover the several launches that add up equal indices.
  model.depth =
      node.is(OpCode::index_add) && !numerics_.foreign ? model.terms - 1 : depth(model.terms);
  model.flushes = flushes(dtype);
  const FloatFormat& format = compute_format(dtype);
  model.underflow = model.flushes ? format.smallest_normal : format.smallest_subnormal;
  model.running_mean = model.fold == Fold::mean &&
                       (has_var_beside(node) || (numerics_.foreign && is_centred_for_squares(id)));
  if (numerics_.rounded_parts && is_scaled_sum(*graph_, id)) {
    model.rounded_parts = true;
    model.running_mean |= model.fold == Fold::mean && model.terms <= kLongestRunningMean;
    // Those of the scale and of each product with it.
    model.other_roundings = numerics_.math == MathMode::fast ? 6 : 2;
    model.depth += model.other_roundings;
  }
  model.runs_on_zeros = model.running_mean || model.fold == Fold::var ||
                        squared_deviation(*graph_, node.operands[0]) != nullptr;
  if (numerics_.accumulator && (model.fold == Fold::sum || model.fold == Fold::mean)) {
    use_accumulator(float_format(*numerics_.accumulator), format, model);
  }
  if (model.fold == Fold::var) model.correction = node.get<double>("correction");
  model.divide = op_slack(*builtin_ops().find("divide"), dtype);
  model.rescaled_exp = rescaled(op_slack(*builtin_ops().find("exp"), dtype), dtype, model.terms);
  model.log = op_slack(*builtin_ops().find("log"), dtype);
  return model;
}

MatmulModel ErrorModel::matmul_model(NodeId id) const {
  const Node& node = graph_->nodes[id];
  if (!is_float(node.type.dtype)) return {};
  const FloatFormat& own = compute_format(node.type.dtype);
  const FloatFormat& sums = numerics_.accumulator ? float_format(*numerics_.accumulator) : own;
  const bool may_flush = flushes(node.type.dtype) || numerics_.foreign;
  MatmulModel model{.depth = depth(graph_->nodes[node.operands[0]].type.shape.back()),
                    .roundoff = std::max(own.unit_roundoff, sums.unit_roundoff),
                    .underflow = std::max(may_flush ? own.smallest_normal : own.smallest_subnormal,
                                          sums.smallest_subnormal),
                    .largest = std::min(own.largest, sums.largest),
                    .truncates = numerics_.foreign,
                    .operands = numerics_.operands == OperandPrecision::tf32   ? &kTf32Format
                                : numerics_.operands == OperandPrecision::f16  ? &kF16Format
                                : numerics_.operands == OperandPrecision::bf16 ? &kBf16Format
                                                                               : nullptr};
  if (numerics_.accumulator_bits != 0) {
    model.roundoff = std::max(model.roundoff, std::ldexp(1, -numerics_.accumulator_bits));
  }
  // Fused attention rounds its weights to the values' type before it knows their maximum and sum.
  const auto is_weights = [&](NodeId operand) {
    const Node* weights = &graph_->nodes[origin(*graph_, operand)];
    if (weights->is(OpCode::divide))
      weights = &graph_->nodes[origin(*graph_, weights->operands[0])];
    return numerics_.foreign && maximum_under_exp(*weights) != nullptr;
  };
  for (const int side : {0, 1}) {
    const DType other = graph_->nodes[origin(*graph_, node.operands[1 - side])].type.dtype;
    const DType narrow = is_16_bit(node.type.dtype) ? node.type.dtype : other;
    if (is_weights(node.operands[side]) && is_16_bit(narrow))
      model.rescaled[side] = &float_format(narrow);
  }
  return model;
}

Slack ErrorModel::op_slack(const OpDef& op, DType dtype) const {
  const Budget& budget = op.meaning->budget;
  const bool cuda = dialect_ == Dialect::cuda;
  if (dtype == DType::f64) return ulp_slack(cuda ? budget.cuda_f64 : budget.hip_f64, dtype);
  const double ulps = cuda ? budget.cuda_f32 : budget.hip_f32;
  if (numerics_.math == MathMode::strict) return ulp_slack(ulps, dtype);
  Slack slack = ulp_slack(std::max(ulps, budget.fast.ulps), dtype);
  slack.relative_per_x = budget.fast.ulps_per_x * 2 * kF32Format.unit_roundoff;
  slack.relative_per_y = budget.fast.ulps_per_y * 2 * kF32Format.unit_roundoff;
  slack.absolute = budget.fast.absolute;
  slack.absolute_per_x = budget.fast.absolute_per_x;
  return slack;
}

double ErrorModel::depth(std::int64_t terms) const {
  const std::int64_t in_any_order = std::max<std::int64_t>(terms - 1, 0);
  return static_cast<double>(numerics_.depth > 0 ? std::min(numerics_.depth, in_any_order)
                                                 : in_any_order);
}

/// exp(x - m) as a product of exponentials whose arguments add up to x - m.
Slack ErrorModel::rescaled(Slack exp, DType dtype, std::int64_t terms) const {
  // A term can be rescaled wherever it is added, but only a new maximum rounds it, and unsorted
  // terms bring about ln n of those.
  constexpr double kMostNewMaxima = 256;
  const double rescales = numerics_.foreign && numerics_.rescales == 0
                              ? std::min(depth(terms), kMostNewMaxima)
                              : static_cast<double>(numerics_.rescales);
  if (rescales == 0) return exp;
  const double roundoff = compute_format(dtype).unit_roundoff;
  const double factors = rescales + 1;
  exp.relative = std::expm1(factors * (exp.relative + roundoff));
  // The arguments have one sign, so their roundings together are no worse than that of x - m,
  // which may go the other way.
  exp.relative_per_x += 2.01 * roundoff;
  exp.relative_per_x *= 1 + exp.relative;
  exp.underflow = factors * (exp.underflow + compute_format(dtype).smallest_subnormal);
  return exp;
}

const Node* ErrorModel::subtracted_maximum(const Node& node) const {
  if (!node.is(OpCode::subtract)) return nullptr;
  const Node& subtracted = graph_->nodes[origin(*graph_, node.operands[1])];
  return subtracted.is(OpCode::max) ? &subtracted : nullptr;
}

const Node* ErrorModel::maximum_under_exp(const Node& node) const {
  if (!node.is(OpCode::exp) && !(numerics_.foreign && node.is(OpCode::exp2))) return nullptr;
  return subtracted_maximum(graph_->nodes[node.operands[0]]);
}

/// Not where the product also goes into a maximum: the two would then disagree, by enough to
/// overflow the exponential of their difference.
bool ErrorModel::may_contract(NodeId product) const {
  if (numerics_.math == MathMode::fast) return true;
  return numerics_.foreign &&
         is_read_by(*graph_, product,
                    {OpCode::add, OpCode::subtract, OpCode::negative, OpCode::sum, OpCode::mean}) &&
         !is_read_by(*graph_, product, {OpCode::max});
}

/// Whether the graph squares `x - mean`, as a variance that is written out does.
bool ErrorModel::is_centred_for_squares(NodeId mean) const {
  for (NodeId id = 0; id < graph_->nodes.size(); ++id) {
    const Node* deviation = squared_deviation(*graph_, id);
    if (deviation == nullptr) continue;
    // It may be spelt a second time, with or without `keepdims`.
    const Node& centre = graph_->nodes[origin(*graph_, deviation->operands[1])];
    if (centre.is(OpCode::mean) && has_same_terms(*graph_, centre, graph_->nodes[mean]))
      return true;
  }
  return false;
}

bool ErrorModel::has_var_beside(const Node& mean) const {
  return std::ranges::any_of(graph_->nodes, [&](const Node& other) {
    return other.is(OpCode::var) && has_same_terms(*graph_, other, mean);
  });
}

}  // namespace kw::reference
