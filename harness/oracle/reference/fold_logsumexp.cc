#include <algorithm>

#include "harness/oracle/reference/accumulators.h"
#include "support/check.h"

namespace kw::reference {
namespace {

/// Stands for `sum * exp(shift)`.
template <class T>
struct ExponentialSum {
  using Wide = Wider<T>;

  Wide shift = -Limits<Wide>::infinity();
  Wide sum = 0;
  /// At least the number of terms that the sum can show, and at most the least of them.
  std::int64_t visible = 0;
  Wide least_visible = Limits<Wide>::infinity();

  /// A term this far below the largest is lost in f64, even 2^40 times over.
  static constexpr Wide kInvisible = 80;

  static ExponentialSum of(const T* terms, std::int64_t count) {
    ExponentialSum run{.shift = *std::max_element(terms, terms + count)};
    for (std::int64_t i = 0; i < count; ++i) {
      run.sum += run.scaled(terms[i]);
      if (terms[i] < run.shift - kInvisible) continue;
      ++run.visible;
      run.least_visible = std::min<Wide>(run.least_visible, terms[i]);
    }
    return run;
  }

  /// Equal infinities must not give NaN.
  Wide scaled(Wide term) const { return term == shift ? 1 : std::exp(term - shift); }

  void merge(const ExponentialSum& other) {
    const ExponentialSum own = *this;
    shift = std::max(shift, other.shift);
    sum = own.sum * scaled(own.shift) + other.sum * scaled(other.shift);
    visible = 0;
    least_visible = Limits<Wide>::infinity();
    for (const ExponentialSum& part : {own, other}) {
      if (part.shift < shift - kInvisible) continue;
      visible += part.visible;
      least_visible = std::min(least_visible, part.least_visible);
    }
  }

  Wide logarithm() const { return shift + std::log(sum); }
};

template <class T>
class LogSumExp {
 public:
  void add(Intervals<T> terms, std::int64_t count, std::int64_t) {
    const Sum values = Sum::of(terms.value, count);
    value_.merge(values);
    low_.merge(terms.exact() ? values : Sum::of(terms.low, count));
    high_.merge(terms.exact() ? values : Sum::of(terms.high, count));
  }

  void merge(const LogSumExp& later) {
    value_.merge(later.value_);
    low_.merge(later.low_);
    high_.merge(later.high_);
  }

  Interval<T> finish(const FoldModel& model) const {
    const auto value = static_cast<T>(value_.logarithm());
    const Wide low = low_.logarithm();
    const Wide high = high_.logarithm();
    if (std::isnan(low)) return Interval<T>::nan();
    if (std::isinf(low) && low == high) return Interval<T>::exactly(value);
    // ln n bounds both the logarithm of the shifted sum and the mean distance of a term from the
    // maximum, weighted by its share.
    const double log_terms = std::log(static_cast<double>(model.terms));
    const Slack& exp = model.rescaled_exp;
    const double per_term = exp.relative + (exp.relative_per_x + kRoundoff<T>)*log_terms;
    const double depth = low == high ? model.depth_among(value_.visible) : model.depth;
    double of_sum = growth<T>(depth + 2) * (1 + per_term) + per_term;
    if (low == high && value_.shift == 0 && value_.least_visible == 0 &&
        value_.visible <= kLargestWhole<T>) {
      // A count of ones is exact. Parts may still be merged by their logarithms, as a tree.
      of_sum = std::min(of_sum, growth<T>((1 + log_terms) * (2 + log_terms)));
    }
    if (std::isnan(high) || of_sum >= 1) return Interval<T>::anything(value);
    const Wide error = -std::log1p(-of_sum) * (1 + model.log.relative) +
                       model.log.relative * log_terms + model.log.absolute;
    return {value, static_cast<T>(low - error), static_cast<T>(high + error)};
  }

 private:
  using Sum = ExponentialSum<T>;
  using Wide = Wider<T>;

  Sum value_;
  Sum low_;
  Sum high_;
};

}  // namespace

AccumulatorFactory logsumexp_accumulators(Lane lane) {
  if (lane == Lane::f32) return AccumulatorsOf<float, LogSumExp<float>>::make;
  check(lane == Lane::f64, "logsumexp takes floats");
  return AccumulatorsOf<double, LogSumExp<double>>::make;
}

}  // namespace kw::reference
