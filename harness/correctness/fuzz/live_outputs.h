#pragma once

#include <optional>

#include "ir/graph.h"

namespace kw {

/// The graph without the outputs that the reference finds constant, such as `x << 100`: a kernel
/// that does nothing gets those right. Nothing if no output is left.
std::optional<Graph> with_live_outputs(Graph graph);

}  // namespace kw
