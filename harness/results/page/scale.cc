#include "harness/results/page/scale.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "harness/results/page/numbers.h"
#include "support/arithmetic.h"

namespace kw::page {
namespace {

/// Beyond these, a range or its step would overflow or vanish.
constexpr double kLargest = 1e100;
constexpr double kSmallest = 1e-100;

/// The first of 1, 2, 5, 10, 20 and so on that is no less.
double round_step(double least) {
  const double decade = std::pow(10, std::floor(std::log10(least)));
  for (const double factor : {1, 2, 5}) {
    if (factor * decade >= least) return factor * decade;
  }
  return 10 * decade;
}

std::string power_label(int exponent) {
  if (exponent < 0 || exponent >= 50) return fmt::format("2^{}", exponent);
  if (exponent <= 13) return std::to_string(1 << exponent);
  return fmt::format("{}{}i", 1 << exponent % 10, " KMGT"[exponent / 10]);
}

}  // namespace

Scale::Scale(std::span<const double> values, Spacing spacing, int most_ticks) {
  bool is_first = spacing != Spacing::from_zero;
  for (double value : values) {
    if (!std::isfinite(value)) continue;
    value = std::clamp(value, -kLargest, kLargest);
    low_ = is_first ? value : std::min(low_, value);
    high_ = is_first ? value : std::max(high_, value);
    is_first = false;
  }
  is_logarithmic_ = spacing == Spacing::powers_of_two && low_ > 0;
  if (is_logarithmic_) {
    fit_logarithmic(most_ticks);
  } else {
    fit_linear(spacing == Spacing::tight, most_ticks);
  }
}

void Scale::fit_logarithmic(int most_ticks) {
  const int first = static_cast<int>(std::floor(std::log2(low_)));
  const int last = std::max(static_cast<int>(std::ceil(std::log2(high_))), first + 1);
  low_ = first;
  high_ = last;
  const int step = static_cast<int>(ceil_div(last - first, most_ticks));
  for (int exponent = first; exponent <= last; exponent += step) {
    ticks_.push_back({std::exp2(exponent), power_label(exponent)});
  }
}

void Scale::fit_linear(bool is_tight, int most_ticks) {
  const double size = std::max(std::abs(low_), std::abs(high_));
  if (size < kSmallest) high_ = 1;
  if (high_ - low_ < size * 1e-4) {
    low_ -= size / 100;
    high_ += size / 100;
  }
  const double step = round_step((high_ - low_) / most_ticks);
  const double first = is_tight ? std::ceil(low_ / step) : std::floor(low_ / step);
  const double last = is_tight ? std::floor(high_ / step) : std::ceil(high_ / step);
  low_ = std::min(low_, first * step);
  high_ = std::max(high_, last * step);
  for (int i = 0; first + i <= last; ++i) {
    ticks_.push_back({(first + i) * step, short_text((first + i) * step)});
  }
}

double Scale::share(double value) const {
  const double share = ((is_logarithmic_ ? std::log2(value) : value) - low_) / (high_ - low_);
  return share > 0 ? std::min(share, 1.0) : 0;
}

}  // namespace kw::page
