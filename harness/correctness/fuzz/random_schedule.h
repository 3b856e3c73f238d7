#pragma once

#include "harness/correctness/fuzz/dice.h"
#include "ir/graph.h"
#include "ir/target.h"
#include "support/settings.h"

namespace kw {

/// One of the known targets: about a third are HIP, and a third have clusters.
Target random_target(Dice& dice);

/// Mostly with so few SMs that small tensors are scheduled as large ones are.
Target random_miniature(Dice& dice, Target target);

/// A few knobs, which may well be illegal.
Settings random_knobs(Dice& dice);

/// Knobs that the generator does not refuse as illegal; sometimes none. If they make it fail in
/// another way, they are kept, so that the failure is found.
Settings random_schedule(Dice& dice, const Graph& graph, const Target& target);

}  // namespace kw
