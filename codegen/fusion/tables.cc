#include "codegen/fusion/tables.h"

#include <algorithm>

namespace kw {

std::vector<NodeId> find_tables(const CutGraph& source) {
  // A thread computes a smaller one about once, and fewer uses do not pay for a launch.
  constexpr std::int64_t kLeastElements = 1024;
  constexpr std::int64_t kLeastUses = 1 << 22;
  constexpr std::int64_t kLeastRepeats = 8;
  std::vector<NodeId> tables;
  // The most elements of anything that is computed from a node in its launch.
  std::vector<std::int64_t> uses(source.graph.nodes.size());
  for (NodeId id = uses.size(); id-- > 0;) {
    const Node& node = source.graph.nodes[id];
    const std::int64_t elements = product_of(node.extents()).hint();
    const bool is_table = node.is(OpCode::sin, OpCode::cos, OpCode::pow) &&
                          source.rounds[id] == 0 && elements >= kLeastElements &&
                          uses[id] >= kLeastUses && uses[id] / kLeastRepeats >= elements;
    if (is_table) tables.push_back(id);
    for (const NodeId operand : node.operands)
      uses[operand] = std::max({uses[operand], elements, is_table ? 0 : uses[id]});
  }
  return tables;
}

}  // namespace kw
