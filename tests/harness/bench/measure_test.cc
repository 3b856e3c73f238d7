#include "harness/timing/bench/measure.h"

#include <gtest/gtest.h>

#include "harness/timing/bench/bench_result.h"
#include "harness/timing/bench/statistics.h"
#include "tests/harness/bench/synthetic_sampler.h"

namespace kw::test {
namespace {

TEST(Statistics, AgreeWithTheirTables) {
  EXPECT_DOUBLE_EQ(quantile({4, 1, 3, 2}, 0.25), 1.75);
  EXPECT_DOUBLE_EQ(midmean({1000, 2, 4, 0}), 3);
  const Estimate estimate = estimate_mean(std::vector<double>{1, 2, 3, 4, 5});
  EXPECT_NEAR(estimate.half_width(0.05), 2.776 * std::sqrt(0.5), 1e-3);
  EXPECT_DOUBLE_EQ(difference(estimate, estimate).degrees_of_freedom, 8);
  EXPECT_TRUE(std::isinf(estimate_series(std::vector{1.0}).half_width(0.05)));
}

TEST(Statistics, IntervalsHoldWhereNeighboursAreAlike) {
  constexpr int kTrials = 400;
  for (const double memory : {0.0, 0.9, 0.97}) {
    int misses = 0;
    int naive_misses = 0;
    for (int trial = 0; trial < kTrials; ++trial) {
      Noise noise(0.02, memory, trial);
      std::vector<double> series(400);
      for (double& value : series) value = std::log(noise());
      const auto is_miss = [](const Estimate& e) { return std::abs(e.value) > e.half_width(0.05); };
      misses += is_miss(estimate_series(series)) ? 1 : 0;
      naive_misses += is_miss(estimate_mean(series)) ? 1 : 0;
    }
    EXPECT_LE(misses, 0.075 * kTrials) << memory;
    EXPECT_TRUE(memory == 0 || naive_misses > kTrials / 2) << memory;
  }
}

class Measure : public testing::Test {
 protected:
  Measurement run(double us, double deviation, const TimingOptions& options = {}) {
    gpu.now = 0;
    return measure(
        gpu, gpu.takes([us, noise = Noise(deviation, 0, 1)]() mutable { return us * noise(); }),
        options);
  }

  SyntheticSampler gpu;
};

TEST_F(Measure, AQuietKernelTakesAFractionOfASecond) {
  const Measurement result = run(100, 0.002);
  EXPECT_FALSE(result.timed_out);
  EXPECT_GE(gpu.now, TimingOptions{}.min_seconds);
  EXPECT_LT(gpu.now, 0.15);
  EXPECT_NEAR(medians(result.samples).kernel_us, 100, 0.1);
  EXPECT_NEAR(result.batch_us.value_or(0), 100, 1);
  EXPECT_EQ(gpu.warm_ups, 1);
}

TEST_F(Measure, ANoisyKernelIsSampledUntilItsTimeIsKnown) {
  const std::size_t quiet = run(100, 0.002).samples.size();
  const Measurement noisy = run(100, 0.1);
  EXPECT_FALSE(noisy.timed_out);
  EXPECT_GT(noisy.samples.size(), 3 * quiet);
  EXPECT_NEAR(medians(noisy.samples).kernel_us, 100, 1);
}

TEST_F(Measure, CountTakesExactlyThatMany) {
  for (const int samples : {1, 15, 1000}) {
    const Measurement result =
        run(5, 0.1, {.stop = StopRule::count, .samples = samples, .batch = false});
    EXPECT_EQ(std::ssize(result.samples), samples);
    EXPECT_FALSE(result.batch_us);
  }
}

TEST_F(Measure, EntropySettlesOnTwoModesButNotOnARamp) {
  const TimingOptions options{.stop = StopRule::entropy, .max_seconds = 1};
  std::mt19937 random(1);
  const auto two_modes = gpu.takes([&] { return random() % 2 == 0 ? 100 : 150; });
  EXPECT_FALSE(measure(gpu, two_modes, options).timed_out);
  double us = 100;
  EXPECT_TRUE(measure(gpu, gpu.takes([&] { return us *= 1.0005; }), options).timed_out);
}

TEST_F(Measure, TheTimeLimitEndsItWithWhatItHas) {
  const Measurement slow = run(400'000, 0, {.max_seconds = 1, .batch = false});
  EXPECT_TRUE(slow.timed_out);
  EXPECT_EQ(slow.samples.size(), 3U);
  EXPECT_EQ(run(100, 0, {.max_seconds = 0}).samples.size(), 1U);
}

TEST_F(Measure, ThrottledSamplesAreDropped) {
  gpu.clock_share = [&] { return gpu.now < 0.2 ? 0.5 : 1; };
  const Measurement result = measure(gpu, gpu.takes([&] { return 100 / gpu.clock_share(); }), {});
  EXPECT_GT(result.throttled, 0);
  EXPECT_GT(gpu.paused, 0);
  EXPECT_EQ(quantile(column(result.samples, &Timing::kernel_us), 1), 100);
}

TEST_F(Measure, OnlyThrottledSamplesAreNoPass) {
  gpu.clock_share = [] { return 0.5; };
  StageResult result = begin_result("k", "bench", RanOn::gpu);
  add_measurement(result, run(100, 0), {}, {}, find_target("h100"));
  EXPECT_EQ(result.status, Status::inconclusive);
  EXPECT_NE(result.finding("throttled"), nullptr);
  EXPECT_LT(gpu.now, 3.1);
  EXPECT_EQ(run(100, 0, {.throttle_percent = 0}).throttled, 0);
}

TEST_F(Measure, RatesFollowFromTheWork) {
  StageResult result = begin_result("k", "bench", RanOn::gpu);
  add_measurement(result, run(100, 0), {}, {1'000'000, 100'000'000, 67'500'000},
                  find_target("h100"));
  EXPECT_DOUBLE_EQ(result.detail<double>("elements_per_s"), 1e10);
  EXPECT_DOUBLE_EQ(result.detail<double>("gb_per_s"), 1675);
  EXPECT_DOUBLE_EQ(result.detail<double>("share_of_peak"), 0.5);
  EXPECT_DOUBLE_EQ(result.detail<double>("sm_clock_mhz"), 2000);
}

}  // namespace
}  // namespace kw::test
