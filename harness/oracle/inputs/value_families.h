#pragma once

#include "harness/oracle/inputs/families.h"

// Families that go through the values which a graph, with no composites, names for its inputs.
namespace kw {

/// Every value that an integer input is compared with or declared to take, and their neighbours.
InputFamily compared_value_family(const Graph& graph, const FamilyOptions& options);

/// The whole of each float input's declared range, its ends, and the values of `also`.
InputFamily declared_range_family(const Graph& graph, const FamilyOptions& options);

}  // namespace kw
