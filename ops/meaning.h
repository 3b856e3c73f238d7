#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "ir/dtype.h"
#include "ir/op_def.h"

namespace kw {

/// The host type that holds a dtype's values: the widest of its kind, except that floats narrower
/// than f64 are held as float. Bool is held as 0 or 1 in an i64.
enum class Lane : std::uint8_t { f32, f64, i64, u64 };

inline Lane lane_of(DType dtype) {
  if (is_float(dtype)) return dtype == DType::f64 ? Lane::f64 : Lane::f32;
  return is_unsigned_integer(dtype) ? Lane::u64 : Lane::i64;
}

/// Calls `action` with a value of the lane's C++ type.
template <class Action>
decltype(auto) visit_lane(Lane lane, Action&& action) {
  switch (lane) {
    case Lane::f32:
      return action(float{});
    case Lane::f64:
      return action(double{});
    case Lane::i64:
      return action(std::int64_t{});
    case Lane::u64:
      break;
  }
  return action(std::uint64_t{});
}

/// More precise than the float type T.
template <class T>
using Wider = std::conditional_t<std::is_same_v<T, float>, double, long double>;

/// Applies an elementwise op to `count` elements, correctly rounded to the result's lane. The
/// caller then rounds or wraps the result to `dtype`.
using ArrayFunction = void (*)(const void* const* operands, void* result, std::size_t count,
                               DType dtype);

/// How an elementwise op varies between two values of an operand, which tells the reference where
/// to look for its extremes.
enum class Trend : std::uint8_t {
  /// Monotone in each operand on each side of zero, unless an integer wraps.
  monotone,
  /// Changes only where its two operands meet.
  equality,
  /// Stays in [-1, 1], and so does its second derivative.
  wave,
  /// As `monotone`, except in the exponent of a negative base, and for integers.
  power,
  erratic,
};

/// How far a device's f32 result may lie from the true one under MathMode::fast. `x` is the first
/// operand.
struct FastBudget {
  double ulps = 0;
  double ulps_per_x = 0;
  double absolute = 0;
  double absolute_per_x = 0;
  /// Of the last operand.
  double ulps_per_y = 0;
};

/// How far a device's result may lie from the correctly rounded one, in units in the last place.
struct Budget {
  double cuda_f32 = 0;
  double cuda_f64 = 0;
  double hip_f32 = 0;
  double hip_f64 = 0;
  FastBudget fast = {};
};

/// What a reduction computes.
enum class Fold : std::uint8_t {
  sum,
  prod,
  max,
  min,
  mean,
  var,
  all,
  any,
  argmax,
  argmin,
  logsumexp
};

/// The reference semantics of an elementwise op or a reduction.
struct Meaning {
  /// By the lane of the last operand; null for one that the op does not take.
  std::array<ArrayFunction, 4> functions = {};
  Trend trend = Trend::monotone;
  Budget budget = {};
  /// Reductions, scans and `index_add` only.
  Fold fold = Fold::sum;
  /// In place of `functions`, for an op that the lane does not tell enough.
  ArrayFunction (*by_dtype)(DType last_operand) = nullptr;

  ArrayFunction function(DType last_operand) const {
    return by_dtype != nullptr ? by_dtype(last_operand)
                               : functions[static_cast<std::size_t>(lane_of(last_operand))];
  }
};

}  // namespace kw
