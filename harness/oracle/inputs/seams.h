#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "harness/oracle/inputs/rows.h"
#include "ir/program.h"

namespace kw {

/// The positions in a row where a kernel is likeliest to lose a term, likeliest first: the two
/// ends, and both sides of where a vector, a warp, a block or a part of a split row may end. They
/// come from the launches' shapes alone, so any kernel has them.
std::vector<std::int64_t> seam_positions(const Rows& rows, std::span<const Launch> launches);

}  // namespace kw
