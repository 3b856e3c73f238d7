#include "harness/oracle/inputs/domains.h"

#include <algorithm>

#include "harness/oracle/inputs/node_queries.h"

namespace kw {
namespace {

bool needs_positive(const Node& node, std::size_t operand) {
  if (is_op(node, {"sqrt", "rsqrt", "log", "log2", "log1p", "pow"})) return operand == 0;
  return is_op(node, {"/"}) && operand == 1;
}

/// Whether a positive result calls for a positive operand.
bool passes_sign(const Node& node, std::size_t operand) {
  if (is_op(node, {"*"})) return node.operands[0] != node.operands[1];
  if (is_op(node, {"where"})) return operand != 0;
  return only_moves_values(node) ||
         is_op(node, {"+", "/", "fma", "maximum", "minimum", "clip", "tanh", "erf", "expm1", "sum",
                      "mean", "prod", "max", "min"});
}

void raise(std::int64_t& value, std::int64_t least) { value = std::max(value, least); }

void ask_of_operand(const Graph& graph, const Node& node, const InputDomain& result,
                    std::size_t index, InputDomain& operand) {
  operand.positive |= needs_positive(node, index) || (result.positive && passes_sign(node, index));
  operand.shift_count |= is_op(node, {"<<", ">>"}) && index == 1;
  if (only_moves_values(node) || is_op(node, {"*"})) {
    raise(operand.product_length, result.product_length);
  }
  if (only_moves_values(node)) {
    operand.shift_count |= result.shift_count;
    raise(operand.any_length, result.any_length);
    raise(operand.all_length, result.all_length);
  }
  if (is_op(node, {"prod"})) raise(operand.product_length, reduced_length(graph, node));
  if (is_op(node, {"any"})) raise(operand.any_length, reduced_length(graph, node));
  if (is_op(node, {"all"})) raise(operand.all_length, reduced_length(graph, node));
}

}  // namespace

std::vector<InputDomain> input_domains(const Graph& graph) {
  std::vector<InputDomain> domains(graph.nodes.size());
  for (std::size_t id = graph.nodes.size(); id-- > 0;) {
    const Node& node = graph.nodes[id];
    for (std::size_t i = 0; i < node.operands.size(); ++i) {
      ask_of_operand(graph, node, domains[id], i, domains[node.operands[i]]);
    }
  }
  std::vector<InputDomain> of_inputs;
  of_inputs.reserve(graph.inputs.size());
  for (const Input& input : graph.inputs) of_inputs.push_back(domains[input.node]);
  return of_inputs;
}

}  // namespace kw
