#include "harness/oracle/inputs/decisions.h"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <utility>

#include "harness/oracle/inputs/node_queries.h"
#include "harness/oracle/inputs/steering.h"
#include "harness/oracle/reference/evaluator.h"
#include "ir/dtype.h"
#include "ops/expand.h"
#include "ops/registry.h"

namespace kw {
namespace {

/// The node as an expression, cut off at named values and after `depth` ops.
std::string spell(const Graph& graph, NodeId id, int depth, bool is_operand = false) {
  const Node& node =
      is_operand && graph.nodes[id].name.empty() ? origin(graph, id) : graph.nodes[id];
  if (is_operand && !node.name.empty()) return node.name;
  if (node.is(OpCode::full)) return to_string(node.get<Scalar>("value"));
  if (depth == 0 || node.operands.empty()) return fmt::format("{}(...)", node.op->name);
  const bool is_infix = !node.op->symbol.empty() && node.operands.size() == 2;
  std::string operands;
  for (const NodeId operand : node.operands) {
    if (!operands.empty()) operands += is_infix ? fmt::format(" {} ", node.op->symbol) : ", ";
    operands += spell(graph, operand, depth - 1, true);
  }
  if (!is_infix) return fmt::format("{}({})", node.op->name, operands);
  return is_operand ? "(" + operands + ")" : operands;
}

bool is_true_somewhere(const reference::TileProgram& test, std::int64_t elements) {
  using namespace reference;
  std::atomic<bool> found = false;
  test.run(ceil_div(elements, kTileElements),
           [&](std::int64_t tile, const TileProgram::Evaluate& evaluate) {
             if (found) return;
             const Window window = flat_window(tile, elements);
             const std::span truths(evaluate(window).as<std::int64_t>().value, window.size());
             if (std::ranges::find(truths, 1) != truths.end()) found = true;
           });
  return found;
}

}  // namespace

std::vector<Decision> find_decisions(const Graph& graph) {
  const std::vector<double> freedom = degrees_of_freedom(graph);
  std::vector<Decision> decisions;
  for (NodeId id = 0; id < graph.nodes.size(); ++id) {
    const Node& node = graph.nodes[id];
    if (node.op->kind != OpKind::elementwise || freedom[id] == 0) continue;
    const NodeId first = node.operands[0];
    const DType dtype = graph.nodes[first].type.dtype;
    if (compares(node)) {
      for (std::size_t other = 1; other < node.operands.size(); ++other) {
        const NodeId second = node.operands[other];
        if (second == first || freedom[first] + freedom[second] == 0) continue;
        decisions.push_back({Decision::Kind::order, id, other});
      }
    } else if (node.is(OpCode::where)) {
      if (freedom[first] != 0 && !compares(origin(graph, first)))
        decisions.push_back({Decision::Kind::truth, id});
    } else if (node.is(OpCode::floor_divide, OpCode::remainder, OpCode::bitwise_right_shift)) {
      if (freedom[first] != 0) decisions.push_back({Decision::Kind::rounding, id});
    } else if (is_float(dtype) &&
               (node.is(OpCode::round, OpCode::floor, OpCode::ceil, OpCode::trunc) ||
                (node.is(OpCode::cast) && is_integer(node.type.dtype)))) {
      decisions.push_back({Decision::Kind::rounding, id});
    }
  }
  return decisions;
}

DecisionCoverage::DecisionCoverage(const Graph& graph) : graph_(expand_composites(graph)) {
  std::vector<Decision> decisions = find_decisions(graph_);
  ignored_ = decisions.size() - std::min(decisions.size(), kMostDecisions);
  decisions.resize(decisions.size() - ignored_);
  for (const auto& [kind, id, other] : decisions) {
    const Node node = graph_.nodes[id];
    const NodeId a = node.operands[0];
    const NodeId b = node.operands[other];
    const std::string text = spell(graph_, id, 2);
    if (kind == Decision::Kind::truth) {
      expect(id, "bitwise_and", a, a, fmt::format("'{}' with a true condition", text));
      expect(id, "bitwise_invert", a, a, fmt::format("'{}' with a false condition", text));
    } else if (kind == Decision::Kind::order && node.type.dtype == DType::boolean &&
               !node.is(OpCode::maximum, OpCode::minimum)) {
      const bool is_equality = node.is(OpCode::equal, OpCode::not_equal);
      const bool from_below = node.is(OpCode::less, OpCode::less_equal);
      const bool holds_at_equality =
          node.is(OpCode::equal, OpCode::less_equal, OpCode::greater_equal);
      expect(id, "equal", a, b, fmt::format("'{}' at equality", text));
      expect(id,
             is_equality                       ? "not_equal"
             : from_below != holds_at_equality ? "less"
                                               : "greater",
             a, b, fmt::format("'{}' being {}", text, !holds_at_equality));
    } else if (kind == Decision::Kind::order) {
      const std::string first = spell(graph_, a, 0, true);
      const std::string second = spell(graph_, b, 0, true);
      expect(id, "less", a, b, fmt::format("'{}' with {} below {}", text, first, second));
      expect(id, "greater", a, b, fmt::format("'{}' with {} above {}", text, first, second));
    }
  }
}

void DecisionCoverage::expect(NodeId decision, std::string_view op, NodeId a, NodeId b,
                              std::string description) {
  Node test{.op = builtin_ops().find(op),
            .operands = {a, b},
            .type = {DType::boolean, graph_.nodes[decision].type.shape}};
  test.operands.resize(test.op->operand_count);
  unseen_.push_back({static_cast<NodeId>(graph_.nodes.size()), std::move(description)});
  graph_.nodes.push_back(std::move(test));
}

void DecisionCoverage::observe(std::span<const HostTensor> inputs) {
  if (unseen_.empty()) return;
  const reference::Evaluator evaluator(graph_, inputs, nullptr);
  std::erase_if(unseen_, [&](const Outcome& outcome) {
    return is_true_somewhere(evaluator.program(outcome.test),
                             element_count(graph_.nodes[outcome.test].type.shape));
  });
}

std::vector<std::string> DecisionCoverage::gaps() const {
  constexpr std::size_t kMostListed = 8;
  std::vector<std::string> gaps;
  for (const Outcome& outcome : std::span(unseen_).first(std::min(unseen_.size(), kMostListed))) {
    gaps.push_back(outcome.description + ", which no input reached");
  }
  if (unseen_.size() > kMostListed) {
    gaps.push_back(fmt::format("{} more such outcomes", unseen_.size() - kMostListed));
  }
  if (ignored_ > 0)
    gaps.push_back(fmt::format("the boundaries of the last {} decisions", ignored_));
  return gaps;
}

}  // namespace kw
