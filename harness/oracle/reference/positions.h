#pragma once

#include "harness/oracle/reference/evaluator.h"
#include "harness/oracle/reference/reference.h"

namespace kw::reference {

/// The range of a position from `argmax`, `argmin` or `top_k` runs from the first term that can win
/// it to the last. Where `output` is such a position, this adds a mismatch for each one in between
/// whose term cannot.
void check_positions(const Graph& graph, const Evaluator& evaluator, NodeId output,
                     const HostTensor& got, OutputComparison& comparison);

}  // namespace kw::reference
