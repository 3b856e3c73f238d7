#include "harness/oracle/reference/positions.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <vector>

#include "harness/oracle/reference/ranking.h"
#include "ir/dtype.h"
#include "support/arithmetic.h"

namespace kw::reference {
namespace {

/// An output that holds the positions of a reduction, in their order, each plus `offset`.
struct PositionSource {
  NodeId reduction = 0;
  std::int64_t offset = 0;
};

std::optional<PositionSource> position_source(const Graph& graph, NodeId id) {
  const Node& node = graph.nodes[id];
  if (node.is(OpCode::argmax, OpCode::argmin, OpCode::top_k_indices)) return PositionSource{id};
  const bool shifts = node.is(OpCode::add, OpCode::subtract) && is_integer(node.type.dtype) &&
                      graph.nodes[node.operands[1]].is(OpCode::full);
  if (!shifts && !node.is(OpCode::reshape, OpCode::cast)) return std::nullopt;
  std::optional<PositionSource> source = position_source(graph, node.operands[0]);
  if (!source) return std::nullopt;
  const Node& reduction = graph.nodes[source->reduction];
  const std::int64_t rows = element_count(reduction.type.shape);
  if (rows == 0 || rows != element_count(node.type.shape)) return std::nullopt;
  if (shifts) {
    const double step = graph.nodes[node.operands[1]].get<Scalar>("value").to_double();
    if (std::abs(step) > 0x1p40) return std::nullopt;
    source->offset += static_cast<std::int64_t>(node.is(OpCode::add) ? step : -step);
  }
  // The node's type must keep each position apart.
  const Shape& terms = graph.nodes[reduction.operands[0]].type.shape;
  const std::int64_t last =
      source->offset +
      (reduction.is(OpCode::top_k_indices) ? terms.back() : element_count(terms) / rows) - 1;
  for (const std::int64_t value : {source->offset, std::max(last - 1, source->offset), last}) {
    if (Scalar::from_int(node.type.dtype, value).to_double() != static_cast<double>(value))
      return std::nullopt;
  }
  return source;
}

template <class T>
bool can_match(const Interval<T>& term, const Interval<T>& best, bool largest) {
  if (std::isnan(term.high) || best.is_anything()) return true;
  return largest ? term.high >= best.low : term.low <= best.high;
}

std::vector<std::uint8_t> wrong_extremes(const Graph& graph, const Evaluator& evaluator,
                                         const Node& reduction, const std::int64_t* wanted,
                                         const std::vector<std::int64_t>& got,
                                         ElementSet& undecided) {
  const TensorType& operand = graph.nodes[reduction.operands[0]].type;
  const TileProgram terms =
      evaluator.program(reduction.operands[0], reduction.get<IntList>("axis"));
  std::vector<std::uint8_t> is_wrong(got.size());
  visit_lane(lane_of(operand.dtype), [&]<class T>(T) {
    terms.run(std::ssize(got), [&](std::int64_t row, const TileProgram::Evaluate& evaluate) {
      const std::int64_t position = got[row];
      if (position == wanted[row]) return;
      // A tolerance may have let it leave the row.
      is_wrong[row] = position < 0 || position >= element_count(operand.shape) / std::ssize(got);
      if (is_wrong[row] != 0) return;
      const Interval<T> best = evaluate({row, 1, wanted[row], 1}).as<T>()[0];
      const Interval<T> term = evaluate({row, 1, position, 1}).as<T>()[0];
      is_wrong[row] = !can_match(term, best, reduction.is(OpCode::argmax));
    });
  });
  // Ties widen the range, but leave no doubt.
  if (terms.exact()) undecided = {};
  return is_wrong;
}

std::vector<std::uint8_t> wrong_ranks(const Evaluator& evaluator, const Node& top,
                                      const std::vector<std::int64_t>& got, ElementSet& undecided) {
  const std::vector<RankVerdict> verdicts =
      judge_top_indices(evaluator.operand(top.operands[0]), evaluator.allows_any_ties(), got);
  std::vector<std::uint8_t> is_wrong(got.size());
  std::vector<std::uint64_t> doubts(ceil_div(std::ssize(got), 64));
  for (std::size_t i = 0; i < got.size(); ++i) {
    is_wrong[i] = verdicts[i] == RankVerdict::wrong;
    if (verdicts[i] == RankVerdict::undecided) doubts[i / 64] |= std::uint64_t{1} << i % 64;
  }
  undecided.intersect(ElementSet(std::move(doubts)));
  return is_wrong;
}

}  // namespace

void check_positions(const Graph& graph, const Evaluator& evaluator, NodeId output,
                     const HostTensor& got, OutputComparison& comparison) {
  const std::optional<PositionSource> source = position_source(graph, output);
  if (!source || got.size() == 0 || comparison.mismatches != 0) return;
  const Node& reduction = graph.nodes[source->reduction];

  const View& ranges = evaluator.reduced(source->reduction);
  if (ranges.low == nullptr) return;

  const auto* const wanted = reinterpret_cast<const std::int64_t*>(ranges.value);
  std::vector<std::int64_t> positions(got.size());
  for (std::int64_t i = 0; i < got.size(); ++i)
    positions[i] = static_cast<std::int64_t>(got.get(i).to_double()) - source->offset;
  const std::vector<std::uint8_t> is_wrong =
      reduction.is(OpCode::top_k_indices)
          ? wrong_ranks(evaluator, reduction, positions, comparison.undecided)
          : wrong_extremes(graph, evaluator, reduction, wanted, positions, comparison.undecided);
  for (std::int64_t row = 0; row < got.size(); ++row) {
    if (is_wrong[row] == 0) continue;
    comparison.worst_ratio = Limits<double>::infinity();
    if (comparison.mismatches++ >= std::int64_t{OutputComparison::kListedMismatches}) continue;
    comparison.first_mismatches.push_back(
        {unflatten(row, got.shape()), got.get(row),
         Scalar::from_int(got.dtype(), wanted[row] + source->offset)});
  }
}

}  // namespace kw::reference
