#include "harness/oracle/inputs/domains.h"

#include <algorithm>

#include "harness/oracle/inputs/node_queries.h"

namespace kw {
namespace {

bool needs_positive(const Node& node, std::size_t operand) {
  if (node.is(OpCode::sqrt, OpCode::rsqrt, OpCode::log, OpCode::log2, OpCode::log1p, OpCode::pow))
    return operand == 0;
  return node.is(OpCode::divide) && operand == 1;
}

/// Whether a positive result calls for a positive operand.
bool passes_sign(const Node& node, std::size_t operand) {
  if (node.is(OpCode::multiply)) return node.operands[0] != node.operands[1];
  if (node.is(OpCode::where)) return operand != 0;
  if (is_index(node, operand)) return false;
  return passes_on(node, operand) ||
         acts_as(node, OpCode::add, OpCode::divide, OpCode::fma, OpCode::maximum, OpCode::minimum,
                 OpCode::clip, OpCode::tanh, OpCode::erf, OpCode::expm1, OpCode::sum, OpCode::mean,
                 OpCode::prod, OpCode::max, OpCode::min);
}

void raise(std::int64_t& value, std::int64_t least) { value = std::max(value, least); }

void ask_of_operand(const Graph& graph, const Node& node, const InputDomain& result,
                    std::size_t index, InputDomain& operand) {
  operand.positive |= needs_positive(node, index) || (result.positive && passes_sign(node, index));
  operand.shift_count |=
      node.is(OpCode::bitwise_left_shift, OpCode::bitwise_right_shift) && index == 1;
  if (passes_on(node, index) || node.is(OpCode::multiply)) {
    raise(operand.product_length, result.product_length);
  }
  const std::int64_t indexed = is_index(node, index)    ? indexed_length(graph, node)
                               : passes_on(node, index) ? result.indexed_length
                                                        : 0;
  if (indexed != 0 && (operand.indexed_length == 0 || indexed < operand.indexed_length))
    operand.indexed_length = indexed;
  if (passes_on(node, index)) {
    operand.shift_count |= result.shift_count;
    raise(operand.any_length, result.any_length);
    raise(operand.all_length, result.all_length);
  }
  if (acts_as(node, OpCode::prod)) raise(operand.product_length, reduced_length(graph, node));
  if (node.is(OpCode::any)) raise(operand.any_length, reduced_length(graph, node));
  if (node.is(OpCode::all)) raise(operand.all_length, reduced_length(graph, node));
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
