#pragma once

#include "ir/graph.h"

namespace kw {

/// Throws InputError with the cause, without a location, unless `output` may be written over the
/// input that it names. `output` need not be one of the graph's yet.
void check_in_place(const Graph& graph, const Output& output);

/// Whether the output goes into an input with strides or an offset. Only foreign code writes those.
bool is_strided(const Graph& graph, const Output& output);

}  // namespace kw
