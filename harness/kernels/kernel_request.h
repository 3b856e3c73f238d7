#pragma once

#include <string>

#include "harness/results/record.h"
#include "ir/graph.h"

namespace kw {

/// What printing a kernel loses of its `implement` block: where each statement was written, and
/// source that is in no file. Empty for a kernel that has none.
Record implementation_origin(const Graph& graph);

/// The kernel that was printed as `text`, with its `origin` put back.
Graph read_kernel(const std::string& text, const Record& origin);

}  // namespace kw
