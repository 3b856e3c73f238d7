// The logic of AMD's counters, over an agent that the test plays.

#include "runtime/hip/hip_counters.h"

#include <algorithm>
#include <cmath>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>

#include "runtime/hip/counters/additive.h"
#include "runtime/hip/counters/dispatch_ranges.h"
#include "tests/runtime/test_support.h"

namespace kw {
namespace {

using testing::ElementsAre;
using testing::FieldsAre;
using testing::IsEmpty;

const std::vector<AgentCounter> kCounters = {
    {1, "SQ_WAVES", "Waves."},
    {2, "TCC_HIT", "Hits."},
    {3, "TCC_MISS", "Misses."},
    {4, "HitRate", "", "100*reduce(TCC_HIT,sum)/reduce(TCC_MISS,sum)"},
    {5, "HitsPerWave", "", "TCC_HIT/SQ_WAVES"},
    {6, "simd_count", "", "", true},
    {7, "Loop", "", "Loop"},
    {8, "TooWide", "", "SQ_WAVES+TCC_HIT+TCC_MISS"}};

/// It counts two metrics at once. For each unit of work, counter N gains N in one shader engine and
/// 10 N in the other; HitRate has one instance.
class FakeAgent final : public CounterAgent {
 public:
  std::vector<AgentCounter> counters() override { return kCounters; }

  bool fits(const std::vector<CounterId>& counters) override {
    return counters.size() <= 2 && counters.back() != 8;
  }

  CounterConfig configure(const std::vector<CounterId>& counters) override {
    configs_.push_back(counters);
    return configs_.size();
  }

  void watch_dispatches(std::shared_ptr<DispatchListener> added) override { listener = added; }
  void unwatch_dispatches() noexcept override { listener = nullptr; }
  void start_device_counting(CounterConfig config) override { device_config = config; }
  void stop_device_counting() noexcept override { device_config = 0; }

  /// The next of `totals`; the last repeats, and a negative one fails.
  std::vector<CounterReading> read_device_counters() override {
    const std::lock_guard lock(mutex_);
    const double work = totals[std::min(reads_++, totals.size() - 1)];
    was_read_.notify_all();
    if (work < 0) throw UnavailableError("the GPU is gone");
    return readings(device_config, work);
  }

  void await_reads(std::size_t count) {
    std::unique_lock lock(mutex_);
    was_read_.wait(lock, [&] { return reads_ >= count; });
  }

  /// Whether it was counted. Its record waits for `deliver`.
  bool dispatch(const std::string& symbol, double work) {
    const CounterConfig config = listener->before_dispatch(++dispatches_, symbol);
    if (config != 0) records.emplace_front(dispatches_, readings(config, work));
    return config != 0;
  }

  /// The newest first.
  void deliver() {
    for (const auto& [id, record] : std::exchange(records, {}))
      listener->after_dispatch(id, record);
  }

  void run(const std::string& symbol, double work) {
    dispatch(symbol, work);
    deliver();
  }

  std::shared_ptr<DispatchListener> listener;
  std::deque<std::pair<std::uint64_t, std::vector<CounterReading>>> records;
  CounterConfig device_config = 0;
  std::vector<double> totals = {0};

 private:
  std::vector<CounterReading> readings(CounterConfig config, double work) const {
    std::vector<CounterReading> all;
    for (const CounterId id : configs_.at(config - 1)) {
      all.push_back({id, "SE=0", work * id});
      if (id != 4) all.push_back({id, "SE=1", 10 * work * id});
    }
    return all;
  }

  std::vector<std::vector<CounterId>> configs_;
  std::uint64_t dispatches_ = 0;
  std::mutex mutex_;
  std::condition_variable was_read_;
  std::size_t reads_ = 0;
};

/// Such as "add: 11 22".
std::vector<std::string> lines(const CountedRanges& counted) {
  std::vector<std::string> all;
  for (const ProfileRange& range : counted.ranges) {
    std::string& line = all.emplace_back(range.name + ":");
    for (const Metric& metric : range.metrics) line += " " + testing::PrintToString(metric.value);
  }
  return all;
}

class HipCounters : public testing::Test {
 protected:
  std::unique_ptr<RangeCounters> count(const std::vector<std::string>& metrics,
                                       bool named = false) {
    return counters->count_ranges({metrics, named, 4, 2, before_launch});
  }

  FakeAgent agent;
  std::unique_ptr<Counters> counters = agent_counters([this]() -> CounterAgent& { return agent; });
  std::function<void()> before_launch;
};

TEST_F(HipCounters, OnlyLinearCombinationsOfCountsAreAdditive) {
  const auto additive = [](const char* text) { return is_additive({9, "X", "", text}, kCounters); };
  for (const char* text :
       {"", "reduce(TCC_HIT, sum)", "(TCC_HIT*32 + (TCC_MISS-TCC_HIT)*64)/1024", "0.5*TooWide",
        "reduce(SQ_WAVES,avr)/simd_count", "reduce(accumulate(SQ_WAVES, HIGH_RES),sum)",
        "reduce(SQ_WAVES,sum,[DIMENSION_XCC])", "select(SQ_WAVES,[DIMENSION_XCC=[0]])*2"}) {
    EXPECT_TRUE(additive(text)) << text;
  }
  for (const char* text :
       {"HitRate", "2*HitRate+TCC_HIT", "1/TCC_HIT", "TCC_HIT*TCC_MISS", "TCC_HIT+1", "simd_count",
        "reduce(TCC_HIT,max)", "sqrt(TCC_HIT)", "Loop", "Unknown", "(TCC_HIT", "TCC_HIT^2"}) {
    EXPECT_FALSE(additive(text)) << text;
  }
}

TEST_F(HipCounters, TheCatalogListsMetricsAndCountsPasses) {
  const auto ranges = counters->catalog(CounterMode::ranges);
  EXPECT_EQ(ranges->list().size(), kCounters.size());
  EXPECT_EQ(ranges->passes({"SQ_WAVES", "TCC_HIT", "SQ_WAVES"}), 1);
  EXPECT_EQ(ranges->passes({"SQ_WAVES", "TCC_HIT", "TCC_MISS"}), 2);
  EXPECT_ERROR(InputError, ranges->passes({"SQ_WAVE"}), "'SQ_WAVE'; did you mean 'SQ_WAVES'?");
  EXPECT_ERROR(InputError, ranges->passes({"TooWide"}), "too few counters for 'TooWide'");
  EXPECT_ERROR(InputError, ranges->passes({}), "at least one metric");
  const auto samples = counters->catalog(CounterMode::samples)->list();
  ASSERT_EQ(samples.size(), 4);
  EXPECT_THAT(samples[0], FieldsAre("SQ_WAVES", "Waves.", IsEmpty()));
}

TEST_F(HipCounters, EachKernelIsARangeThoughRecordsComeLateAndOutOfOrder) {
  const auto ranges = count({"SQ_WAVES"});
  EXPECT_FALSE(agent.dispatch("before.kd", 1));
  ranges->start();
  agent.dispatch("add.kd", 1);
  EXPECT_FALSE(agent.dispatch("__amd_rocclr_fillBufferAligned.kd", 1));
  agent.dispatch("_Z3subPd.kd", 2);
  const std::jthread late([&] { agent.deliver(); });
  EXPECT_TRUE(ranges->stop());
  const CountedRanges counted = ranges->collect();
  ASSERT_THAT(lines(counted), ElementsAre("add: 11", "sub(double*): 22"));
  EXPECT_THAT(counted.ranges[1].metrics[0].instances,
              ElementsAre(FieldsAre("SE=0", 2), FieldsAre("SE=1", 20)));
}

TEST_F(HipCounters, KernelsPastTheLimitAreDroppedUncounted) {
  const auto ranges = count({"SQ_WAVES"});
  ranges->start();
  for (int launch = 0; launch < 6; ++launch) EXPECT_EQ(agent.dispatch("add", 1), launch < 4);
  agent.deliver();
  ranges->stop();
  EXPECT_EQ(ranges->collect().dropped, 2);
}

TEST_F(HipCounters, NamedRangesAddUpOverKernelsAndPasses) {
  const auto ranges = count({"SQ_WAVES", "TCC_HIT", "TCC_MISS", "SQ_WAVES"}, true);
  const auto pass = [&] {
    ranges->start();
    agent.dispatch("outside", 100);
    ranges->push("step");
    agent.dispatch("add", 1);
    ranges->push("update");
    agent.dispatch("sub", 2);
    ranges->pop();
    ranges->pop();
    agent.deliver();
    return ranges->stop();
  };
  for (int round = 0; round < 2; ++round) {
    EXPECT_FALSE(pass());
    EXPECT_ERROR(InputError, ranges->collect(), "only 1 of the 2 passes");
    EXPECT_TRUE(pass());
    const CountedRanges counted = ranges->collect();
    ASSERT_THAT(lines(counted), ElementsAre("step: 33 66 99 33", "step/update: 22 44 66 22"));
    EXPECT_THAT(counted.ranges[0].metrics[2].instances,
                ElementsAre(FieldsAre("SE=0", 9), FieldsAre("SE=1", 90)));
  }
}

TEST_F(HipCounters, APassThatDiffersStartsThePassesAgain) {
  const auto ranges = count({"SQ_WAVES", "TCC_HIT", "TCC_MISS"});
  const auto pass = [&](const char* kernel) {
    ranges->start();
    agent.run(kernel, 1);
    return ranges->stop();
  };
  EXPECT_FALSE(pass("add"));
  EXPECT_ERROR(InputError, pass("sub"), "other ranges than the first");
  EXPECT_FALSE(pass("sub"));
  EXPECT_TRUE(pass("sub"));
  EXPECT_THAT(lines(ranges->collect()), ElementsAre("sub: 11 22 33"));
}

TEST_F(HipCounters, RatiosAreNeverAdded) {
  const auto ranges = count({"HitRate", "HitsPerWave"}, true);
  const auto pass = [&](int kernels) {
    ranges->start();
    ranges->push("step");
    for (int launch = 0; launch < kernels; ++launch) agent.run("add", 1);
    ranges->pop();
    ranges->stop();
  };
  pass(1);
  EXPECT_ERROR(InputError, pass(2), "cannot add up 'HitRate', which is 100*reduce(");
  const CountedRanges counted = ranges->collect();
  ASSERT_EQ(counted.ranges.size(), 1);
  const std::vector<Metric>& metrics = counted.ranges[0].metrics;
  EXPECT_THAT(metrics[0], FieldsAre("HitRate", 4, IsEmpty()));
  EXPECT_TRUE(std::isnan(metrics[1].value));
  EXPECT_THAT(metrics[1].instances, ElementsAre(FieldsAre("SE=0", 5), FieldsAre("SE=1", 50)));
}

TEST_F(HipCounters, BeforeLaunchMayStartAndStop) {
  std::unique_ptr<RangeCounters> ranges;
  int launches = 0;
  before_launch = [&] {
    ++launches;
    if (launches == 2) ranges->start();
    if (launches == 3) ranges->stop();
  };
  ranges = count({"SQ_WAVES"});
  for (const char* kernel : {"first", "second", "third"}) agent.run(kernel, 1);
  EXPECT_THAT(lines(ranges->collect()), ElementsAre("second: 11"));

  const auto straggler = agent.listener;
  ranges.reset();
  EXPECT_EQ(agent.listener, nullptr);
  EXPECT_EQ(straggler->before_dispatch(9, "late"), 0);
  EXPECT_EQ(launches, 3);
}

TEST_F(HipCounters, WhatBeforeLaunchThrowsReachesTheCaller) {
  before_launch = [] { throw InputError("out of order"); };
  const auto ranges = count({"SQ_WAVES"});
  agent.run("add", 1);
  EXPECT_ERROR(InputError, ranges->collect(), "out of order");
}

TEST_F(HipCounters, AMissingRecordOrValueIsAnErrorAndNotAZero) {
  const auto ranges = count_dispatches(agent, {{"SQ_WAVES"}}, std::chrono::seconds(0));
  ranges->start();
  agent.dispatch("add", 1);
  EXPECT_ERROR(UnavailableError, ranges->stop(), "no counts came for 1 of the kernels");
  ranges->start();
  agent.dispatch("add", 1);
  agent.records.front().second.clear();
  agent.deliver();
  EXPECT_ERROR(UnavailableError, ranges->stop(), "no value for 'SQ_WAVES'");
  EXPECT_THAT(ranges->collect().ranges, IsEmpty());
}

TEST_F(HipCounters, SamplesAreDifferencesOfEachInstance) {
  agent.totals = {5, 6, 9};
  const auto sampler = counters->sample({{"TCC_HIT", "SQ_WAVES"}, 1'000'000, 1'000'000});
  agent.await_reads(3);
  sampler->stop();
  EXPECT_EQ(agent.device_config, 0);
  const auto [samples, overflowed] = sampler->drain();
  EXPECT_FALSE(overflowed);
  ASSERT_GE(samples.size(), 2);
  EXPECT_EQ(samples[0].metrics[0].value, 22);
  EXPECT_THAT(samples[1].metrics[1],
              FieldsAre("SQ_WAVES", 33, ElementsAre(FieldsAre("SE=0", 3), FieldsAre("SE=1", 30))));
  EXPECT_LT(samples[0].start_ns, samples[0].end_ns);
  EXPECT_EQ(samples[0].end_ns, samples[1].start_ns);
}

constexpr std::int64_t kAnHour = 3'600'000'000'000;

TEST_F(HipCounters, StoppingSamplesTheRestOfTheInterval) {
  agent.totals = {0, 2};
  const auto sampler = counters->sample({{"SQ_WAVES"}, kAnHour, 1});
  sampler->stop();
  const std::vector<CounterSample> samples = sampler->drain().samples;
  ASSERT_EQ(samples.size(), 1);
  EXPECT_EQ(samples[0].metrics[0].value, 22);
}

TEST_F(HipCounters, AFullQueueKeepsTheOldestAndSaysSoOnce) {
  agent.totals = {0, 1, 3, 6};
  const auto sampler = counters->sample({{"SQ_WAVES"}, 1000, 2});
  agent.await_reads(4);
  sampler->stop();
  const auto [samples, overflowed] = sampler->drain();
  EXPECT_TRUE(overflowed);
  ASSERT_EQ(samples.size(), 2);
  EXPECT_EQ(samples[1].metrics[0].value, 22);
  EXPECT_THAT(sampler->drain(), FieldsAre(IsEmpty(), false));
}

TEST_F(HipCounters, ATotalThatFellIsALostSample) {
  agent.totals = {7, 1};
  const auto sampler = counters->sample({{"SQ_WAVES"}, kAnHour, 1});
  sampler->stop();
  EXPECT_THAT(sampler->drain(), FieldsAre(IsEmpty(), true));
}

TEST_F(HipCounters, AFailedReadingFollowsTheSamplesBeforeIt) {
  agent.totals = {0, 1, -1};
  const auto sampler = counters->sample({{"SQ_WAVES"}, 1000, 9});
  agent.await_reads(3);
  sampler->stop();
  EXPECT_EQ(sampler->drain().samples.size(), 1);
  EXPECT_ERROR(UnavailableError, sampler->drain(), "the GPU is gone");
  EXPECT_ERROR(UnavailableError, counters->sample({{"SQ_WAVES"}, 1000, 9}), "the GPU is gone");
  EXPECT_EQ(agent.device_config, 0);
}

TEST_F(HipCounters, SamplingRefusesRatiosAndSecondPasses) {
  EXPECT_ERROR(InputError, counters->sample({{"HitRate"}, 1000, 1}), "cannot sample 'HitRate'");
  EXPECT_ERROR(InputError, counters->sample({{"SQ_WAVES", "TCC_HIT", "TCC_MISS"}, 1000, 1}),
               "need 2 passes and sampling has one: 'TCC_MISS'");
  EXPECT_ERROR(InputError, counters->sample({{"SQ_WAVES"}, 0, 1}), "a positive interval");
}

TEST_F(HipCounters, AGpuServesOneProfileAtATime) {
  const auto sampler = counters->sample({{"SQ_WAVES"}, kAnHour, 1});
  EXPECT_ERROR(UnavailableError, count({"SQ_WAVES"}), "in use");
  sampler->stop();
  const auto ranges = count({"SQ_WAVES"});
  EXPECT_ERROR(UnavailableError, counters->sample({{"SQ_WAVES"}, kAnHour, 1}), "in use");
}

using HipDeviceCounters = OnDevice;
INSTANTIATE_TEST_SUITE_P(On, HipDeviceCounters, testing::Values(kHipStandIn),
                         testing::PrintToStringParamName());

TEST_P(HipDeviceCounters, SayWhatIsMissing) {
  ASSERT_NE(device->counters(), nullptr);
  EXPECT_THAT(
      message_of<UnavailableError>([&] { device->counters()->catalog(CounterMode::ranges); }),
      testing::ContainsRegex("built without rocprofiler-sdk|call kw::prepare_profiling"));
}

}  // namespace
}  // namespace kw
