#pragma once

#include "harness/oracle/inputs/families.h"

namespace kw {

/// Rows that are each made of two random levels, of any magnitude that the graph can compute with,
/// in a random arrangement. It looks for the bugs that no other family has thought of. The graph
/// has no composites.
InputFamily mixture_family(const Graph& graph, const FamilyOptions& options);

}  // namespace kw
