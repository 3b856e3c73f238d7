// A forward pass finds the span of each value that does not depend on the size of the inputs, such
// as an `iota` or an `argmax`. A backward pass carries those spans from the comparisons to the
// inputs, undoing the arithmetic on the way.
#include "harness/oracle/inputs/compared_values.h"

#include <algorithm>
#include <cmath>
#include <optional>

#include "harness/oracle/inputs/node_queries.h"
#include "ir/dtype.h"

namespace kw {
namespace {

using KnownSpans = std::vector<std::optional<IntegerSpan>>;

template <class Function>
IntegerSpan over_corners(IntegerSpan a, IntegerSpan b, Function function) {
  const auto [low, high] = std::minmax({function(a.low, b.low), function(a.low, b.high),
                                        function(a.high, b.low), function(a.high, b.high)});
  return {std::floor(low), std::floor(high)};
}

std::optional<IntegerSpan> known_span(const Graph& graph, const Node& node,
                                      const KnownSpans& known) {
  if (node.is(OpCode::full)) {
    const AnyValue value = std::floor(value_of(node.get<Scalar>("value")));
    return std::isfinite(value) ? std::optional(IntegerSpan{value, value}) : std::nullopt;
  }
  if (node.is(OpCode::iota))
    return IntegerSpan{0, AnyValue(node.type.shape[node.get<std::int64_t>("axis")] - 1)};
  if (acts_as(node, OpCode::argmax, OpCode::argmin))
    return IntegerSpan{0, AnyValue(reduced_length(graph, node) - 1)};
  if (node.operands.empty() || !known[node.operands[0]]) return std::nullopt;
  const IntegerSpan a = *known[node.operands[0]];
  if (only_moves_values(node)) return a;
  if (node.is(OpCode::negative)) return IntegerSpan{-a.high, -a.low};
  if (node.operands.size() != 2 || !known[node.operands[1]]) return std::nullopt;
  const IntegerSpan b = *known[node.operands[1]];
  if (node.is(OpCode::add)) return over_corners(a, b, std::plus());
  if (node.is(OpCode::subtract)) return over_corners(a, b, std::minus());
  if (node.is(OpCode::multiply)) return over_corners(a, b, std::multiplies());
  if (node.is(OpCode::floor_divide) && b.low > 0) return over_corners(a, b, std::divides());
  if (node.is(OpCode::remainder) && b.low > 0) return IntegerSpan{0, b.high - 1};
  return std::nullopt;
}

/// The values of an operand that bring the node's result into `span`.
std::optional<IntegerSpan> span_before(const Node& node, std::size_t operand, IntegerSpan span,
                                       const KnownSpans& known) {
  if (node.is(OpCode::where)) return operand == 0 ? std::nullopt : std::optional(span);
  if (node.is(OpCode::negative)) return IntegerSpan{-span.high, -span.low};
  if (passes_on(node, operand) ||
      node.is(OpCode::maximum, OpCode::minimum, OpCode::clip, OpCode::abs, OpCode::max, OpCode::min,
              OpCode::bitwise_and)) {
    return span;
  }
  if (node.operands.size() != 2) return std::nullopt;
  const std::optional<IntegerSpan>& other = known[node.operands[1 - operand]];
  // Another input in a sum may be zero.
  const IntegerSpan term = other.value_or(IntegerSpan{});
  if (node.is(OpCode::add)) return over_corners(span, term, std::minus());
  if (node.is(OpCode::subtract)) {
    return operand == 0 ? over_corners(span, term, std::plus())
                        : over_corners(term, span, std::minus());
  }
  if (!other || other->low <= 0) return std::nullopt;
  if (node.is(OpCode::multiply)) return over_corners(span, *other, std::divides());
  if (operand != 0) return std::nullopt;
  if (node.is(OpCode::floor_divide))
    return IntegerSpan{span.low * other->high, (span.high + 1) * other->high - 1};
  // A ring buffer's position goes round more than once.
  if (node.is(OpCode::remainder)) return IntegerSpan{0, 2 * other->high};
  return std::nullopt;
}

/// `i < length` changes up to a length of one past the last `i`.
bool counts_up_to(const Node& comparison, std::size_t operand) {
  return operand == 1 ? comparison.is(OpCode::less, OpCode::greater_equal)
                      : comparison.is(OpCode::greater, OpCode::less_equal);
}

void add_span(std::vector<IntegerSpan>& spans, IntegerSpan span) {
  constexpr std::size_t kMostSpans = 32;
  if (span.size() >= 1 && spans.size() < kMostSpans && std::ranges::count(spans, span) == 0)
    spans.push_back(span);
}

}  // namespace

std::vector<std::vector<IntegerSpan>> compared_values(const Graph& graph) {
  KnownSpans known;
  for (const Node& node : graph.nodes) known.push_back(known_span(graph, node, known));
  std::vector<std::vector<IntegerSpan>> wanted(graph.nodes.size());
  for (std::size_t id = graph.nodes.size(); id-- > 0;) {
    const Node& node = graph.nodes[id];
    for (std::size_t k = 0; k < node.operands.size(); ++k) {
      std::vector<IntegerSpan>& spans = wanted[node.operands[k]];
      for (const IntegerSpan& span : wanted[id]) {
        if (const auto before = span_before(node, k, span, known)) add_span(spans, *before);
      }
      if (is_index(node, k)) add_span(spans, {0, AnyValue(indexed_length(graph, node) - 1)});
      for (std::size_t j = 0; compares(node) && j < node.operands.size(); ++j) {
        std::optional<IntegerSpan> met = known[node.operands[j]];
        if (j == k || !met) continue;
        if (met->size() > 1 && counts_up_to(node, k)) ++met->high;
        add_span(spans, *met);
      }
    }
  }
  std::vector<std::vector<IntegerSpan>> of_inputs;
  for (const Input& input : graph.inputs) {
    const DType dtype = graph.nodes[input.node].type.dtype;
    std::vector<IntegerSpan>& spans = of_inputs.emplace_back();
    if (!is_integer(dtype)) continue;
    for (const auto& [low, high] : wanted[input.node]) {
      add_span(spans, {std::max<AnyValue>(low, smallest_integer(dtype)),
                       std::min<AnyValue>(high, largest_integer(dtype))});
    }
  }
  return of_inputs;
}

}  // namespace kw
