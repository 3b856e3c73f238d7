#include "harness/oracle/reference/bit_order.h"

#include "ir/dtype.h"
#include "ir/float_formats.h"
#include "ir/scalar.h"

namespace kw {

BitOrder bit_order(DType dtype) {
  constexpr std::uint64_t kAll = ~std::uint64_t{0};
  const std::uint64_t top = std::uint64_t{1} << (8 * size_of(dtype) - 1);
  if (is_signed_integer(dtype)) return {top, top, kAll};
  if (!is_float(dtype)) return {0, 0, kAll};
  const FloatFormat& format = float_format(dtype);
  const std::uint64_t largest = Scalar::from_double(dtype, format.largest).bits;
  return {top, kAll, largest + (format.has_infinity ? 1 : 0)};
}

}  // namespace kw
