#pragma once

#include <cmath>
#include <random>

#include "harness/timing/bench/sampler.h"

namespace kw::test {

/// A GPU and a wall clock made of arithmetic. A call says how long it takes, by `takes`.
class SyntheticSampler final : public Sampler {
 public:
  /// What evicting L2 adds to the wall time of each sample.
  static constexpr double kOverheadUs = 150;

  Call takes(std::function<double()> us) {
    return [this, us = std::move(us)](void*) { last_us_ = us(); };
  }

  void warm_up(const Call& /*call*/) override { ++warm_ups; }

  std::vector<Timing> cold(std::span<const Call* const> calls) override {
    std::vector<Timing> timings;
    for (const Call* call : calls) {
      (*call)(nullptr);
      timings.push_back({last_us_, last_us_, {}, 2000 * clock_share(), clock_share()});
      now += (last_us_ + kOverheadUs) / 1e6;
    }
    return timings;
  }

  double batch_us(const Call& call, int count) override {
    call(nullptr);
    now += count * last_us_ / 1e6;
    return last_us_;
  }

  double seconds() override { return now; }
  void pause(double seconds) override {
    now += seconds;
    paused += seconds;
  }

  std::function<double()> clock_share = [] { return 1; };
  double now = 0;
  double paused = 0;
  int warm_ups = 0;

 private:
  double last_us_ = 0;
};

/// Factors around 1, each of which keeps `memory` of the one before.
class Noise {
 public:
  Noise(double deviation, double memory, std::uint64_t seed)
      : deviation_(deviation), memory_(memory), random_(seed), level_(normal_(random_)) {}

  double operator()() {
    level_ = memory_ * level_ + std::sqrt(1 - memory_ * memory_) * normal_(random_);
    return std::exp(deviation_ * level_);
  }

 private:
  double deviation_;
  double memory_;
  std::mt19937_64 random_;
  std::normal_distribution<double> normal_;
  double level_;
};

}  // namespace kw::test
