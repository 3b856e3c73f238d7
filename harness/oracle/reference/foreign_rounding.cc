#include "harness/oracle/reference/foreign_rounding.h"

#include <algorithm>
#include <cmath>
#include <span>

#include "ir/dtype.h"
#include "ir/op_def.h"

namespace kw::reference {
namespace {

using Names = std::initializer_list<OpCode>;

bool is_one_of(const Node& node, Names ops) { return std::ranges::count(ops, node.op->code) != 0; }

bool reads(const Node& reader, NodeId id) { return std::ranges::count(reader.operands, id) != 0; }

bool is_power_of_two(double value) {
  int exponent = 0;
  return std::abs(std::frexp(value, &exponent)) == 0.5;
}

bool is_among(const Graph& graph, NodeId id, Names kin) {
  const Node& node = graph.nodes[id];
  const auto is_kin = [&](NodeId operand) {
    return is_one_of(graph.nodes[operand], kin) || is_rounded_literal(graph.nodes[operand]);
  };
  return is_one_of(node, kin) && (std::ranges::any_of(node.operands, is_kin) ||
                                  std::ranges::any_of(graph.nodes, [&](const Node& reader) {
                                    return is_one_of(reader, kin) && reads(reader, id);
                                  }));
}

bool is_shared(const Graph& graph, NodeId operand, const Node& reader) {
  return element_count(graph.nodes[origin(graph, operand)].type.shape) <
         element_count(reader.type.shape);
}

/// The operands that the node scales by another. A square is left alone, since to multiply out
/// `(x - m) * (x - m)` is the classic mistake.
std::span<const NodeId> scaled_operands(const Node& node) {
  if (!node.is(OpCode::multiply, OpCode::divide) || node.operands[0] == node.operands[1]) return {};
  return std::span(node.operands).first(node.is(OpCode::divide) ? 1 : 2);
}

const Node* sum_within(const Graph& graph, NodeId id, int factors) {
  if (factors == 0) return nullptr;
  for (const NodeId operand : scaled_operands(graph.nodes[id])) {
    const NodeId scaled = origin(graph, operand);
    if (is_factored_sum(graph, scaled)) return &graph.nodes[scaled];
    if (const Node* sum = sum_within(graph, scaled, factors - 1)) return sum;
  }
  return nullptr;
}

}  // namespace

NodeId origin(const Graph& graph, NodeId id) {
  while (graph.nodes[id].op->kind == OpKind::view || graph.nodes[id].is(OpCode::cast)) {
    id = graph.nodes[id].operands[0];
  }
  return id;
}

bool is_read_by(const Graph& graph, NodeId id, Names ops) {
  return std::ranges::any_of(graph.nodes, [&](const Node& reader) {
    return is_one_of(reader, ops) && std::ranges::any_of(reader.operands, [&](NodeId operand) {
             return origin(graph, operand) == id;
           });
  });
}

bool is_intermediate(const Graph& graph, NodeId id) {
  // A cast of an input is there for its rounding.
  return !graph.nodes[origin(graph, id)].operands.empty() &&
         std::ranges::any_of(graph.nodes, [&](const Node& reader) { return reads(reader, id); });
}

std::optional<DType> stored_type(const Graph& graph, NodeId id) {
  std::vector<bool> reached(graph.nodes.size());
  reached[id] = true;
  for (NodeId next = id + 1; next < graph.nodes.size(); ++next) {
    const Node& node = graph.nodes[next];
    if (std::ranges::none_of(node.operands, [&](NodeId from) -> bool { return reached[from]; }) ||
        node.type.shape != graph.nodes[id].type.shape) {
      continue;
    }
    if (node.type.dtype == DType::f16 || node.type.dtype == DType::bf16) return node.type.dtype;
    reached[next] = is_one_of(node, {OpCode::multiply, OpCode::divide, OpCode::add});
  }
  return std::nullopt;
}

bool is_rounded_literal(const Node& node) {
  if (!node.is(OpCode::full) || !is_float(node.type.dtype)) return false;
  const double value = node.get<Scalar>("value").to_double();
  return std::isfinite(value) && std::fmod(value, 1.0 / 16) != 0 && !is_power_of_two(value);
}

bool may_regroup(const Graph& graph, NodeId id) {
  // A softmax needs its terms and their maximum to agree to the last bit.
  const auto is_maximum = [&](NodeId operand) {
    return graph.nodes[origin(graph, operand)].is(OpCode::max);
  };
  if (is_read_by(graph, id, {OpCode::max})) return false;
  return is_among(graph, id, {OpCode::multiply, OpCode::divide}) ||
         (is_among(graph, id, {OpCode::add, OpCode::subtract}) &&
          std::ranges::none_of(graph.nodes[id].operands, is_maximum));
}

bool has_shared_divisor(const Graph& graph, NodeId id) {
  const Node& node = graph.nodes[id];
  const Node& divisor = graph.nodes[origin(graph, node.operands[1])];
  if (divisor.is(OpCode::full)) return !is_power_of_two(divisor.get<Scalar>("value").to_double());
  return is_shared(graph, node.operands[1], node);
}

bool is_factored_sum(const Graph& graph, NodeId id) {
  const Node& node = graph.nodes[id];
  const auto is_maximum = [&](NodeId operand) {
    return graph.nodes[origin(graph, operand)].is(OpCode::max);
  };
  if (!node.is(OpCode::add, OpCode::subtract) || !is_float(node.type.dtype) ||
      std::ranges::any_of(node.operands, is_maximum)) {
    return false;
  }
  for (NodeId reader = id + 1; reader < graph.nodes.size(); ++reader) {
    // The terms of a sum stay exact, since a lost one shows only then.
    if (std::ranges::any_of(scaled_operands(graph.nodes[reader]),
                            [&](NodeId operand) { return origin(graph, operand) == id; }) &&
        !is_read_by(graph, reader, {OpCode::sum, OpCode::mean, OpCode::max})) {
      return true;
    }
  }
  return false;
}

const Node* sum_under_factors(const Graph& graph, NodeId id) {
  constexpr int kMostFactors = 4;
  return sum_within(graph, origin(graph, id), kMostFactors);
}

bool has_shared_operand(const Graph& graph, const Node& node) {
  return std::ranges::any_of(node.operands, [&](NodeId operand) {
    return is_shared(graph, operand, node) && !graph.nodes[origin(graph, operand)].is(OpCode::full);
  });
}

bool is_scaled_sum(const Graph& graph, NodeId id) {
  const Node& node = graph.nodes[id];
  if (!is_float(node.type.dtype) || !node.is(OpCode::sum, OpCode::mean)) return false;
  return node.is(OpCode::mean) || is_read_by(graph, id, {OpCode::multiply}) ||
         std::ranges::any_of(graph.nodes, [&](const Node& reader) {
           return reader.is(OpCode::divide) && origin(graph, reader.operands[0]) == id;
         });
}

const Node* squared_deviation(const Graph& graph, NodeId id) {
  const Node& square = graph.nodes[origin(graph, id)];
  const bool twins = square.is(OpCode::multiply) && square.operands[0] == square.operands[1];
  if (!twins && !square.is(OpCode::pow)) return nullptr;
  const Node& deviation = graph.nodes[origin(graph, square.operands[0])];
  if (!deviation.is(OpCode::subtract)) return nullptr;
  NodeId centre = origin(graph, deviation.operands[1]);
  if (graph.nodes[centre].is(OpCode::multiply, OpCode::divide)) {
    centre = origin(graph, graph.nodes[centre].operands[0]);
  }
  return graph.nodes[centre].is(OpCode::mean, OpCode::sum) ? &deviation : nullptr;
}

}  // namespace kw::reference
