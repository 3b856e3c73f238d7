#pragma once

#include <span>
#include <string_view>

#include "ir/graph.h"

// The rules of rules.h, for all values of the sizes at once. Mistakes throw InputError.
namespace kw {

/// An attribute that depends on sizes, at their `value`s. `others` give a literal its dtype.
Attribute attribute_at_hint(const OpDef& op, std::string_view name, const Extents& formula,
                            const Attributes& others);

/// NumPy's rule. A size is not taken for 1, whatever its value.
Extents broadcast_extents(const OpDef& op, std::span<const Extents> operands);

/// For a node whose plain type is known.
Extents infer_extents(const Node& node, std::span<const Extents> operands);

}  // namespace kw
