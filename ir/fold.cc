#include "ir/fold.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <compare>
#include <limits>

#include "kernwright/error.h"

namespace kw::syntax {
namespace {

using Folded = std::optional<Literal>;

/// The sign of a computed NaN depends on the processor, and generated source must not.
Literal computed(double value) {
  return Real{std::isnan(value) ? std::numeric_limits<double>::quiet_NaN() : value};
}

Folded fold_comparison(OpCode op, std::partial_ordering order) {
  if (op == OpCode::less) return std::is_lt(order);
  if (op == OpCode::less_equal) return std::is_lteq(order);
  if (op == OpCode::greater) return std::is_gt(order);
  if (op == OpCode::greater_equal) return std::is_gteq(order);
  if (op == OpCode::equal) return std::is_eq(order);
  if (op == OpCode::not_equal) return std::is_neq(order);
  return std::nullopt;
}

WideInt product(WideInt a, WideInt b) {
  WideInt result = 0;
  if (__builtin_mul_overflow(a, b, &result)) fail_integer_overflow();
  return checked_integer(result);
}

WideInt power(WideInt base, WideInt exponent) {
  if (exponent == 0) return 1;
  const WideInt root = power(base, exponent / 2);
  return product(product(root, root), exponent % 2 == 1 ? base : 1);
}

WideInt floor_quotient(WideInt a, WideInt b) {
  // Unlike a tensor's, which gives 0: an extent of 0 would leave nothing to check.
  if (b == 0) throw InputError("division by zero");
  return a / b - (a % b != 0 && (a < 0) != (b < 0) ? 1 : 0);
}

int shift_count(WideInt count) {
  if (count < 0) throw InputError(fmt::format("the shift count {} is negative", count));
  return static_cast<int>(std::min<WideInt>(count, kWideIntBits));
}

Folded fold_bool(OpCode op, bool a) {
  if (op == OpCode::bitwise_invert) return !a;
  return std::nullopt;
}

Folded fold_bools(OpCode op, bool a, bool b) {
  if (op == OpCode::bitwise_and) return a && b;
  if (op == OpCode::bitwise_or) return a || b;
  if (op == OpCode::bitwise_xor) return a != b;
  return std::nullopt;
}

Folded fold_integer(OpCode op, WideInt a) {
  if (op == OpCode::negative) return -a;
  if (op == OpCode::bitwise_invert) return checked_integer(~a);
  if (op == OpCode::abs) return a < 0 ? -a : a;
  if (op == OpCode::sign) return std::clamp<WideInt>(a, -1, 1);
  if (op == OpCode::floor || op == OpCode::ceil || op == OpCode::trunc || op == OpCode::round)
    return a;
  return std::nullopt;
}

Folded fold_integers(OpCode op, WideInt a, WideInt b) {
  if (op == OpCode::add) return checked_integer(a + b);
  if (op == OpCode::subtract) return checked_integer(a - b);
  if (op == OpCode::multiply) return product(a, b);
  if (op == OpCode::floor_divide) return floor_quotient(a, b);
  if (op == OpCode::remainder) return a - floor_quotient(a, b) * b;
  if (op == OpCode::bitwise_and) return checked_integer(a & b);
  if (op == OpCode::bitwise_or) return a | b;
  if (op == OpCode::bitwise_xor) return checked_integer(a ^ b);
  if (op == OpCode::bitwise_left_shift) return product(a, WideInt{1} << shift_count(b));
  if (op == OpCode::bitwise_right_shift) return a >> shift_count(b);
  if (op == OpCode::maximum) return std::max(a, b);
  if (op == OpCode::minimum) return std::min(a, b);
  if (op == OpCode::pow && b >= 0) return power(a, b);
  return fold_comparison(op, a <=> b);
}

Folded fold_real(OpCode op, Real real) {
  const double a = real.nearest;
  // These two keep the excess, so that a negative literal is still rounded once.
  if (op == OpCode::negative) return Real{-a, real.excess};
  if (op == OpCode::abs) return Real{std::abs(a), real.excess};
  if (op == OpCode::sign) return computed(a == 0 || std::isnan(a) ? a : std::copysign(1.0, a));
  if (op == OpCode::sqrt) return computed(std::sqrt(a));
  if (op == OpCode::rsqrt) return computed(1 / std::sqrt(a));
  if (op == OpCode::exp) return computed(std::exp(a));
  if (op == OpCode::exp2) return computed(std::exp2(a));
  if (op == OpCode::expm1) return computed(std::expm1(a));
  if (op == OpCode::log) return computed(std::log(a));
  if (op == OpCode::log2) return computed(std::log2(a));
  if (op == OpCode::log1p) return computed(std::log1p(a));
  if (op == OpCode::sin) return computed(std::sin(a));
  if (op == OpCode::cos) return computed(std::cos(a));
  if (op == OpCode::tanh) return computed(std::tanh(a));
  if (op == OpCode::erf) return computed(std::erf(a));
  if (op == OpCode::floor) return computed(std::floor(a));
  if (op == OpCode::ceil) return computed(std::ceil(a));
  if (op == OpCode::trunc) return computed(std::trunc(a));
  if (op == OpCode::round) return computed(std::nearbyint(a));
  if (op == OpCode::isnan) return std::isnan(a);
  if (op == OpCode::isinf) return std::isinf(a);
  if (op == OpCode::isfinite) return std::isfinite(a);
  return std::nullopt;
}

Folded fold_reals(OpCode op, double a, double b) {
  if (op == OpCode::add) return computed(a + b);
  if (op == OpCode::subtract) return computed(a - b);
  if (op == OpCode::multiply) return computed(a * b);
  if (op == OpCode::divide) return computed(a / b);
  if (op == OpCode::pow) return computed(std::pow(a, b));
  if (op == OpCode::maximum || op == OpCode::minimum) {
    if (std::isnan(a) || std::isnan(b)) return computed(a + b);
    const bool a_is_less = a < b || (a == b && std::signbit(a));
    return computed(a_is_less == (op == OpCode::minimum) ? a : b);
  }
  return fold_comparison(op, a <=> b);
}

std::optional<WideInt> as_integer(const Literal& literal) {
  if (const auto* truth = std::get_if<bool>(&literal)) return *truth ? 1 : 0;
  if (const auto* integer = std::get_if<WideInt>(&literal)) return *integer;
  return std::nullopt;
}

// Each kind of literal leaves what it cannot do to the next wider one: bool, integer, float.
Folded fold_unary(OpCode op, const Literal& a) {
  Folded result;
  if (const auto* truth = std::get_if<bool>(&a)) result = fold_bool(op, *truth);
  if (const auto integer = as_integer(a); !result && integer) result = fold_integer(op, *integer);
  return result ? result : fold_real(op, to_real(a));
}

Folded fold_binary(OpCode op, const Literal& a, const Literal& b) {
  Folded result;
  if (std::holds_alternative<bool>(a) && std::holds_alternative<bool>(b)) {
    result = fold_bools(op, std::get<bool>(a), std::get<bool>(b));
  }
  const auto left = as_integer(a);
  const auto right = as_integer(b);
  if (!result && left && right) result = fold_integers(op, *left, *right);
  return result ? result : fold_reals(op, to_real(a).nearest, to_real(b).nearest);
}

Folded fold_ternary(OpCode op, const Literal& a, const Literal& b, const Literal& c) {
  if (op == OpCode::where && std::holds_alternative<bool>(a)) return std::get<bool>(a) ? b : c;
  if (op == OpCode::clip)
    return fold_binary(OpCode::minimum, *fold_binary(OpCode::maximum, a, b), c);
  if (op == OpCode::fma) {
    return computed(std::fma(to_real(a).nearest, to_real(b).nearest, to_real(c).nearest));
  }
  return std::nullopt;
}

}  // namespace

std::optional<Literal> fold(const OpDef& op, std::span<const Literal> operands) {
  Folded result;
  if (operands.size() == 1) result = fold_unary(op.code, operands[0]);
  if (operands.size() == 2) result = fold_binary(op.code, operands[0], operands[1]);
  if (operands.size() == 3) result = fold_ternary(op.code, operands[0], operands[1], operands[2]);
  if (!result && !op.symbol.empty()) {
    throw InputError(fmt::format("'{}' takes integers, but got a float", op.symbol));
  }
  return result;
}

}  // namespace kw::syntax
