#pragma once

#include "harness/oracle/reference/evaluator.h"
#include "harness/oracle/reference/reference.h"

namespace kw::reference {

/// The range of an `argmax` or `argmin` runs from the first term that can win to the last. Where
/// `output` is such a position, this adds a mismatch for each one in between whose term cannot win.
void check_positions(const Graph& graph, const Evaluator& evaluator, NodeId output,
                     const HostTensor& got, OutputComparison& comparison);

}  // namespace kw::reference
