#pragma once

#include <utility>

#include "codegen/fusion/access.h"
#include "ir/graph.h"

// How a node's coordinates lead to the row-major index of an operand.
namespace kw {

/// For a view, or an elementwise op with its broadcasting. One stride per extent of the node.
Access operand_layout(const Node& node, const Extents& operand);

struct AxisSubset {
  Extents shape;
  Access layout;
};

/// The axes of its operand that a reduction keeps, and those that it reduces.
std::pair<AxisSubset, AxisSubset> split_operand(const Node& reduction, const Extents& operand);

}  // namespace kw
