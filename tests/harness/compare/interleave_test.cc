#include "harness/timing/compare/interleave.h"

#include <gtest/gtest.h>

#include <map>

#include "tests/harness/bench/synthetic_sampler.h"

namespace kw::test {
namespace {

TEST(SpeedChange, NeedsTheWholeInterval) {
  const auto verdict = [](double low, double high) {
    return Comparison{.low = low, .high = high}.verdict(0.01);
  };
  EXPECT_EQ(verdict(0.011, 0.5), SpeedChange::slower);
  EXPECT_EQ(verdict(-0.5, -0.011), SpeedChange::faster);
  EXPECT_EQ(verdict(0.002, 0.009), SpeedChange::same);
  EXPECT_EQ(verdict(0.009, 0.5), SpeedChange::cannot_tell);
  EXPECT_EQ(verdict(-0.02, 0), SpeedChange::cannot_tell);
}

/// On a machine with jitter, slow waves, a steady drift, outliers, a timer with steps of 32 ns, and
/// a penalty for every second call.
std::map<SpeedChange, int> verdicts(double us, double factor, int trials) {
  std::map<SpeedChange, int> counts;
  for (int trial = 0; trial < trials; ++trial) {
    SyntheticSampler gpu;
    Noise jitter(0.01, 0, trial);
    Noise waves(0.03, 0.99, 1000 + trial);
    std::mt19937 random(trial);
    int calls = 0;
    const auto time = [&](double base) {
      const double exact = base * jitter() * waves() * (1 + gpu.now) *
                           (random() % 50 == 0 ? 3 : 1) * (++calls % 2 == 0 ? 1.015 : 1);
      return 0.032 * std::round(exact / 0.032);
    };
    const Interleaving outcome =
        interleave(gpu, gpu.takes([&] { return time(us); }),
                   gpu.takes([&] { return time(us * factor); }), {}, {}, trial);
    ++counts[outcome.comparison->verdict(0.01)];
  }
  return counts;
}

TEST(Interleave, CallsNoIdenticalPairDifferent) {
  EXPECT_EQ(verdicts(100, 1, 100)[SpeedChange::same], 100);
  auto tiny = verdicts(1.5, 1, 20);
  EXPECT_EQ(tiny[SpeedChange::slower] + tiny[SpeedChange::faster], 0);
}

TEST(Interleave, FindsTwoPercentEitherWay) {
  EXPECT_GE(verdicts(100, 1.02, 20)[SpeedChange::slower], 19);
  EXPECT_GE(verdicts(100, 0.98, 20)[SpeedChange::faster], 19);
}

TEST(Interleave, LookingAgainAndAgainDoesNotForceAVerdictAtTheThreshold) {
  EXPECT_GE(verdicts(100, 1.01, 40)[SpeedChange::cannot_tell], 38);
}

TEST(Interleave, EachSideGoesFirstEquallyOften) {
  SyntheticSampler gpu;
  std::string order;
  const auto side = [&](char name) {
    return gpu.takes([&, name] {
      order += name;
      return 100;
    });
  };
  const Interleaving outcome = interleave(gpu, side('o'), side('n'), {}, {}, 0);
  int old_first = 0;
  for (std::size_t i = 0; i < order.size(); i += 2) {
    ASSERT_NE(order[i], order[i + 1]);
    old_first += order[i] == 'o' ? 1 : 0;
  }
  EXPECT_EQ(2 * old_first, outcome.pairs);
  EXPECT_EQ(gpu.warm_ups, 2);
}

TEST(Interleave, ThrottledPairsGiveNoVerdict) {
  SyntheticSampler gpu;
  gpu.clock_share = [] { return 0.5; };
  const Call call = gpu.takes([] { return 100; });
  EXPECT_FALSE(interleave(gpu, call, call, {}, {}, 0).comparison);
  EXPECT_LT(gpu.now, 3.1);
}

}  // namespace
}  // namespace kw::test
