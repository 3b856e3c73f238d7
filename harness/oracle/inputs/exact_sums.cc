#include "harness/oracle/inputs/exact_sums.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "harness/oracle/inputs/node_queries.h"
#include "harness/oracle/reference/error_model.h"
#include "harness/oracle/reference/foreign_rounding.h"
#include "ir/dtype.h"
#include "ir/float_formats.h"

namespace kw {
namespace {

constexpr double kNotWhole = std::numeric_limits<double>::infinity();
/// Rounds that only a narrow result type calls for stop here; their number grows with the length.
constexpr double kMostRoundsForNarrowResults = 16;

/// The largest magnitude of a term of a sum.
double term_magnitude(const Node& sum, const std::vector<double>& known) {
  const double first = known[sum.operands.front()];
  const double last = known[sum.operands.back()];
  return sum.is(OpCode::matmul) ? first * last : std::max(first, last);
}

/// The largest magnitude of a node's value, given those of the nodes before it.
double whole_magnitude(const Graph& graph, const Node& node, const std::vector<double>& known,
                       int largest_input) {
  const auto of = [&](std::size_t operand) { return known[node.operands[operand]]; };
  if (node.type.dtype == DType::boolean) return 1;
  if (node.op->kind == OpKind::input) return largest_input;
  if (node.is(OpCode::full)) {
    const double value = std::abs(node.get<Scalar>("value").to_double());
    return value == std::floor(value) ? std::max(value, 1.0) : kNotWhole;
  }
  if (node.is(OpCode::iota)) return element_count(node.type.shape);
  if (node.is(OpCode::add, OpCode::subtract)) return of(0) + of(1);
  if (node.is(OpCode::multiply)) return of(0) * of(1);
  if (node.is(OpCode::fma)) return of(0) * of(1) + of(2);
  if (acts_as(node, OpCode::sum))
    return term_magnitude(node, known) * std::max<std::int64_t>(reduced_length(graph, node), 1);
  if (only_moves_values(node) || node.op->kind == OpKind::indexing ||
      acts_as(node, OpCode::negative, OpCode::abs, OpCode::sign, OpCode::floor, OpCode::ceil,
              OpCode::trunc, OpCode::round, OpCode::maximum, OpCode::minimum, OpCode::clip,
              OpCode::where, OpCode::max, OpCode::min)) {
    double largest = 0;
    for (std::size_t k = 0; k < node.operands.size(); ++k) {
      if (!is_index(node, k)) largest = std::max(largest, of(k));
    }
    return largest;
  }
  return kNotWhole;
}

/// For each float node, the fewest significand bits among it and the casts of it.
std::vector<int> narrowest_significands(const Graph& graph) {
  std::vector<int> bits(graph.nodes.size(), kF64Format.significand_bits);
  for (std::size_t id = graph.nodes.size(); id-- > 0;) {
    const Node& node = graph.nodes[id];
    if (!is_float(node.type.dtype)) continue;
    bits[id] = std::min(bits[id], float_format(node.type.dtype).significand_bits);
    if (only_moves_values(node))
      bits[node.operands[0]] = std::min(bits[node.operands[0]], bits[id]);
  }
  return bits;
}

/// Σ|x| must fit the accumulator. The mask is scattered, so it keeps a few more than its share.
double rounds_for_accumulator(double length, double magnitude, DType dtype) {
  constexpr double kMargin = 1.02;
  const double share = length * magnitude * float_format(compute_type(dtype)).unit_roundoff;
  return share <= 1 ? 1 : std::ceil(share * kMargin);
}

/// Only the sum itself must fit the result, and terms of random sign grow like a square root.
double rounds_for_result(double length, double magnitude, int significand_bits) {
  constexpr double kDeviations = 4;
  const double limit = std::ldexp(1, significand_bits);
  if (length * magnitude <= limit) return 1;
  return std::ceil(length * std::pow(kDeviations * magnitude / limit, 2));
}

/// Masks go to the operands of full size; a broadcast weight keeps all its elements.
void pass_period_to_operands(const Graph& graph, NodeId id, std::vector<double>& periods) {
  const auto size = [&](NodeId node) { return element_count(graph.nodes[node].type.shape); };
  const Node& node = graph.nodes[id];
  std::int64_t largest = 0;
  for (const NodeId operand : node.operands) largest = std::max(largest, size(operand));
  for (std::size_t k = 0; k < node.operands.size(); ++k) {
    const NodeId operand = node.operands[k];
    // Masks on both factors of a matrix product would keep some terms in no round.
    const bool is_masked = node.is(OpCode::matmul)             ? k == 0
                           : node.op->kind == OpKind::indexing ? !is_index(node, k)
                                                               : size(operand) == largest;
    if (is_masked) periods[operand] = std::max(periods[operand], periods[id]);
  }
}

/// Where parts are rounded, one term must still exceed the bound of the sum: that of any order, or
/// of a running mean.
double rounds_for_rounded_parts(const Node& sum, double length, double magnitude) {
  const double room = 0.25 / (magnitude * float_format(compute_type(sum.type.dtype)).unit_roundoff);
  const bool may_run = sum.is(OpCode::mean) && length <= reference::kLongestRunningMean;
  return std::ceil(length / (may_run ? room / (length + 100) : std::sqrt(room)));
}

ExactSumPlan plan_for(const Graph& graph, int largest, bool rounded_parts) {
  constexpr double kLongestPeriod = 1 << 30;
  ExactSumPlan plan{.largest = largest};
  const std::vector<int> significands = narrowest_significands(graph);
  std::vector<double> magnitudes;
  std::vector<double> periods(graph.nodes.size(), 1);
  for (NodeId id = 0; id < graph.nodes.size(); ++id) {
    const Node& node = graph.nodes[id];
    magnitudes.push_back(whole_magnitude(graph, node, magnitudes, largest));
    if (!acts_as(node, OpCode::sum, OpCode::mean) || !is_float(node.type.dtype)) continue;
    const double term = term_magnitude(node, magnitudes);
    // No mask helps if one term alone is too large.
    if (rounds_for_accumulator(1, term, node.type.dtype) > 1) continue;
    const auto length = static_cast<double>(reduced_length(graph, node));
    const double for_result = rounds_for_result(length, term, significands[id]);
    // Hopper's tensor cores add up products of fp8 in 14 bits.
    const bool is_short =
        node.is(OpCode::matmul) && is_fp8(origin(graph, node.operands[0]).type.dtype);
    periods[id] =
        std::max(rounds_for_accumulator(length, is_short ? term * 0x1p10 : term, node.type.dtype),
                 std::min(for_result, kMostRoundsForNarrowResults));
    if (rounded_parts && reference::is_scaled_sum(graph, id)) {
      periods[id] = std::max(periods[id], rounds_for_rounded_parts(node, length, term));
    }
    plan.rounding_hides_elements |= for_result > periods[id];
  }
  for (NodeId id = graph.nodes.size(); id-- > 0;) pass_period_to_operands(graph, id, periods);
  for (const Input& input : graph.inputs) {
    plan.periods.push_back(
        static_cast<std::uint32_t>(std::min(periods[input.node], kLongestPeriod)));
  }
  return plan;
}

}  // namespace

ExactSumPlan plan_exact_sums(const Graph& graph, bool rounded_parts) {
  // More distinct values catch more mix-ups of elements, but are not worth another round.
  for (const int largest : {7, 3}) {
    ExactSumPlan plan = plan_for(graph, largest, rounded_parts);
    if (std::ranges::all_of(plan.periods, [](auto period) { return period == 1; })) return plan;
  }
  return plan_for(graph, 1, rounded_parts);
}

std::vector<bool> find_exact_sums(const Graph& graph) {
  std::vector<double> magnitudes;
  std::vector<bool> exact;
  for (const Node& node : graph.nodes) {
    magnitudes.push_back(whole_magnitude(graph, node, magnitudes, 1));
    exact.push_back(node.is(OpCode::sum, OpCode::mean) &&
                    (!is_float(node.type.dtype) || std::isfinite(magnitudes[node.operands[0]])));
  }
  return exact;
}

}  // namespace kw
