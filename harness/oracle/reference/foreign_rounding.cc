#include "harness/oracle/reference/foreign_rounding.h"

#include <algorithm>
#include <cmath>

#include "ir/dtype.h"
#include "ir/op_def.h"

namespace kw::reference {
namespace {

using Names = std::initializer_list<std::string_view>;

bool is_one_of(const Node& node, Names ops) { return std::ranges::count(ops, node.op->name) != 0; }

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

}  // namespace

NodeId origin(const Graph& graph, NodeId id) {
  while (graph.nodes[id].op->kind == OpKind::view || graph.nodes[id].op->name == "cast") {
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
    reached[next] = is_one_of(node, {"multiply", "divide", "add"});
  }
  return std::nullopt;
}

bool is_rounded_literal(const Node& node) {
  if (node.op->name != "full" || !is_float(node.type.dtype)) return false;
  const double value = node.get<Scalar>("value").to_double();
  return std::isfinite(value) && std::fmod(value, 1.0 / 16) != 0 && !is_power_of_two(value);
}

bool may_regroup(const Graph& graph, NodeId id) {
  // A softmax needs its terms and their maximum to agree to the last bit.
  const auto is_maximum = [&](NodeId operand) {
    return graph.nodes[origin(graph, operand)].op->name == "max";
  };
  if (is_read_by(graph, id, {"max"})) return false;
  return is_among(graph, id, {"multiply", "divide"}) ||
         (is_among(graph, id, {"add", "subtract"}) &&
          std::ranges::none_of(graph.nodes[id].operands, is_maximum));
}

bool has_shared_divisor(const Graph& graph, NodeId id) {
  const Node& node = graph.nodes[id];
  const Node& divisor = graph.nodes[origin(graph, node.operands[1])];
  if (divisor.op->name == "full") return !is_power_of_two(divisor.get<Scalar>("value").to_double());
  return element_count(divisor.type.shape) < element_count(node.type.shape);
}

}  // namespace kw::reference
