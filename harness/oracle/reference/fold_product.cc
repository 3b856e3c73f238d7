#include <algorithm>

#include "harness/oracle/reference/accumulators.h"

namespace kw::reference {
namespace {

/// A product of magnitudes that neither overflows nor underflows on the way.
template <class Wide>
struct ScaledProduct {
  Wide fraction = 1;
  std::int64_t exponent = 0;

  void multiply(Wide factor, std::int64_t factor_exponent = 0) {
    fraction *= factor;
    exponent += factor_exponent;
    if ((fraction < 0x1p-256 || fraction > 0x1p256) && std::isnormal(fraction)) {
      int shift = 0;
      fraction = std::frexp(fraction, &shift);
      exponent += shift;
    }
  }
  void multiply(const ScaledProduct& other) { multiply(other.fraction, other.exponent); }

  Wide value() const {
    return std::ldexp(fraction,
                      static_cast<int>(std::clamp<std::int64_t>(exponent, -40000, 40000)));
  }
};

template <class T>
class FloatProduct {
 public:
  void add(Intervals<T> factors, std::int64_t count, std::int64_t) {
    for (std::int64_t i = 0; i < count; ++i) add_factor(factors[i]);
  }

  void merge(const FloatProduct& later) {
    for (const auto part : {&FloatProduct::value_, &FloatProduct::least_, &FloatProduct::most_,
                            &FloatProduct::peak_, &FloatProduct::trough_}) {
      (this->*part).multiply(later.*part);
    }
    rounding_factors_ += later.rounding_factors_;
    negative_ = negative_ != later.negative_;
    for (const auto flag :
         {&FloatProduct::either_sign_, &FloatProduct::has_fraction_, &FloatProduct::can_be_zero_,
          &FloatProduct::nan_, &FloatProduct::unknown_}) {
      this->*flag = this->*flag || later.*flag;
    }
  }

  Interval<T> finish(const FoldModel& model) const {
    const auto value = static_cast<T>(negative_ ? -value_.value() : value_.value());
    if (nan_) return Interval<T>::nan();
    if (unknown_) return Interval<T>::anything(value);
    // Only a zero times an infinity gives NaN at both ends.
    if (std::isnan(least_.fraction) && std::isnan(most_.fraction)) return Interval<T>::nan();

    // Unlike in a sum, every rounding reaches the result, however deep the tree is.
    const bool exact =
        rounding_factors_ <= 1 || (!has_fraction_ && peak_.value() <= kLargestWhole<T>);
    const Wide error = exact ? 0 : growth<T>(1.001 * static_cast<double>(rounding_factors_ - 1));
    const Wide shrink = std::max<Wide>(1 - error, 0);
    const Wide peak = peak_.value() * (1 + error);
    const bool can_overflow = model.terms > 1 && peak > Limits<T>::max();
    const bool can_underflow = model.terms > 1 && trough_.value() * shrink < Limits<T>::min();
    if (can_overflow && (can_underflow || can_be_zero_)) {
      return Interval<T>::anything(value);
    }
    const Wide lost =
        can_underflow && most_.fraction != 0 ? peak * model.terms * model.underflow : 0;
    const auto low =
        static_cast<T>(shrink == 0 ? 0 : std::max<Wide>(least_.value() * shrink - lost, 0));
    const T high =
        can_overflow ? Limits<T>::infinity() : static_cast<T>(most_.value() * (1 + error) + lost);
    if (either_sign_) return {value, -high, high};
    return negative_ ? Interval<T>{value, -high, -low} : Interval<T>{value, low, high};
  }

 private:
  using Wide = Wider<T>;

  void add_factor(const Interval<T>& factor) {
    value_.multiply(std::abs(factor.value));
    negative_ = negative_ != std::signbit(factor.value);
    nan_ = nan_ || factor.is_nan();
    unknown_ = unknown_ || factor.is_anything();
    if (std::isnan(factor.high)) return;
    const T least = factor.spans_zero() ? 0 : std::min(std::abs(factor.low), std::abs(factor.high));
    const T most = std::max(std::abs(factor.low), std::abs(factor.high));
    least_.multiply(least);
    most_.multiply(most);
    if (most > 1) peak_.multiply(most);
    if (least < 1 && most > 0) trough_.multiply(least);
    either_sign_ = either_sign_ || factor.spans_zero();
    can_be_zero_ = can_be_zero_ || least == 0;
    has_fraction_ = has_fraction_ || least != most || !is_whole(most);
    int exponent = 0;
    if (least != most || std::frexp(most, &exponent) != T{0.5}) ++rounding_factors_;
  }

  ScaledProduct<Wide> value_;
  ScaledProduct<Wide> least_;
  ScaledProduct<Wide> most_;
  /// The largest and the smallest nonzero partial product in any order.
  ScaledProduct<Wide> peak_;
  ScaledProduct<Wide> trough_;
  /// Those that are not powers of two.
  std::int64_t rounding_factors_ = 0;
  bool negative_ = false;
  bool either_sign_ = false;
  bool has_fraction_ = false;
  bool can_be_zero_ = false;
  bool nan_ = false;
  bool unknown_ = false;
};

template <class T>
class IntegerProduct {
 public:
  void add(Intervals<T> factors, std::int64_t count, std::int64_t) {
    for (std::int64_t i = 0; i < count; ++i) {
      product_ *= factors.value[i];
      exact_ = exact_ && factors.low[i] == factors.high[i];
    }
  }

  void merge(const IntegerProduct& later) {
    product_ *= later.product_;
    exact_ = exact_ && later.exact_;
  }

  Interval<T> finish(const FoldModel&) const {
    const auto value = static_cast<T>(product_);
    return exact_ ? Interval<T>::exactly(value) : Interval<T>::anything(value);
  }

 private:
  std::uint64_t product_ = 1;
  bool exact_ = true;
};

}  // namespace

AccumulatorFactory product_accumulators(Lane lane) {
  return visit_lane(lane, []<class T>(T) -> AccumulatorFactory {
    using State =
        std::conditional_t<std::is_floating_point_v<T>, FloatProduct<T>, IntegerProduct<T>>;
    return AccumulatorsOf<T, State>::make;
  });
}

}  // namespace kw::reference
