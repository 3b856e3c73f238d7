#pragma once

#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "ops/meaning.h"

namespace kw::reference {

template <class T>
using Limits = std::numeric_limits<T>;

/// Orders values as numbers do, with -0 below +0. A NaN lies beyond one of the infinities.
template <class T>
auto order_key(T value) {
  if constexpr (std::is_floating_point_v<T>) {
    using Key = std::conditional_t<sizeof(T) == 4, std::int32_t, std::int64_t>;
    const auto bits = std::bit_cast<Key>(value);
    return bits ^ (bits >> Limits<Key>::digits & Limits<Key>::max());
  } else {
    return value;
  }
}

template <class T>
T lower(T a, T b) {
  return order_key(b) < order_key(a) ? b : a;
}
template <class T>
T higher(T a, T b) {
  return order_key(a) < order_key(b) ? b : a;
}

/// One element: the reference's value, and the range of what a legal kernel can hold in its place.
/// Both ends are NaN where it must hold NaN; only `high` is where it can hold anything at all.
template <class T>
struct Interval {
  T value;
  T low;
  T high;

  static Interval exactly(T value) { return {value, value, value}; }
  static Interval nan() { return exactly(Limits<T>::quiet_NaN()); }
  static Interval anything(T value) {
    if constexpr (std::is_floating_point_v<T>) {
      return {value, -Limits<T>::infinity(), Limits<T>::quiet_NaN()};
    } else {
      return {value, Limits<T>::min(), Limits<T>::max()};
    }
  }

  bool is_nan() const { return std::isnan(low); }
  bool is_anything() const { return std::isnan(high) && !is_nan(); }
  bool is_finite() const { return std::isfinite(low) && std::isfinite(high); }
  /// Whether it holds zero and something on each side of it, if only the other zero.
  bool spans_zero() const {
    const bool starts_below = order_key(low) < order_key(T{0});
    const bool ends_above = order_key(high) >= order_key(T{0});
    return starts_below & ends_above;
  }
};

/// The sign of a reduction's zero is unspecified.
template <class T>
Interval<T> with_either_zero(Interval<T> result) {
  if constexpr (std::is_floating_point_v<T>) {
    if (result.low == 0) result.low = -T{0};
    if (result.high == 0) result.high = T{0};
  }
  return result;
}

/// A bound under this share of the output's RMS, or of the element itself, decides the element.
inline constexpr double kDecisiveShare = 0.05;

/// The largest relative error of one rounding.
template <class T>
inline constexpr double kRoundoff = Limits<T>::epsilon() / 2;

/// Every whole number up to this one is a T.
template <class T>
inline constexpr T kLargestWhole = 2 / Limits<T>::epsilon();

/// Multiples of one over this are known to be exact, as whole numbers are. They stand in for those
/// in a narrow range.
inline constexpr int kFinestGrid = 16;

/// Not std::trunc, which does not vectorise on every host.
template <class T>
bool is_whole(T value) {
  constexpr T kUnitSpacing = kLargestWhole<T> / 2;
  const T magnitude = std::abs(value);
  return (magnitude >= kUnitSpacing) | (magnitude + kUnitSpacing - kUnitSpacing == magnitude);
}

}  // namespace kw::reference
