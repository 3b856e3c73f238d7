#include <algorithm>

#include "harness/oracle/reference/accumulators.h"
#include "harness/oracle/reference/support.h"

namespace kw::reference {
namespace {

/// Adds `term` to `sum`, and what the rounding loses to `lost`.
template <class Wide>
void two_sum(Wide& sum, Wide& lost, Wide term) {
  const Wide rounded = sum + term;
  const Wide taken = rounded - sum;
  lost += (sum - (rounded - taken)) + (term - taken);
  sum = rounded;
}

template <class T>
class FloatSum {
 public:
  void add(Intervals<T> terms, std::int64_t count, std::int64_t first) {
    support_.add(terms, count, first);
    Wide magnitude = 0;
    Wide below = 0;
    Wide above = 0;
#pragma omp simd reduction(+ : magnitude)
    for (std::int64_t i = 0; i < count; ++i) magnitude += std::abs(terms.value[i]);
    if (!terms.exact()) {
#pragma omp simd reduction(+ : below, above)
      for (std::int64_t i = 0; i < count; ++i) {
        below += Wide{terms.value[i]} - terms.low[i];
        above += Wide{terms.high[i]} - terms.value[i];
      }
    }
    if (!std::isfinite(magnitude + below + above)) return add_one_by_one(terms, count);
    add_values(terms.value, count);
    magnitude_ += magnitude;
    below_ += below;
    above_ += above;
    const auto are_multiples = [&](T of_one) {
      int fractions = 0;
      for (std::int64_t i = 0; i < count; ++i) fractions |= !is_whole(terms.value[i] * of_one);
      return fractions == 0;
    };
    if (grid_ == 1 && !are_multiples(grid_)) grid_ = kFinestGrid * kFinestGrid;
    if (grid_ == kFinestGrid * kFinestGrid && !are_multiples(grid_)) grid_ = kNoGrid;
  }

  void merge(const FloatSum& later) {
    add_compensated(later.sum_);
    lost_ += later.lost_;
    magnitude_ += later.magnitude_;
    below_ += later.below_;
    above_ += later.above_;
    certain_ += later.certain_;
    not_finite_ += later.not_finite_;
    unknown_ = unknown_ || later.unknown_;
    grid_ = std::max(grid_, later.grid_);
    support_.merge(later.support_);
  }

  Interval<T> finish(const FoldModel& model) const {
    const Interval<T> sum = total(model);
    if (model.fold == Fold::sum) return sum;
    if (model.terms == 0) return Interval<T>::nan();
    const auto value = static_cast<T>((sum_ + lost_ + not_finite_) / model.terms);
    if (std::isnan(sum.high)) return {value, sum.low, sum.high};
    return {value, std::min(value, least_mean(sum.low, model)),
            std::max(value, -least_mean(-sum.high, model))};
  }

 private:
  using Wide = Wider<T>;

  static constexpr T kNoGrid = Limits<T>::infinity();

  /// Several independent sums, so that they fill vector registers.
  void add_values(const T* values, std::int64_t count) {
    constexpr int kSums = 4;
    const std::int64_t rest = count < 4 * kSums ? 0 : count - count % kSums;
    Wide sums[kSums] = {};
    Wide lost[kSums] = {};
    for (std::int64_t i = 0; i < rest; i += kSums) {
#pragma omp simd
      for (int k = 0; k < kSums; ++k) two_sum<Wide>(sums[k], lost[k], values[i + k]);
    }
    for (int k = 0; rest > 0 && k < kSums; ++k) {
      add_compensated(sums[k]);
      lost_ += lost[k];
    }
    for (std::int64_t i = rest; i < count; ++i) add_compensated(values[i]);
  }

  void add_one_by_one(Intervals<T> terms, std::int64_t count) {
    grid_ = kNoGrid;
    for (std::int64_t i = 0; i < count; ++i) {
      const Interval<T> term = terms[i];
      if (std::isfinite(term.value)) {
        add_compensated(term.value);
      } else {
        not_finite_ += term.value;
      }
      if (term.is_finite()) {
        magnitude_ += std::abs(term.value);
        below_ += Wide{term.value} - term.low;
        above_ += Wide{term.high} - term.value;
      } else if (term.is_nan() || term.low == term.high) {
        certain_ += term.low;
      } else {
        unknown_ = true;
      }
    }
  }

  void add_compensated(Wide term) { two_sum(sum_, lost_, term); }

  Interval<T> total(const FoldModel& model) const {
    const Wide sum = sum_ + lost_;
    const auto value = static_cast<T>(sum + not_finite_);
    if (std::isnan(certain_)) return Interval<T>::nan();
    if (unknown_) return Interval<T>::anything(value);
    const Wide spread = below_ + above_;
    const FloatFormat* narrow = model.narrow_accumulator;
    const Wide largest_whole = narrow != nullptr ? 1 / narrow->unit_roundoff : kLargestWhole<T>;
    const Wide largest = narrow != nullptr ? narrow->largest : Limits<T>::max();
    const bool rounds = model.terms > 1 || narrow != nullptr;
    if (spread == 0 && magnitude_ * grid_ <= largest_whole && !model.running_mean &&
        !model.rounded_parts) {
      return Interval<T>::exactly(value);
    }
    // A merge of running means rounds the difference, its weight, their product and the sum. Along
    // a chain the weights of the differences add up to ln n, so only the sum's rounding recurs.
    const double levels = model.running_mean ? std::log2(model.terms + 1.0) + 1 : 0;
    const auto error_at = [&](double depth) {
      const double roundings = depth + 6 * std::min(depth, levels);
      return (growth<T>(roundings) + 4 * kRoundoff<Wide>)*(magnitude_ + spread);
    };
    Wide error =
        std::min(error_at(model.depth), error_at(support_.depth(model)) +
                                            2 * support_.rest() * (1 + growth<T>(model.depth)));
    if (model.flushes) error += model.terms * model.underflow;
    if (model.running_mean || model.rounded_parts)
      error += Wide{model.depth} * model.terms * model.underflow;
    if (!rounds) error = 0;

    // An order that takes all terms of one sign first comes closest to overflow.
    const bool can_rise = rounds && (magnitude_ + sum) / 2 + above_ + error > largest;
    const bool can_fall = rounds && (magnitude_ - sum) / 2 + below_ + error > largest;
    if ((can_rise || certain_ > 0) && (can_fall || certain_ < 0))
      return Interval<T>::anything(value);
    if (certain_ != 0) return Interval<T>::exactly(certain_);
    return {value, can_fall ? -Limits<T>::infinity() : static_cast<T>(sum - below_ - error),
            can_rise ? Limits<T>::infinity() : static_cast<T>(sum + above_ + error)};
  }

  /// By dividing or by multiplying with the reciprocal.
  static T least_mean(T sum, const FoldModel& model) {
    const auto count = static_cast<T>(model.terms);
    const T mean =
        std::min({sum / count, sum * (1 / count), sum * static_cast<T>(Wide{1} / model.terms),
                  static_cast<T>(Wide{sum} / model.terms)});
    if (!model.divide.any() || !std::isfinite(mean) || sum == 0) return mean;
    return static_cast<T>(mean - std::abs(mean) * model.divide.relative - model.underflow);
  }

  /// Of the finite values, with what rounding has lost of it.
  Wide sum_ = 0;
  Wide lost_ = 0;
  Wide magnitude_ = 0;
  /// How far the terms' ranges reach from their values, in all.
  Wide below_ = 0;
  Wide above_ = 0;
  /// The sum of the values that are not finite, and of those among them that are exact.
  T not_finite_ = 0;
  T certain_ = 0;
  bool unknown_ = false;
  /// Every term is a multiple of one over this.
  T grid_ = 1;
  Support<T> support_;
};

template <class T>
class IntegerSum {
 public:
  void add(Intervals<T> terms, std::int64_t count, std::int64_t) {
    for (std::int64_t i = 0; i < count; ++i) {
      sum_ += terms.value[i];
      below_ += Wide{terms.value[i]} - terms.low[i];
      above_ += Wide{terms.high[i]} - terms.value[i];
    }
  }

  void merge(const IntegerSum& later) {
    sum_ += later.sum_;
    below_ += later.below_;
    above_ += later.above_;
  }

  Interval<T> finish(const FoldModel&) const {
    const auto value = static_cast<T>(sum_);
    if (value - below_ < Limits<T>::min() || value + above_ > Limits<T>::max()) {
      return Interval<T>::anything(value);
    }
    return {value, static_cast<T>(value - below_), static_cast<T>(value + above_)};
  }

 private:
  using Wide = __int128;

  std::uint64_t sum_ = 0;
  Wide below_ = 0;
  Wide above_ = 0;
};

}  // namespace

AccumulatorFactory sum_accumulators(Lane lane) {
  return visit_lane(lane, []<class T>(T) -> AccumulatorFactory {
    using State = std::conditional_t<std::is_floating_point_v<T>, FloatSum<T>, IntegerSum<T>>;
    return AccumulatorsOf<T, State>::make;
  });
}

}  // namespace kw::reference
