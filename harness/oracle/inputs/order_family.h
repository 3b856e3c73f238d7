#pragma once

#include "harness/oracle/inputs/families.h"

namespace kw {

/// For `top_k`: rows of near ties, rows that ascend or descend, and rows whose largest terms all
/// fall to one lane or one thread. The graph has no composites.
InputFamily order_family(const Graph& graph, const FamilyOptions& options);

}  // namespace kw
