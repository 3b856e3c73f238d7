#include "ir/scalar.h"

#include <bit>
#include <cmath>

#include "ir/decimal.h"
#include "ir/dtype.h"
#include "ir/float_formats.h"
#include "support/check.h"

namespace kw {
namespace {

int unused_bits(DType dtype) { return 64 - 8 * size_of(dtype); }

Scalar wrap(DType dtype, std::uint64_t bits) {
  if (dtype == DType::boolean) return {dtype, bits != 0 ? 1U : 0U};
  return {dtype, bits << unused_bits(dtype) >> unused_bits(dtype)};
}

Scalar truncate_and_saturate(DType dtype, double value) {
  if (std::isnan(value)) return {dtype, 0};
  const std::int64_t smallest = smallest_integer(dtype);
  const std::uint64_t largest = largest_integer(dtype);
  if (value <= static_cast<double>(smallest)) return wrap(dtype, smallest);
  if (value >= static_cast<double>(largest)) return wrap(dtype, largest);
  return value < 0 ? wrap(dtype, static_cast<std::int64_t>(value))
                   : wrap(dtype, static_cast<std::uint64_t>(value));
}

template <class Integer>
Scalar from_integer(DType dtype, Integer value) {
  if (!is_float(dtype)) return wrap(dtype, value);
  return Scalar::from_double(
      dtype, dtype == DType::f64 ? static_cast<double>(value) : sticky_double(value));
}

}  // namespace

Scalar Scalar::from_double(DType dtype, double value) {
  switch (dtype) {
    case DType::boolean:
      return {dtype, value != 0 ? 1U : 0U};
    case DType::f16:
      return {dtype, to_f16(value)};
    case DType::bf16:
      return {dtype, to_bf16(value)};
    case DType::f32:
      return {dtype, std::bit_cast<std::uint32_t>(static_cast<float>(value))};
    case DType::f64:
      return {dtype, std::bit_cast<std::uint64_t>(value)};
    case DType::f8e4m3:
      return {dtype, to_f8e4m3(value)};
    case DType::f8e5m2:
      // Its infinities follow the largest finite values, at which a cast saturates.
      return {dtype, to_f8e5m2(value) + (std::isinf(value) ? 1U : 0U)};
    case DType::f8e4m3fnuz:
      return {dtype, to_fnuz<kF8e4m3Format>(value)};
    case DType::f8e5m2fnuz:
      return {dtype, to_fnuz<kF8e5m2Format>(value)};
    case DType::f8e8m0:
      return {dtype, to_f8e8m0(value)};
    default:
      return truncate_and_saturate(dtype, value);
  }
}

Scalar Scalar::from_int(DType dtype, std::int64_t value) { return from_integer(dtype, value); }

Scalar Scalar::from_unsigned(DType dtype, std::uint64_t value) {
  return from_integer(dtype, value);
}

double Scalar::to_double() const {
  switch (dtype) {
    case DType::f16:
      return f16_to_float(bits);
    case DType::bf16:
      return bf16_to_float(bits);
    case DType::f32:
      return std::bit_cast<float>(static_cast<std::uint32_t>(bits));
    case DType::f64:
      return std::bit_cast<double>(bits);
    case DType::f8e4m3:
      return f8e4m3_to_float(bits);
    case DType::f8e5m2:
      return f8e5m2_to_float(bits);
    case DType::f8e4m3fnuz:
      return fnuz_to_float<kF8e4m3fnuzFormat>(bits);
    case DType::f8e5m2fnuz:
      return fnuz_to_float<kF8e5m2fnuzFormat>(bits);
    case DType::f8e8m0:
      return f8e8m0_to_float(bits);
    default:
      return is_signed_integer(dtype) ? static_cast<double>(to_int()) : static_cast<double>(bits);
  }
}

std::int64_t Scalar::to_int() const {
  check(!is_float(dtype), "to_int takes an integer or bool");
  const int shift = is_signed_integer(dtype) ? unused_bits(dtype) : 0;
  return static_cast<std::int64_t>(bits << shift) >> shift;
}

std::string to_string(const Scalar& scalar) {
  if (scalar.dtype == DType::boolean) return scalar.bits != 0 ? "true" : "false";
  if (is_signed_integer(scalar.dtype)) return std::to_string(scalar.to_int());
  if (is_unsigned_integer(scalar.dtype)) return std::to_string(scalar.bits);
  const double value = scalar.to_double();
  if (std::isfinite(value)) return shortest_decimal(scalar);
  return std::string(std::signbit(value) ? "-" : "") + (std::isnan(value) ? "nan" : "inf");
}

}  // namespace kw
