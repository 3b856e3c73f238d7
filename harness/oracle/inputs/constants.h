#pragma once

#include <vector>

#include "harness/oracle/inputs/given.h"
#include "ir/graph.h"

namespace kw {

/// For each output, whether the graph itself shows that no input can change it, the given ones
/// aside. A constant that only algebra reveals is not found.
std::vector<bool> find_constant_outputs(const Graph& graph, const GivenInputs& given = {});

}  // namespace kw
