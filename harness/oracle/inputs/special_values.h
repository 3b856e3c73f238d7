#pragma once

#include <vector>

#include "ir/scalar.h"

// The values at which elementwise code most often goes wrong.
namespace kw {

/// For a float type: NaN, the infinities, zero, ties of rounding, and values just past the ranges
/// of narrower types. For an integer type: its ends, -1, zero, shift counts around its width and
/// ties of rounding to a float. None for bool.
std::vector<Scalar> special_values(DType dtype);

/// For a float type: both zeros, subnormals and the largest finite values. Otherwise none.
std::vector<Scalar> range_ends(DType dtype);

}  // namespace kw
