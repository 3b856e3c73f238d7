#include "emulator/execute/numeric.h"

#include <algorithm>
#include <bit>
#include <cfenv>
#include <cmath>
#include <limits>

#include "emulator/execute/approximate.h"
#include "ir/float_formats.h"

namespace kw::emulator {
namespace {

using std::uint64_t;
__extension__ using Wide = __int128;

constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

int integer_bits(Number type) { return 8 << (static_cast<int>(type) % 4); }

Wide integer_value(Number type, uint64_t bits) {
  const int unused = 64 - integer_bits(type);
  if (is_signed(type)) return static_cast<std::int64_t>(bits << unused) >> unused;
  return bits << unused >> unused;
}

uint64_t clamp_integer(Number type, Wide value) {
  const Wide count = Wide{1} << integer_bits(type);
  const Wide lowest = is_signed(type) ? -count / 2 : 0;
  return static_cast<uint64_t>(std::clamp(value, lowest, lowest + count - 1));
}

double decode(Number type, uint64_t bits) {
  switch (type) {
    case Number::e4m3:
      return f8e4m3_to_float(bits);
    case Number::e5m2:
      return f8e5m2_to_float(bits);
    case Number::f16:
      return f16_to_float(bits);
    case Number::bf16:
      return bf16_to_float(bits);
    case Number::f32:
      return std::bit_cast<float>(static_cast<std::uint32_t>(bits));
    default:
      return std::bit_cast<double>(bits);
  }
}

/// NaN becomes NVIDIA's canonical one.
uint64_t encode_nearest(Number type, double value) {
  const bool nan = std::isnan(value);
  switch (type) {
    case Number::e4m3:
      return nan ? 0x7f : to_f8e4m3(value);
    case Number::e5m2:
      return nan ? 0x7f : to_f8e5m2(value);
    case Number::f16:
      return nan ? 0x7fff : to_f16(value);
    case Number::bf16:
      return nan ? 0x7fff : to_bf16(value);
    case Number::f32:
      return nan ? 0x7fff'ffff : std::bit_cast<std::uint32_t>(static_cast<float>(value));
    default:
      return std::bit_cast<uint64_t>(value);
  }
}

/// Moves the nearest code one step if it lies on the wrong side of `exact`.
template <class Real>
uint64_t redirect(uint64_t nearest, Real rounded, Real exact, Rounding rounding) {
  const bool outward = rounding == (exact < 0 ? Rounding::rm : Rounding::rp);
  // No branch, since the side is as good as random.
  return nearest + (outward & (std::abs(rounded) < std::abs(exact))) -
         (!outward & (std::abs(rounded) > std::abs(exact)));
}

double smallest_normal(Number type) {
  if (type == Number::f64) return kF64Format.smallest_normal;
  return type == Number::f16 ? kF16Format.smallest_normal : kF32Format.smallest_normal;
}

/// .ftz on a conversion concerns only its f32 side, and not even that on the way to f16.
bool flushes(NumericOp op, Number type) {
  if ((op.flags & kFlushSubnormals) == 0) return false;
  return op.source == op.result || (type == Number::f32 && op.result != Number::f16);
}

double flushed(NumericOp op, Number type, double value) {
  const bool to_zero = flushes(op, type) && std::abs(value) < smallest_normal(type);
  return to_zero ? std::copysign(0.0, value) : value;
}

uint64_t encode_rounded(NumericOp op, double value) {
  const uint64_t code = encode_nearest(op.result, value);
  if (op.rounding == Rounding::rn) return code;
  return redirect(code, decode(op.result, code), value, op.rounding);
}

uint64_t encode(NumericOp op, double value) {
  if ((op.flags & kSaturate) != 0) value = value > 0 ? std::min(value, 1.0) : 0.0;
  if ((op.flags & kRelu) != 0 && value <= 0) value = 0;
  // A result is flushed if it is still too small when it is rounded to full precision.
  const double least = smallest_normal(op.result);
  if (std::abs(value) < least && flushes(op, op.result) &&
      std::abs(decode(op.result, encode_rounded(op, 2 * value))) < 2 * least) {
    value = std::copysign(0.0, value);
  }
  const uint64_t code = encode_rounded(op, value);
  return (op.flags & kSaturateFinite) != 0 && std::isinf(decode(op.result, code)) ? code - 1 : code;
}

/// Only a NaN that comes from f64 keeps its sign and the top of its payload.
uint64_t narrowed_nan(Number type, uint64_t bits) {
  const int width = type == Number::f32 ? 32 : 16;
  const int exponent = type == Number::f16 ? 5 : 8;
  // This drops the exponent's first bits, which are all ones.
  const uint64_t magnitude = (bits | uint64_t{1} << 51) << (12 - exponent) >> (65 - width);
  return (bits >> 63 << (width - 1)) | magnitude;
}

double whole(double value, Rounding rounding) {
  if (rounding == Rounding::rn) return std::nearbyint(value);
  if (rounding == Rounding::rz) return std::trunc(value);
  return rounding == Rounding::rm ? std::floor(value) : std::ceil(value);
}

uint64_t from_integer(NumericOp op, uint64_t bits) {
  const Wide value = integer_value(op.source, bits);
  if (!is_float(op.result)) {
    if ((op.flags & kSaturate) != 0) return clamp_integer(op.result, value);
    return static_cast<uint64_t>(integer_value(op.result, static_cast<uint64_t>(value)));
  }
  if (op.result != Number::f64) {
    return encode(op, value < 0 ? sticky_double(static_cast<std::int64_t>(value))
                                : sticky_double(static_cast<uint64_t>(value)));
  }
  const auto nearest = static_cast<double>(value);
  const uint64_t code = encode(op, nearest);
  if (op.rounding == Rounding::rn || (op.flags & kSaturate) != 0) return code;
  return redirect<long double>(code, nearest, static_cast<long double>(value), op.rounding);
}

uint64_t to_integer(NumericOp op, double value) {
  const int bits = integer_bits(op.result);
  if (std::isnan(value)) {
    if (op.source != Number::f64 && bits != 64) return 0;
    return static_cast<uint64_t>(integer_value(op.result, uint64_t{1} << (bits - 1)));
  }
  const double bounded = std::clamp(whole(value, op.rounding), -0x1p64, 0x1p64);
  return clamp_integer(op.result, static_cast<Wide>(bounded));
}

/// A sum that rounds to f32 or narrower, in any direction, as the exact one would: what does not
/// fit a double is kept as an odd last bit.
double sticky_sum(double a, double b, Rounding rounding) {
  const double sum = a + b;
  if (sum == 0 && rounding == Rounding::rm) return -(-a - b);
  if (!std::isfinite(sum)) return sum;
  const double part = sum - a;
  const double error = (a - (sum - part)) + (b - part);
  const auto bits = std::bit_cast<uint64_t>(sum);
  if (error == 0 || (bits & 1) != 0) return sum;
  return std::bit_cast<double>((error < 0) == (sum < 0) ? bits + 1 : bits - 1);
}

double extreme(NumericOp op, double a, double b) {
  if (std::isnan(a) || std::isnan(b)) {
    if ((op.flags & kPropagateNan) != 0) return kNan;
    return std::isnan(a) ? b : a;
  }
  const bool less = a < b || (a == b && std::signbit(a));
  return less == (op.arithmetic == Arithmetic::min) ? a : b;
}

double compute(NumericOp op, double a, double b, double c) {
  const bool wide = op.result == Number::f64;
  switch (op.arithmetic) {
    case Arithmetic::convert:
      return a;
    case Arithmetic::round:
      return whole(a, op.rounding);
    case Arithmetic::add:
      return wide ? a + b : sticky_sum(a, b, op.rounding);
    case Arithmetic::sub:
      return wide ? a - b : sticky_sum(a, -b, op.rounding);
    case Arithmetic::mul:
      return a * b;
    case Arithmetic::fma:
      return wide ? std::fma(a, b, c) : sticky_sum(a * b, c, op.rounding);
    case Arithmetic::div:
      return a / b;
    case Arithmetic::rcp:
      return 1 / a;
    case Arithmetic::sqrt:
      return std::sqrt(a);
    case Arithmetic::rsqrt:
      return 1 / std::sqrt(a);
    case Arithmetic::min:
    case Arithmetic::max:
      return extreme(op, a, b);
    case Arithmetic::abs:
      return std::abs(a);
    case Arithmetic::neg:
      return -a;
    case Arithmetic::ex2:
      return std::exp2(a);
    case Arithmetic::lg2:
      return std::log2(a);
    case Arithmetic::sin:
      return std::sin(a);
    case Arithmetic::cos:
      return std::cos(a);
    case Arithmetic::tanh:
      return std::tanh(a);
  }
  return kNan;
}

/// Nothing is wider than f64, so the host has to round in that direction itself.
double compute_directed(NumericOp op, double a, double b, double c) {
  const int upward_or_downward = op.rounding == Rounding::rp ? FE_UPWARD : FE_DOWNWARD;
  // volatile keeps the arithmetic between the two changes of mode.
  const volatile double operand = a;
  std::fesetround(op.rounding == Rounding::rz ? FE_TOWARDZERO : upward_or_downward);
  const volatile double result = compute(op, operand, b, c);
  std::fesetround(FE_TONEAREST);
  return result;
}

bool is_normal(Number type, double value) {
  const FloatFormat& format = type == Number::f16 ? kF16Format : kF32Format;
  return std::isfinite(value) && std::abs(value) >= format.smallest_normal;
}

/// In f64 the hardware's instruction sees and sets only the upper word. Without .ftz it is refined.
uint64_t approximate_wide(NumericOp op, double a, bool outward) {
  constexpr uint64_t kUpperWord = ~uint64_t{0} << 32;
  if ((op.flags & kFlushSubnormals) == 0 || std::isnan(a)) return encode(op, compute(op, a, 0, 0));
  const auto upper = std::bit_cast<double>(std::bit_cast<uint64_t>(a) & kUpperWord);
  const uint64_t code = encode(op, compute(op, upper, 0, 0));
  const bool grows =
      outward && (code & ~kUpperWord) != 0 && std::isnormal(std::bit_cast<double>(code));
  return (code & kUpperWord) + (grows ? uint64_t{1} << 32 : 0);
}

/// The worst result that the vendor allows, above or below the true one as `hash` has it. A kernel
/// that is right with these is right with any.
uint64_t approximate(NumericOp op, double a, double b, uint64_t hash) {
  const bool above = (hash * 0x9e37'79b9'7f4a'7c15) >> 63 != 0;
  if (op.result == Number::f64) return approximate_wide(op, a, above);
  // The reciprocal of so large a divisor is flushed.
  if (op.arithmetic == Arithmetic::div && (op.flags & kFullRange) == 0 && std::abs(b) > 0x1p126) {
    return encode(op, a * std::copysign(0.0, b));
  }
  const double exact = compute(op, a, b, 0);
  const uint64_t nearest = encode(op, exact);
  if (!is_normal(op.result, decode(op.result, nearest))) return nearest;
  const double error = allowed_error(op, a, b, exact);
  if (error == 0) return nearest;
  double result = above ? exact + error : exact - error;
  const bool is_tanh = op.arithmetic == Arithmetic::tanh;
  if (is_tanh || op.arithmetic == Arithmetic::sin || op.arithmetic == Arithmetic::cos) {
    result = std::clamp(result, -1.0, 1.0);
  }
  // Rounding back toward the true result keeps within the limit.
  op.rounding = above ? Rounding::rm : Rounding::rp;
  const uint64_t code = encode(op, result);
  return is_normal(op.result, decode(op.result, code)) ? code : nearest;
}

uint64_t evaluate_any(NumericOp op, uint64_t a, uint64_t b, uint64_t c) {
  if (!is_float(op.source)) return from_integer(op, a);
  const auto operand = [op](uint64_t bits) {
    return flushed(op, op.source, decode(op.source, bits));
  };
  const double x = operand(a);
  if (!is_float(op.result)) return to_integer(op, x);
  if (op.arithmetic == Arithmetic::convert) {
    const bool narrows =
        op.source == Number::f64 && op.result >= Number::f16 && op.result != Number::f64;
    return narrows && std::isnan(x) && (op.flags & kSaturate) == 0 ? narrowed_nan(op.result, a)
                                                                   : encode(op, x);
  }
  const double y = operand(b);
  if ((op.flags & kApproximate) != 0) return approximate(op, x, y, (a ^ a >> 13) + (b << 7));
  const double z = op.arithmetic == Arithmetic::fma ? operand(c) : 0;
  const bool directed = op.result == Number::f64 && op.rounding != Rounding::rn;
  return encode(op, directed ? compute_directed(op, x, y, z) : compute(op, x, y, z));
}

}  // namespace

[[gnu::flatten]] uint64_t evaluate(NumericOp op, uint64_t a, uint64_t b, uint64_t c) {
  if (op.source != Number::f32 || op.result != Number::f32) return evaluate_any(op, a, b, c);
  // A copy for the commonest types, from which the compiler drops every choice among types.
  return evaluate_any({op.arithmetic, Number::f32, Number::f32, op.rounding, op.flags}, a, b, c);
}

std::uint32_t nth_set_bit(std::uint32_t mask, std::uint32_t base, std::int32_t n) {
  if (n == 0) return base < 32 && (mask >> base & 1) != 0 ? base : -1;
  const int step = n < 0 ? -1 : 1;
  for (std::uint32_t position = base; position < 32; position += step) {
    if ((mask >> position & 1) == 0) continue;
    n -= step;
    if (n == 0) return position;
  }
  return -1;
}

}  // namespace kw::emulator
