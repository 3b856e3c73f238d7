#pragma once

#include <cstdint>

#include "ir/graph.h"

namespace kw {

/// A memory-bound graph like a step of a model: broadcasts, transposes, slices, casts, up to three
/// reductions and outputs, and extents that are mostly round but sometimes tiny or odd. Its largest
/// input has from a sixteenth of `most_elements` to all of them.
///
/// With `indexes`, one of its steps gathers, scatters, concatenates, pads, pools, scans or selects.
///
/// A function of its arguments alone. The graph is named "speed_SEED_NUMBER".
Graph draw_model_graph(std::uint64_t seed, std::uint64_t number, std::int64_t most_elements,
                       bool indexes = false);

}  // namespace kw
