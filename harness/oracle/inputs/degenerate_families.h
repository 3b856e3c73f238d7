#pragma once

#include <vector>

#include "harness/oracle/inputs/families.h"

namespace kw {

/// Inputs that random ones never resemble and real ones often do: zeros, equal tensors, tiny and
/// huge norms. The graph has no composites.
std::vector<InputFamily> degenerate_families(const Graph& graph, const FamilyOptions& options);

}  // namespace kw
