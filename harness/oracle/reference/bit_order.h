#pragma once

#include <cstdint>

#include "kernwright/types.h"

namespace kw {

/// Orders a dtype's bits as AcceptedRanges orders its values, for code that knows no dtypes. `flip`
/// is applied where the top bit is clear, and `flip_negative` where it is set. A magnitude past
/// `largest` is a NaN.
struct BitOrder {
  std::uint64_t flip = 0;
  std::uint64_t flip_negative = 0;
  std::uint64_t largest = 0;
};

BitOrder bit_order(DType dtype);

}  // namespace kw
