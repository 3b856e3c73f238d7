#include "harness/timing/compare/interleave.h"

#include <algorithm>
#include <cmath>
#include <random>
#include <vector>

#include "harness/timing/bench/measure.h"
#include "harness/timing/bench/statistics.h"

namespace kw {
namespace {

constexpr std::size_t kPairsAtFirstLook = 80;
/// Each look at the pairs so far is a chance to be wrong, so the looks share the risk.
constexpr int kMostLooks = 10;

class Pairs {
 public:
  Pairs(Sampler& sampler, const TimingOptions& timing, ComparedTime metric, std::uint64_t seed)
      : sampler_(sampler),
        timing_(timing),
        figure_(metric == ComparedTime::span ? &Timing::span_us : &Timing::kernel_us),
        random_(seed),
        deadline_(sampler.seconds() + timing.max_seconds) {}

  /// False if the time ran out first.
  bool gather(const Call& old_call, const Call& new_call, std::size_t wanted) {
    constexpr double kMostInRound = 40;
    while (log_ratios.size() < wanted) {
      const double start = sampler_.seconds();
      const int dropped = take_round(old_call, new_call);
      const double now = sampler_.seconds();
      if (now >= deadline_) return false;
      if (2 * dropped > round_) recover(sampler_, deadline_);
      const double affordable = (deadline_ - now) / std::max((now - start) / round_, 1e-9);
      round_ = 2 * static_cast<int>(std::clamp(affordable, 2.0, kMostInRound) / 2);
    }
    return true;
  }

  std::vector<double> old_times;
  std::vector<double> new_times;
  std::vector<double> log_ratios;
  int throttled = 0;

 private:
  /// Of every two pairs, one has the old call first. Returns how many were throttled.
  int take_round(const Call& old_call, const Call& new_call) {
    std::vector<const Call*> calls;
    std::vector<bool> old_first;
    for (int i = 0; i < round_; ++i) {
      old_first.push_back(i % 2 == 0 ? random_() % 2 == 0 : !old_first.back());
      calls.push_back(old_first.back() ? &old_call : &new_call);
      calls.push_back(old_first.back() ? &new_call : &old_call);
    }
    const std::vector<Timing> samples = sampler_.cold(calls);
    int dropped = 0;
    for (int i = 0; i < round_; ++i) {
      const Timing& before = samples[2 * i + (old_first[i] ? 0 : 1)];
      const Timing& after = samples[2 * i + (old_first[i] ? 1 : 0)];
      if (is_throttled(before, timing_) || is_throttled(after, timing_)) {
        ++dropped;
        continue;
      }
      // A call that launches nothing takes no time.
      old_times.push_back(std::max(before.*figure_, kUnresolvedUs));
      new_times.push_back(std::max(after.*figure_, kUnresolvedUs));
      log_ratios.push_back(std::log(new_times.back() / old_times.back()));
    }
    throttled += dropped;
    return dropped;
  }

  Sampler& sampler_;
  const TimingOptions& timing_;
  double Timing::* figure_;
  std::mt19937_64 random_;
  double deadline_;
  int round_ = 2;
};

}  // namespace

Interleaving interleave(Sampler& sampler, const Call& old_call, const Call& new_call,
                        const TimingOptions& timing, const CompareOptions& options,
                        std::uint64_t seed) {
  sampler.warm_up(old_call);
  sampler.warm_up(new_call);
  Pairs pairs(sampler, timing, options.metric, seed);
  const std::size_t least = std::max<std::size_t>(kPairsAtFirstLook, timing.samples);
  Interleaving result;
  for (int look = 0; look < kMostLooks; ++look) {
    const bool in_time = pairs.gather(old_call, new_call, least << look);
    if (pairs.log_ratios.empty()) break;
    const Estimate log_ratio = estimate_series(pairs.log_ratios);
    const double old_us = midmean(pairs.old_times);
    const double sampling = log_ratio.half_width(kComparisonRisk / kMostLooks);
    const double resolution = kUnresolvedUs / old_us;
    result.comparison =
        make_comparison(old_us, midmean(pairs.new_times), log_ratio.value, sampling + resolution);
    if (!in_time || sampling < resolution / 4 ||
        result.comparison->verdict(options.threshold) != SpeedChange::cannot_tell) {
      break;
    }
  }
  result.pairs = pairs.log_ratios.size();
  result.throttled_pairs = pairs.throttled;
  return result;
}

}  // namespace kw
