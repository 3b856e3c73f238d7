#pragma once

#include <vector>

#include "harness/oracle/inputs/families.h"

namespace kw {

/// The families that aim at particular bugs, for a graph that has no composite ops.
std::vector<InputFamily> probing_families(const Graph& graph, const FamilyOptions& options);

}  // namespace kw
