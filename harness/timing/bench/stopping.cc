#include "harness/timing/bench/stopping.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "harness/timing/bench/statistics.h"

namespace kw {
namespace {

/// Fewer samples say little about the shape of their distribution.
constexpr std::size_t kLeastForShape = 100;

/// A kernel that is noisy by nature stays so, and is done once its typical time is known as well.
bool is_quiet(std::span<const double> times, double noise) {
  if (relative_deviation(times) <= noise) return true;
  if (times.size() < kLeastForShape) return false;
  const Estimate typical = estimate_series(times);
  return typical.half_width(0.05) <= noise * typical.value;
}

/// Whether the later half of the samples has left the entropy of their histogram where it was.
bool has_settled(std::span<const double> times, double noise) {
  constexpr double kSettledBits = 0.1;
  if (times.size() < kLeastForShape) return false;
  const auto weight = [](double count) { return count > 0 ? count * std::log2(count) : 0; };
  std::map<double, double> bins;
  double weights = 0;
  std::vector<double> entropies;
  for (const double time : times) {
    double& count = bins[std::floor(std::log(time) / noise)];
    weights += weight(count + 1) - weight(count);
    ++count;
    const double total = entropies.size() + 1;
    entropies.push_back(std::log2(total) - weights / total);
  }
  const auto [least, most] = std::ranges::minmax(std::span(entropies).subspan(times.size() / 2));
  return most - least <= kSettledBits;
}

}  // namespace

bool has_enough(std::span<const double> times, double seconds, const TimingOptions& options) {
  if (std::ssize(times) < options.samples) return false;
  if (options.stop == StopRule::count) return true;
  if (seconds < options.min_seconds) return false;
  const double noise = options.noise_percent / 100;
  return options.stop == StopRule::noise ? is_quiet(times, noise) : has_settled(times, noise);
}

}  // namespace kw
