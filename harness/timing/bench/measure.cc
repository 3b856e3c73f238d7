#include "harness/timing/bench/measure.h"

#include <algorithm>
#include <utility>

#include "harness/timing/bench/statistics.h"
#include "harness/timing/bench/stopping.h"

namespace kw {
namespace {

/// Reading CUPTI's records has a fixed cost, so samples are taken in rounds that grow.
int round_size(int kept, double seconds_each, double seconds_left, const TimingOptions& options) {
  constexpr int kLeast = 16;
  constexpr int kMost = 256;
  const int wanted = kept < options.samples ? options.samples - kept : std::max(kLeast, kept / 4);
  const double affordable = seconds_left / std::max(seconds_each, 1e-9);
  return static_cast<int>(std::clamp<double>(affordable, 1, std::min(wanted, kMost)));
}

double time_batches(Sampler& sampler, const Call& call, double cold_us) {
  // A blocked stream queues about a thousand launches.
  constexpr int kMostCalls = 64;
  constexpr double kBatchUs = 10'000;
  const double fitting = kBatchUs / std::max(cold_us, 1.0);
  const auto count = static_cast<int>(std::clamp<double>(fitting, 2, kMostCalls));
  std::vector<double> batches(fitting < 1 ? 1 : 3);
  for (double& batch : batches) batch = sampler.batch_us(call, count);
  return median(std::move(batches));
}

}  // namespace

bool is_throttled(const Timing& sample, const TimingOptions& options) {
  return sample.clock_share > 0 && 100 * sample.clock_share < options.throttle_percent;
}

void recover(Sampler& sampler, double deadline) {
  constexpr double kSeconds = 0.05;
  sampler.pause(std::clamp(deadline - sampler.seconds(), 0.0, kSeconds));
}

std::vector<double> column(std::span<const Timing> samples, double Timing::* figure) {
  std::vector<double> values(samples.size());
  std::ranges::transform(samples, values.begin(), figure);
  return values;
}

Timing medians(std::span<const Timing> samples) {
  Timing timing;
  for (const auto figure :
       {&Timing::kernel_us, &Timing::span_us, &Timing::clock_mhz, &Timing::clock_share}) {
    timing.*figure = median(column(samples, figure));
  }
  const std::size_t parts = samples[0].parts.size();
  if (std::ranges::any_of(samples, [&](const Timing& s) { return s.parts.size() != parts; })) {
    return timing;
  }
  for (std::size_t i = 0; i < parts; ++i) {
    std::vector<double> times(samples.size());
    std::ranges::transform(samples, times.begin(), [&](const Timing& s) { return s.parts[i].us; });
    timing.parts.push_back({samples[0].parts[i].name, median(std::move(times))});
  }
  return timing;
}

Measurement measure(Sampler& sampler, const Call& call, const TimingOptions& options) {
  sampler.warm_up(call);
  const double start = sampler.seconds();
  const double deadline = start + options.max_seconds;
  Measurement result;
  std::vector<Timing> throttled;
  for (int size = 1;;) {
    const double round_start = sampler.seconds();
    int dropped = 0;
    for (Timing& sample : sampler.cold(std::vector(size, &call))) {
      const bool drop = is_throttled(sample, options);
      dropped += drop ? 1 : 0;
      (drop ? throttled : result.samples).push_back(std::move(sample));
    }
    const double now = sampler.seconds();
    if (has_enough(column(result.samples, &Timing::kernel_us), now - start, options)) break;
    result.timed_out = now >= deadline;
    if (result.timed_out) break;
    if (2 * dropped > size) recover(sampler, deadline);
    size = round_size(result.samples.size(), (now - round_start) / size,
                      deadline - sampler.seconds(), options);
  }
  result.throttled = throttled.size();
  result.only_throttled = result.samples.empty();
  if (result.only_throttled) result.samples = std::move(throttled);
  if (options.batch) {
    result.batch_us = time_batches(sampler, call, median(column(result.samples, &Timing::span_us)));
  }
  return result;
}

}  // namespace kw
