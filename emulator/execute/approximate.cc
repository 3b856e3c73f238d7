#include "emulator/execute/approximate.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <numbers>

// The limits are those of NVIDIA's PTX ISA, and of AMD's guides to its instruction sets, which give
// none for the sine and cosine.
namespace kw::emulator {
namespace {

/// The largest power of two that is not above the magnitude of a normal number.
double power_below(double value) {
  return std::bit_cast<double>(std::bit_cast<std::uint64_t>(value) & 0x7ff0'0000'0000'0000);
}

/// Of an f32.
double ulps(double count, double value) { return count * 0x1p-23 * power_below(value); }

bool is_power_of_two(double value) { return std::abs(value) == power_below(value); }

bool is_exact(NumericOp op, double b, double exact) {
  // A quotient is a product with a reciprocal, so even 6 / 3 may miss.
  if (op.arithmetic == Arithmetic::div) return is_power_of_two(b);
  if (op.arithmetic == Arithmetic::tanh) return std::abs(static_cast<float>(exact)) == 1;
  // The error of a sine is absolute, so that of a tiny number is 0.
  if (op.arithmetic == Arithmetic::sin) return false;
  return static_cast<float>(exact) == exact;
}

}  // namespace

double allowed_error(NumericOp op, double a, double b, double exact) {
  if (is_exact(op, b, exact)) return 0;
  if (op.arithmetic == Arithmetic::sin || op.arithmetic == Arithmetic::cos) {
    // The ISA promises 2^-20.5 up to 2 pi, 2^-14.7 up to 100 pi, and nothing beyond. What grows is
    // the error of an f32 product with 1 / (2 pi).
    const double growing = 1.5 * 0x1p-23 * std::abs(a);
    if (std::abs(a) > 100 * std::numbers::pi) return growing;
    if (std::abs(a) > 2 * std::numbers::pi) return std::min(growing, std::exp2(-14.7));
    return std::exp2(-20.5);
  }
  // The ISA gives no limit for the upper word of an f64. An H100 errs by less than its last bit.
  if (op.result == Number::f64) return 0x1p-20 * power_below(exact);
  if ((op.flags & kOneUlp) != 0) return ulps(1, exact);
  const double size = std::abs(exact);
  switch (op.arithmetic) {
    case Arithmetic::rcp:
      return ulps(1, exact);
    case Arithmetic::div:
      return ulps(2, exact);
    case Arithmetic::sqrt:
      return size * 0x1p-23;
    case Arithmetic::rsqrt:
      return size * std::exp2(-22.9);
    case Arithmetic::ex2:
      if (op.result == Number::f32) return ulps(2, exact);
      return size * (op.result == Number::f16 ? std::exp2(-9.9) : 0x1p-7);
    case Arithmetic::lg2:
      return std::max(size, 1.0) * 0x1p-22;
    case Arithmetic::tanh:
      if (op.result == Number::f32) return size * 0x1p-11;
      // The ISA's limits are absolute. For small results this takes an ulp instead.
      return op.result == Number::f16 ? std::min(std::exp2(-10.987), size * 0x1p-10)
                                      : std::min(0x1p-8, size * 0x1p-7);
    default:
      return 0;
  }
}

}  // namespace kw::emulator
