#pragma once

#include "ir/graph.h"
#include "ir/target.h"

namespace kw {

/// What any kernel for a graph must do, found from the graph alone.
struct LeastWork {
  /// The sectors of the inputs that are needed, and the outputs.
  double bytes = 0;
  /// What must come from memory again, because it is needed after a reduction whose row fits on no
  /// cluster's chip.
  double reread_bytes = 0;
  /// Of single lanes, under strict math.
  double instructions = 0;

  double all_bytes() const { return bytes + reread_bytes; }
};

LeastWork least_work(const Graph& graph, const Target& target);

/// The longer of the times that memory and arithmetic need.
double floor_us(const Target& target, const LeastWork& work);

}  // namespace kw
