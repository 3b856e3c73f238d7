#include "harness/oracle/inputs/numbers.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "ir/dtype.h"
#include "ir/float_formats.h"

namespace kw {
namespace {

static_assert(std::numeric_limits<AnyValue>::digits >= 64);

std::uint64_t sign_bit(DType dtype) { return std::uint64_t{1} << (8 * size_of(dtype) - 1); }

}  // namespace

AnyValue value_of(Scalar value) {
  if (is_float(value.dtype)) return value.to_double();
  return is_signed_integer(value.dtype) ? AnyValue(value.to_int()) : AnyValue(value.bits);
}

Scalar nearest_scalar(DType dtype, AnyValue value) {
  if (is_float(dtype)) {
    const double largest = float_format(dtype).largest;
    const auto rounded = static_cast<double>(value);
    // Comparisons of an infinite long double are very slow.
    return Scalar::from_double(
        dtype, std::isfinite(rounded) ? std::clamp(rounded, -largest, largest) : rounded);
  }
  if (std::isnan(value)) return {dtype, 0};
  value = std::clamp<AnyValue>(std::rint(value), smallest_integer(dtype), largest_integer(dtype));
  return value < 0 ? Scalar::from_int(dtype, static_cast<std::int64_t>(value))
                   : Scalar::from_unsigned(dtype, static_cast<std::uint64_t>(value));
}

Scalar scalar_at(DType dtype, std::uint64_t ordinal) {
  const std::uint64_t sign = sign_bit(dtype);
  if (!has_sign_bit(dtype)) return {dtype, is_signed_integer(dtype) ? ordinal ^ sign : ordinal};
  return {dtype, ordinal >= sign ? ordinal - sign : sign | (sign - ordinal)};
}

}  // namespace kw
