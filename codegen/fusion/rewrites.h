#pragma once

#include <set>

#include "codegen/fusion/group.h"

// Rewrites of a group's arithmetic. Strict math allows the two that change rounding.
namespace kw {

/// Divides once by a reduced value that a row or a column shares, and multiplies each element by
/// the reciprocal. `reduced` are the buffers that hold earlier launches' results.
Group multiply_by_reciprocals(const Group& group, const std::set<BufferId>& reduced);

/// Finds `max(x)` and `sum(exp(x - max(x)))` in one round, by rescaling the running sum.
Group reduce_exponentials_online(const Group& group);

/// Compares positions in 32 bits, where they fit and the other side is a position too or is the
/// same along a row.
Group narrow_comparisons(const Group& group);

/// A sum of products whose factors have so few digits that nothing is rounded takes the factors,
/// for fused multiply-adds.
Group fuse_exact_products(const Group& group);

/// A narrow float that is only moved or bitcast goes as an unsigned integer, which a store of it
/// may then have. By way of f32 it would lose a NaN's payload, and an infinity of fp8.
Group move_as_bits(const Group& group);

}  // namespace kw
