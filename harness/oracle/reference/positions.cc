#include "harness/oracle/reference/positions.h"

#include <algorithm>
#include <vector>

#include "ir/dtype.h"

namespace kw::reference {
namespace {

/// The reduction whose positions the node holds, in their order.
std::optional<NodeId> position_source(const Graph& graph, NodeId id) {
  while (graph.nodes[id].is(OpCode::reshape, OpCode::cast)) id = graph.nodes[id].operands[0];
  return graph.nodes[id].is(OpCode::argmax, OpCode::argmin) ? std::optional(id) : std::nullopt;
}

/// Whether every cast on the way from `source` to `id` keeps each of `count` positions.
bool keeps_positions(const Graph& graph, NodeId id, NodeId source, std::int64_t count) {
  for (; id != source; id = graph.nodes[id].operands[0]) {
    if (Scalar::from_int(graph.nodes[id].type.dtype, count).to_double() != count ||
        Scalar::from_int(graph.nodes[id].type.dtype, count - 1).to_double() != count - 1) {
      return false;
    }
  }
  return true;
}

template <class T>
bool can_match(const Interval<T>& term, const Interval<T>& best, bool largest) {
  if (std::isnan(term.high) || best.is_anything()) return true;
  return largest ? term.high >= best.low : term.low <= best.high;
}

}  // namespace

void check_positions(const Graph& graph, const Evaluator& evaluator, NodeId output,
                     const HostTensor& got, OutputComparison& comparison) {
  const std::optional<NodeId> source = position_source(graph, output);
  if (!source || got.size() == 0 || comparison.mismatches != 0) return;
  const Node& reduction = graph.nodes[*source];
  const TensorType& operand = graph.nodes[reduction.operands[0]].type;
  if (!keeps_positions(graph, output, *source, element_count(operand.shape) / got.size())) return;
  const View& ranges = evaluator.reduced(*source);
  if (ranges.low == nullptr) return;

  const auto* const wanted = reinterpret_cast<const std::int64_t*>(ranges.value);
  const TileProgram terms =
      evaluator.program(reduction.operands[0], reduction.get<IntList>("axis"));
  std::vector<std::uint8_t> is_wrong(got.size());
  visit_lane(lane_of(operand.dtype), [&]<class T>(T) {
    terms.run(got.size(), [&](std::int64_t row, const TileProgram::Evaluate& evaluate) {
      const auto position = static_cast<std::int64_t>(got.get(row).to_double());
      if (position == wanted[row]) return;
      const Interval<T> best = evaluate({row, 1, wanted[row], 1}).as<T>()[0];
      const Interval<T> term = evaluate({row, 1, position, 1}).as<T>()[0];
      is_wrong[row] = !can_match(term, best, reduction.is(OpCode::argmax));
    });
  });
  // Ties widen the range, but leave no doubt.
  if (terms.exact()) comparison.undecided = {};
  for (std::int64_t row = 0; row < got.size(); ++row) {
    if (is_wrong[row] == 0) continue;
    comparison.worst_ratio = Limits<double>::infinity();
    if (comparison.mismatches++ >= std::int64_t{OutputComparison::kListedMismatches}) continue;
    comparison.first_mismatches.push_back(
        {unflatten(row, got.shape()), got.get(row), Scalar::from_int(got.dtype(), wanted[row])});
  }
}

}  // namespace kw::reference
