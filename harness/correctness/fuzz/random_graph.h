#pragma once

#include <string>

#include "harness/correctness/fuzz/dice.h"
#include "ir/graph.h"

namespace kw {

/// A valid graph over the registry's ops and every dtype. Each step is an op or a common pattern of
/// a few. No tensor has more than `most_elements`, which is at least 1.
Graph random_graph(Dice& dice, std::int64_t most_elements, int steps, std::string name = "k");

}  // namespace kw
