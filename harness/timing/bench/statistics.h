#pragma once

#include <span>
#include <vector>

namespace kw {

// Each needs at least one value.
double mean(std::span<const double> values);
/// Interpolates between neighbours. `share` is from 0 to 1.
double quantile(std::vector<double> values, double share);
double median(std::vector<double> values);
/// The mean of the middle half. It ignores outliers as a median does, but is not held to the steps
/// of the timer.
double midmean(std::vector<double> values);
/// Zero for one value.
double standard_deviation(std::span<const double> values);
/// Over the mean; zero if that is.
double relative_deviation(std::span<const double> values);

struct Estimate {
  double value = 0;
  double standard_error = 0;
  /// Zero if the values were too few to tell the error.
  double degrees_of_freedom = 0;

  /// Of the interval that misses the truth with probability `risk`. It may be infinite.
  double half_width(double risk) const;
};

/// The mean of independent values.
Estimate estimate_mean(std::span<const double> values);

/// The typical value of a series in which neighbours may be alike. The error comes from how ten
/// or forty consecutive stretches differ, and is widened if those too follow each other.
Estimate estimate_series(std::span<const double> values);

/// `a - b`, of independent estimates (Welch's approximation).
Estimate difference(const Estimate& a, const Estimate& b);

}  // namespace kw
