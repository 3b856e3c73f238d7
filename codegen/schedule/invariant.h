#pragma once

#include <cstdint>

#include "codegen/schedule/domain.h"
#include "ir/target.h"

namespace kw {

/// The longest row that is summed in the order of one of `length`. There are four to an octave.
std::int64_t order_length(std::int64_t length);

/// The knobs that fix the order of a group's reductions, where results must be batch-invariant.
/// They follow from what it does to a row, the row's length and the target.
Settings order_knobs(const Group& group, const Target& target);

}  // namespace kw
