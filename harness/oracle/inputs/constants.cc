#include "harness/oracle/inputs/constants.h"

#include <algorithm>

#include "harness/oracle/inputs/contracts.h"
#include "harness/oracle/inputs/node_queries.h"
#include "ir/dtype.h"
#include "ops/expand.h"

namespace kw {
namespace {

/// Whether the op gives one result whatever its operands hold.
bool ignores_values(const Graph& graph, const Node& node) {
  if (node.op->kind == OpKind::reduction) {
    const std::int64_t length = reduced_length(graph, node);
    return length == 0 || (length == 1 && node.is(OpCode::argmax, OpCode::argmin));
  }
  if (node.is(OpCode::top_k_indices)) return reduced_length(graph, node) == 1;
  if (node.is(OpCode::take_along_axis)) return indexed_length(graph, node) == 0;
  if (node.op->kind != OpKind::elementwise) return false;
  const bool has_nans = is_float(graph.nodes[node.operands.back()].type.dtype);
  if (node.is(OpCode::isnan, OpCode::isinf, OpCode::isfinite)) return !has_nans;
  if (node.operands.size() != 2 || node.operands[0] != node.operands[1]) return false;
  return node.is(OpCode::less, OpCode::greater) ||
         (!has_nans &&
          node.is(OpCode::less_equal, OpCode::greater_equal, OpCode::equal, OpCode::not_equal,
                  OpCode::subtract, OpCode::bitwise_xor, OpCode::remainder));
}

}  // namespace

std::vector<bool> find_constant_outputs(const Graph& graph, const GivenInputs& given) {
  const Graph expanded = expand_composites(graph);
  std::vector<bool> varies(expanded.nodes.size());
  for (std::size_t i = 0; i < expanded.inputs.size(); ++i) {
    if (given.has(i)) continue;
    const Input& input = expanded.inputs[i];
    const AllowedValues allowed(expanded.nodes[input.node].type.dtype, input.contract);
    varies[input.node] = allowed.lowest() != allowed.highest() || !input.contract.also.empty();
  }
  for (NodeId id = 0; id < expanded.nodes.size(); ++id) {
    const Node& node = expanded.nodes[id];
    const bool follows =
        std::ranges::any_of(node.operands, [&](NodeId operand) -> bool { return varies[operand]; });
    varies[id] = element_count(node.type.shape) != 0 && (varies[id] || follows) &&
                 !ignores_values(expanded, node);
  }
  std::vector<bool> constant;
  constant.reserve(expanded.outputs.size());
  for (const Output& output : expanded.outputs) constant.push_back(!varies[output.node]);
  return constant;
}

}  // namespace kw
