#include "codegen/fusion/views.h"

#include <algorithm>

#include "ops/registry.h"

namespace kw {

Access operand_layout(const Node& node, const Extents& operand) {
  const OpDef& view = node.op->kind == OpKind::view ? *node.op : builtin_op(OpCode::broadcast_to);
  auto [strides, offset] = view.layout(node, operand);
  return {std::move(strides), offset};
}

std::pair<AxisSubset, AxisSubset> split_operand(const Node& reduction, const Extents& operand) {
  const auto& axes = reduction.get<IntList>("axis");
  const Extents strides = row_major_strides(operand);
  AxisSubset kept;
  AxisSubset reduced;
  for (std::size_t i = 0; i < operand.size(); ++i) {
    AxisSubset& subset = std::ranges::count(axes, i) != 0 ? reduced : kept;
    subset.shape.push_back(operand[i]);
    subset.layout.strides.push_back(strides[i]);
  }
  return {kept, reduced};
}

}  // namespace kw
