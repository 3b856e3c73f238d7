#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>

#include "kernwright/types.h"

// Bit-exact conversions between the narrow float formats and float or double. Narrowing rounds to
// nearest even, once; a float argument widens to double exactly. NaN keeps only its sign.
namespace kw {

struct FloatFormat {
  int exponent_bits = 0;
  /// With the implicit leading bit.
  int significand_bits = 0;
  double largest = 0;
  double smallest_normal = 0;
  double smallest_subnormal = 0;
  /// The largest relative error of one rounding: 2^-significand_bits.
  double unit_roundoff = 0;
  bool has_infinity = true;
};

inline constexpr FloatFormat kF16Format{5, 11, 65504, 0x1p-14, 0x1p-24, 0x1p-11};
inline constexpr FloatFormat kBf16Format{8, 8, 0x1.fep127, 0x1p-126, 0x1p-133, 0x1p-8};
inline constexpr FloatFormat kF32Format{8, 24, 0x1.fffffep127, 0x1p-126, 0x1p-149, 0x1p-24};
inline constexpr FloatFormat kF64Format{11,        53,        std::numeric_limits<double>::max(),
                                        0x1p-1022, 0x1p-1074, 0x1p-53};
inline constexpr FloatFormat kF8e4m3Format{4, 4, 448, 0x1p-6, 0x1p-9, 0x1p-4, false};
inline constexpr FloatFormat kF8e5m2Format{5, 3, 57344, 0x1p-14, 0x1p-16, 0x1p-3};
inline constexpr FloatFormat kF8e4m3fnuzFormat{4, 4, 240, 0x1p-7, 0x1p-10, 0x1p-4, false};
inline constexpr FloatFormat kF8e5m2fnuzFormat{5, 3, 57344, 0x1p-15, 0x1p-17, 0x1p-3, false};
inline constexpr FloatFormat kF8e8m0Format{8, 1, 0x1p127, 0x1p-127, 0x1p-127, 0x1p-1, false};
/// What tensor cores keep of an f32.
inline constexpr FloatFormat kTf32Format{8, 11, 0x1.ffcp127, 0x1p-126, 0x1p-136, 0x1p-11};

/// `dtype` must be a float type.
const FloatFormat& float_format(DType dtype);

namespace float_detail {

/// A magnitude past the format's range gets the code `Overflow`.
template <const FloatFormat& Format, std::uint64_t Overflow, std::uint64_t Nan>
inline std::uint64_t narrow(double value) {
  constexpr int kFractionBits = Format.significand_bits - 1;
  constexpr int kDropped = 52 - kFractionBits;
  constexpr std::uint64_t kRebias = 1024 - (1 << (Format.exponent_bits - 1));
  // Doubles of this size are one subnormal apart, so adding it does the rounding.
  constexpr double kAligner = Format.smallest_subnormal * 0x1p52;

  const auto bits = std::bit_cast<std::uint64_t>(value);
  const std::uint64_t sign = bits >> 63 << (Format.exponent_bits + kFractionBits);
  const std::uint64_t magnitude = bits << 1 >> 1;
  if (magnitude > 0x7ff0'0000'0000'0000) return sign | Nan;
  if (magnitude < std::bit_cast<std::uint64_t>(Format.smallest_normal)) {
    const double aligned = std::bit_cast<double>(magnitude) + kAligner;
    return sign | (std::bit_cast<std::uint64_t>(aligned) - std::bit_cast<std::uint64_t>(kAligner));
  }
  const std::uint64_t half = (std::uint64_t{1} << (kDropped - 1)) - 1 + (magnitude >> kDropped & 1);
  return sign | std::min(((magnitude + half) >> kDropped) - (kRebias << kFractionBits), Overflow);
}

template <const FloatFormat& Format>
inline float widen(std::uint32_t bits) {
  constexpr int kFractionBits = Format.significand_bits - 1;
  constexpr int kSignBit = Format.exponent_bits + kFractionBits;
  constexpr std::uint32_t kRebias = 128 - (1 << (Format.exponent_bits - 1));
  constexpr std::uint32_t kMagnitudeMask = (1U << kSignBit) - 1;
  constexpr std::uint32_t kFirstSpecial =
      Format.has_infinity ? kMagnitudeMask >> kFractionBits << kFractionBits : kMagnitudeMask;

  const std::uint32_t magnitude = bits & kMagnitudeMask;
  std::uint32_t wide = (magnitude << (23 - kFractionBits)) + (kRebias << 23);
  if (magnitude >= kFirstSpecial) wide |= 0x7f80'0000;
  if (magnitude < 1U << kFractionBits) {
    wide = std::bit_cast<std::uint32_t>(static_cast<float>(magnitude) *
                                        static_cast<float>(Format.smallest_subnormal));
  }
  return std::bit_cast<float>(wide | bits >> kSignBit << 31);
}

}  // namespace float_detail

inline float f16_to_float(std::uint16_t bits) { return float_detail::widen<kF16Format>(bits); }
inline float bf16_to_float(std::uint16_t bits) {
  return std::bit_cast<float>(std::uint32_t{bits} << 16);
}
inline float f8e4m3_to_float(std::uint8_t bits) { return float_detail::widen<kF8e4m3Format>(bits); }
inline float f8e5m2_to_float(std::uint8_t bits) { return float_detail::widen<kF8e5m2Format>(bits); }

inline std::uint16_t to_f16(double value) {
  return float_detail::narrow<kF16Format, 0x7c00, 0x7e00>(value);
}
inline std::uint16_t to_bf16(double value) {
  return float_detail::narrow<kBf16Format, 0x7f80, 0x7fc0>(value);
}
/// The fp8 types saturate: what is too large, infinity included, gives the largest finite value.
inline std::uint8_t to_f8e4m3(double value) {
  return float_detail::narrow<kF8e4m3Format, 0x7e, 0x7f>(value);
}
inline std::uint8_t to_f8e5m2(double value) {
  return float_detail::narrow<kF8e5m2Format, 0x7b, 0x7f>(value);
}

/// A fnuz code stands for half of what the OCP type with its fields would make of it.
template <const FloatFormat& Ocp>
inline std::uint8_t to_fnuz(double value) {
  if (std::isnan(value)) return 0x80;
  const std::uint64_t code = float_detail::narrow<Ocp, 0x7f, 0x7f>(2 * value);
  return code == 0x80 ? 0 : code;
}
template <const FloatFormat& Format>
inline float fnuz_to_float(std::uint8_t bits) {
  constexpr int kOne = 1 << (Format.significand_bits - 1);
  if (bits == 0x80) return std::numeric_limits<float>::quiet_NaN();
  const int exponent = (bits & 0x7f) / kOne;
  const std::int64_t steps =
      exponent == 0 ? bits % kOne : std::int64_t{kOne + bits % kOne} << (exponent - 1);
  return static_cast<float>(static_cast<double>(bits < 0x80 ? steps : -steps) *
                            Format.smallest_subnormal);
}

/// The power of two that is nearest to the magnitude, and the larger of two. There is no zero.
inline std::uint8_t to_f8e8m0(double value) {
  if (std::isnan(value)) return 0xff;
  const double size = std::clamp(std::abs(value), 0x1p-127, 0x1p127);
  return ((std::bit_cast<std::uint64_t>(size) + (std::uint64_t{1} << 51)) >> 52) - (1023 - 127);
}
inline float f8e8m0_to_float(std::uint8_t bits) {
  if (bits == 0xff) return std::numeric_limits<float>::quiet_NaN();
  return bits == 0 ? 0x1p-127F : std::bit_cast<float>(std::uint32_t{bits} << 23);
}

/// A double that rounds to f32, or anything narrower, as the integer itself would: bits that do
/// not fit are kept as one sticky bit. `to_bf16(sticky_double(n))` thus rounds once.
inline double sticky_double(std::uint64_t value) {
  constexpr std::uint64_t kLowBits = 0x7ff;
  if (value >> 53 != 0 && (value & kLowBits) != 0) value = (value & ~kLowBits) | (kLowBits + 1);
  return static_cast<double>(value);
}
inline double sticky_double(std::int64_t value) {
  const auto bits = static_cast<std::uint64_t>(value);
  return value < 0 ? -sticky_double(0 - bits) : sticky_double(bits);
}

/// The result of a cast of `value` to the float type `dtype`, as a double.
inline double round_to(DType dtype, double value) {
  switch (dtype) {
    case DType::f16:
      return f16_to_float(to_f16(value));
    case DType::bf16:
      return bf16_to_float(to_bf16(value));
    case DType::f32:
      return static_cast<float>(value);
    case DType::f8e4m3:
      return f8e4m3_to_float(to_f8e4m3(value));
    case DType::f8e5m2:
      return f8e5m2_to_float(to_f8e5m2(value));
    case DType::f8e4m3fnuz:
      return fnuz_to_float<kF8e4m3fnuzFormat>(to_fnuz<kF8e4m3Format>(value));
    case DType::f8e5m2fnuz:
      return fnuz_to_float<kF8e5m2fnuzFormat>(to_fnuz<kF8e5m2Format>(value));
    case DType::f8e8m0:
      return f8e8m0_to_float(to_f8e8m0(value));
    default:
      return value;
  }
}

}  // namespace kw
