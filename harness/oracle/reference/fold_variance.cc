#include <algorithm>

#include "harness/oracle/reference/accumulators.h"
#include "harness/oracle/reference/support.h"
#include "support/check.h"

namespace kw::reference {
namespace {

template <class T>
class Variance {
 public:
  void add(Intervals<T> terms, std::int64_t count, std::int64_t first) {
    // Deviations are taken from the first term, so that a large mean costs the reference nothing.
    const Wide origin = terms.value[0];
    Wide sum = 0;
    T least = terms.value[0];
    T most = least;
#pragma omp simd reduction(+ : sum) reduction(min : least) reduction(max : most)
    for (std::int64_t i = 0; i < count; ++i) {
      sum += terms.value[i] - origin;
      least = terms.value[i] < least ? terms.value[i] : least;
      most = terms.value[i] > most ? terms.value[i] : most;
    }
    const Wide mean = sum / count;
    Wide squares = 0;
#pragma omp simd reduction(+ : squares)
    for (std::int64_t i = 0; i < count; ++i) {
      const Wide deviation = terms.value[i] - origin - mean;
      squares += deviation * deviation;
    }
    Variance run;
    run.count_ = count;
    run.origin_ = origin;
    run.mean_ = mean;
    run.squares_ = squares;
    run.least_ = least;
    run.most_ = most;
    run.support_.add(terms, count, first);
    run.nan_ = terms.exact() && !std::isfinite(sum);
    for (std::int64_t i = 0; !terms.exact() && i < count; ++i) run.add_range(terms[i]);
    merge(run);
  }

  void merge(const Variance& later) {
    if (count_ == 0) origin_ = later.origin_;
    const Wide share = later.count_ / (count_ + later.count_);
    const Wide step = (later.origin_ - origin_) + (later.mean_ - mean_);
    squares_ += later.squares_ + step * step * count_ * share;
    mean_ += step * share;
    count_ += later.count_;
    squared_errors_ += later.squared_errors_;
    least_ = std::min(least_, later.least_);
    most_ = std::max(most_, later.most_);
    nan_ = nan_ || later.nan_;
    support_.merge(later.support_);
  }

  /// The rounding of a partial mean acts as a shift of the terms below it. So a kernel finds, to a
  /// few roundings per level, the variance of shifted terms, and their standard deviation differs
  /// from the true one by no more than the RMS of the shifts.
  Interval<T> finish(const FoldModel& model) const {
    if (nan_ || model.terms == 0) return Interval<T>::nan();
    const Wide divisor = std::max<Wide>(count_ - model.correction, 0);
    const auto value = static_cast<T>(squares_ / divisor);
    const Wide deviation = std::sqrt(squares_ / count_);
    const Wide operand_shift = std::sqrt(squared_errors_ / count_);
    const Wide range = Wide{most_} - least_ + 2 * operand_shift;
    const Wide rms = std::hypot(origin_ + mean_, deviation) + operand_shift;
    if (!(std::max(range * range, rms) * count_ < Limits<T>::max() / 2)) {
      return Interval<T>::anything(value);
    }
    if (model.terms == 1) return Interval<T>::exactly(value);

    // Zeros and then a few terms that cancel: every partial mean is zero until the last steps.
    const bool is_sparse = support_.depth(model) < model.depth && support_.rest() == 0 &&
                           std::abs(origin_ + mean_) * count_ <= kRoundoff<T> * range;
    const double depth = is_sparse ? support_.depth(model) : model.depth;
    // The weights of the differences that move one term's mean add up to about ln n.
    const Wide differences =
        is_sparse ? 2 * rms : std::min<Wide>(depth, std::log(count_) + 1) * range;
    const Wide shift = operand_shift + (growth<T>(depth + 2) + model.divide.relative) * rms +
                       (4 * kRoundoff<T> + model.divide.relative) * differences +
                       Wide{model.depth} * model.underflow;
    // A correction near the count magnifies the rounding of the divisor.
    const Wide relative = growth<T>(2 * depth + 8) + 2 * model.divide.relative +
                          (divisor > 0 ? 2 * kRoundoff<T> * count_ / divisor : 0);
    const Wide lost = range > 0 ? Wide{4} * model.underflow : 0;
    const Wide least = std::max<Wide>(deviation - shift, 0);
    const Wide low = std::max<Wide>(least * least * std::max<Wide>(1 - relative, 0) - lost, 0);
    const Wide high = (deviation + shift) * (deviation + shift) * (1 + relative) + lost;
    if (divisor == 0 && low == 0) return Interval<T>::anything(value);
    return {value, static_cast<T>(low * count_ / divisor), static_cast<T>(high * count_ / divisor)};
  }

 private:
  using Wide = Wider<T>;

  void add_range(const Interval<T>& term) {
    nan_ = nan_ || term.is_nan() || (std::isinf(term.low) && term.low == term.high);
    const Wide error = std::max(Wide{term.high} - term.value, Wide{term.value} - term.low);
    squared_errors_ += error * error;
  }

  Wide count_ = 0;
  Wide origin_ = 0;
  /// Measured from the origin.
  Wide mean_ = 0;
  Wide squares_ = 0;
  /// Of the terms themselves.
  Wide squared_errors_ = 0;
  T least_ = Limits<T>::infinity();
  T most_ = -Limits<T>::infinity();
  bool nan_ = false;
  Support<T> support_;
};

}  // namespace

AccumulatorFactory variance_accumulators(Lane lane) {
  if (lane == Lane::f32) return AccumulatorsOf<float, Variance<float>>::make;
  check(lane == Lane::f64, "var takes floats");
  return AccumulatorsOf<double, Variance<double>>::make;
}

}  // namespace kw::reference
