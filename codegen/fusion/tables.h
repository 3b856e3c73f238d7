#pragma once

#include <vector>

#include "codegen/fusion/trace.h"

namespace kw {

/// Costly functions whose results are broadcast many times over, as the sines of a rotary
/// embedding are. Looking them up takes less than computing them for each use.
std::vector<NodeId> find_tables(const CutGraph& source);

}  // namespace kw
