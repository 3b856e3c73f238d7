#include "harness/timing/bench/statistics.h"

#include <algorithm>
#include <boost/math/distributions/students_t.hpp>
#include <cmath>
#include <limits>
#include <numeric>
#include <utility>

namespace kw {
namespace {

double lag_one_correlation(std::span<const double> values) {
  const double centre = mean(values);
  double products = 0;
  double squares = 0;
  for (std::size_t i = 0; i < values.size(); ++i) {
    squares += (values[i] - centre) * (values[i] - centre);
    if (i > 0) products += (values[i] - centre) * (values[i - 1] - centre);
  }
  return squares > 0 ? products / squares : 0;
}

Estimate estimate_from_stretches(std::span<const double> values, std::size_t most) {
  const std::size_t count = std::min(most, values.size());
  std::vector<double> stretches(count);
  for (std::size_t i = 0; i < count; ++i) {
    stretches[i] = midmean({values.begin() + i * values.size() / count,
                            values.begin() + (i + 1) * values.size() / count});
  }
  Estimate estimate = estimate_mean(stretches);
  // So few values understate their own correlation, by about (1 + 3r) / count.
  const double seen = lag_one_correlation(stretches);
  const double correlation = std::clamp(seen + (1 + 3 * seen) / count, 0.0, 0.9);
  estimate.standard_error *= std::sqrt((1 + correlation) / (1 - correlation));
  return estimate;
}

}  // namespace

double mean(std::span<const double> values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / values.size();
}

double quantile(std::vector<double> values, double share) {
  std::ranges::sort(values);
  const double place = share * (values.size() - 1);
  const auto below = static_cast<std::size_t>(place);
  return std::lerp(values[below], values[std::min(below + 1, values.size() - 1)], place - below);
}

double median(std::vector<double> values) { return quantile(std::move(values), 0.5); }

double midmean(std::vector<double> values) {
  std::ranges::sort(values);
  const std::size_t trimmed = (values.size() + 1) / 4;
  return mean(std::span(values).subspan(trimmed, values.size() - 2 * trimmed));
}

double standard_deviation(std::span<const double> values) {
  if (values.size() < 2) return 0;
  const double centre = mean(values);
  double squares = 0;
  for (const double value : values) squares += (value - centre) * (value - centre);
  return std::sqrt(squares / (values.size() - 1));
}

double relative_deviation(std::span<const double> values) {
  const double centre = mean(values);
  return centre > 0 ? standard_deviation(values) / centre : 0;
}

double Estimate::half_width(double risk) const {
  if (degrees_of_freedom <= 0) return std::numeric_limits<double>::infinity();
  // Boost tries its functions when the library is loaded. In long double, which valgrind narrows,
  // one of them would throw there.
  using InDouble = boost::math::policies::policy<boost::math::policies::promote_double<false>>;
  const boost::math::students_t_distribution<double, InDouble> distribution(degrees_of_freedom);
  return standard_error * boost::math::quantile(distribution, 1 - risk / 2);
}

Estimate estimate_mean(std::span<const double> values) {
  return {mean(values), standard_deviation(values) / std::sqrt(values.size()), values.size() - 1.0};
}

Estimate estimate_series(std::span<const double> values) {
  Estimate estimate = estimate_from_stretches(values, 10);
  // Ten stretches can look unrelated by chance where forty show the correlation.
  estimate.standard_error =
      std::max(estimate.standard_error, estimate_from_stretches(values, 40).standard_error);
  return estimate;
}

Estimate difference(const Estimate& a, const Estimate& b) {
  Estimate result{a.value - b.value, std::hypot(a.standard_error, b.standard_error),
                  std::min(a.degrees_of_freedom, b.degrees_of_freedom)};
  if (result.degrees_of_freedom > 0 && result.standard_error > 0) {
    const auto weight = [&](const Estimate& side) {
      return std::pow(side.standard_error / result.standard_error, 4) / side.degrees_of_freedom;
    };
    result.degrees_of_freedom = 1 / (weight(a) + weight(b));
  }
  return result;
}

}  // namespace kw
