#pragma once

#include "harness/correctness/fuzz/dice.h"
#include "ir/op_def.h"

// Shapes, layouts and views, with many of the extents at which kernels go wrong: 0, 1, primes, and
// the neighbours of powers of two. `most` is a number of elements.
namespace kw {

Shape random_shape(Dice& dice, std::int64_t most);

/// Perhaps permuted, padded or broadcast.
IntList random_strides(Dice& dice, const Shape& shape);

/// Some of the axes, in any order.
IntList random_axes(Dice& dice, const Shape& shape);

/// For a view of a tensor of this shape, whose rank must not be 0 for a slice.
Attributes random_view(Dice& dice, const OpDef& view, const Shape& shape, std::int64_t most);

}  // namespace kw
