#pragma once

#include <vector>

#include "harness/oracle/inputs/families.h"

namespace kw {

/// Inputs on which long float sums have bounds of a few ulps, in any order. The graph has no
/// composites.
std::vector<InputFamily> tight_families(const Graph& graph, const FamilyOptions& options);

}  // namespace kw
