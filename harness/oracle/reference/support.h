#pragma once

#include <algorithm>
#include <cstdint>

#include "harness/oracle/reference/error_model.h"
#include "harness/oracle/reference/tile.h"

namespace kw::reference {

/// The terms of a row that are large enough to matter. Adding zero is exact, and adding a tiny term
/// errs by no more than that term. So in any order a sum has at most one rounding for each term of
/// its support, and a row that is nearly all zeros has a bound of a few ulps at any length.
template <class T>
class Support {
 public:
  void add(Intervals<T> terms, std::int64_t count, std::int64_t first) {
    const auto size = [&](std::int64_t i) {
      return std::max(std::abs(terms.low[i]), std::abs(terms.high[i]));
    };
    T peak = 0;
#pragma omp simd reduction(max : peak)
    for (std::int64_t i = 0; i < count; ++i) peak = size(i) > peak ? size(i) : peak;
    if (peak == 0) return;
    const T threshold = peak * kNegligible;
    int large = 0;
    T rest = 0;
#pragma omp simd reduction(+ : large, rest)
    for (std::int64_t i = 0; i < count; ++i) {
      large += size(i) > threshold ? 1 : 0;
      rest += size(i) > threshold ? T{0} : size(i);
    }
    Support run;
    run.peak_ = peak;
    run.count_ = large;
    run.rest_ = rest;
    std::int64_t start = 0;
    while (start < count && !(size(start) > threshold)) ++start;
    run.first_ = first + start;
    merge(run);
  }

  void merge(Support later) {
    later.shrink_beside(peak_);
    shrink_beside(later.peak_);
    peak_ = std::max(peak_, later.peak_);
    count_ += later.count_;
    rest_ += later.rest_;
    first_ = std::min(first_, later.first_);
  }

  /// The most roundings that matter on any term's way. A running mean is rounded by zeros too, once
  /// it has left zero, so it gains only where the support is the end of the row.
  double depth(const FoldModel& model) const {
    if (!model.runs_on_zeros) return model.depth_among(count_);
    const bool ends_the_row = first_ >= model.terms - kLongestTail;
    return model.foreign && ends_the_row ? model.depth_among(count_ + kRoundingsOfMerges)
                                         : model.depth;
  }

  /// The sum of the magnitudes of the other terms.
  Wider<T> rest() const { return rest_; }

 private:
  static constexpr T kNegligible = kRoundoff<T> / 4096;
  static constexpr std::int64_t kLongestTail = 64;
  static constexpr std::int64_t kRoundingsOfMerges = 16;

  void shrink_beside(T peak) {
    if (peak_ > peak * kNegligible) return;
    rest_ += Wider<T>{peak_} * count_;
    count_ = 0;
    first_ = Limits<std::int64_t>::max();
  }

  T peak_ = 0;
  std::int64_t count_ = 0;
  std::int64_t first_ = Limits<std::int64_t>::max();
  Wider<T> rest_ = 0;
};

}  // namespace kw::reference
