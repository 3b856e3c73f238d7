#include <atomic>
#include <thread>

#include "kernwright/kernwright.h"
#include "runtime/device/device_access.h"
#include "tests/runtime/stand_ins/gpu.h"
#include "tests/runtime/test_support.h"

namespace kw::test {
namespace {

using testing::ElementsAre;
using testing::Pair;

constexpr const char* kDadd = "smsp__sass_thread_inst_executed_op_dadd_pred_on.sum";
constexpr const char* kDramRead = "dram__bytes_read.sum";
constexpr int kElements = 50'000;

constexpr const char* kSource = R"(
extern "C" __global__ void add(const double* a, const double* b, double* c, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) c[i] = a[i] + b[i];
}
extern "C" __global__ void subtract(const double* a, const double* b, double* c, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) c[i] = a[i] - b[i];
})";

class Counting : public OnDevice {
 protected:
  void SetUp() override {
    OnDevice::SetUp();
    if (IsSkipped()) return;
    if (device->counters() == nullptr) GTEST_SKIP() << "built without CUPTI's range profiler";
    for (const char* name : {"add", "subtract"}) {
      stand_in::gpu().kernels.push_back({name, {8, 8, 8, 4}, [](void** arguments) {
                                           *stand_in::argument<double*>(arguments, 2) =
                                               *stand_in::argument<double*>(arguments, 0) +
                                               *stand_in::argument<double*>(arguments, 1);
                                         }});
    }
    handle = DeviceAccess::wrap({device.get(), [](DeviceBackend*) {}});
    module = handle->compile_module(kSource);
    const std::vector<double> ones(kElements, 1);
    for (int i = 0; i < 3; ++i) buffers.push_back(handle->upload(ones.data(), kElements * 8));
    metrics = {"smsp__warps_launched.avg", kDadd, "sm__inst_executed_pipe_tensor.sum"};
    if (is_stand_in()) metrics = {kDadd, kDramRead};
  }

  void TearDown() override {
    buffers.clear();
    module.reset();
    handle.reset();
    OnDevice::TearDown();
  }

  static bool is_stand_in() { return GetParam().stand_in != nullptr; }

  /// The stand-in counts threads, so there none is idle.
  void launch(const char* kernel, int output = 2) const {
    const std::uint32_t threads = is_stand_in() ? 250 : 256;
    module->launch(kernel, {.grid = {(kElements + threads - 1) / threads}, .block = {threads}},
                   buffers[0], buffers[1], buffers[output], kElements);
  }

  void launch_both() const {
    launch("add");
    launch("subtract");
  }

  static std::vector<std::pair<std::string, double>> additions(const SessionRanges& counted) {
    std::vector<std::pair<std::string, double>> found;
    found.reserve(counted.ranges.size());
    for (const ProfileRange& range : counted.ranges) {
      found.emplace_back(range.name, range.value(kDadd));
    }
    return found;
  }

  std::optional<Device> handle;
  std::optional<DeviceModule> module;
  std::vector<DeviceBuffer> buffers;
  std::vector<std::string> metrics;
};

INSTANTIATE_TEST_SUITE_P(On, Counting, testing::Values(kEmulator, kCudaStandIn, kCudaGpu),
                         testing::PrintToStringParamName());

TEST_P(Counting, EachKernelIsARange) {
  ProfileSession session(*handle, {.metrics = metrics});
  for (int round = 0; round < 2; ++round) {
    launch("add");
    session.start();
    launch_both();
    EXPECT_TRUE(session.stop());
    launch("add");
    const SessionRanges counted = session.collect();
    ASSERT_THAT(additions(counted), ElementsAre(Pair("add", 50'000), Pair("subtract", 50'000)));
    if (is_stand_in()) continue;
    EXPECT_NEAR(counted.ranges[0].value(metrics[0]), 196.0 * 8 / 4 / target().sm_count, 1e-9);
    EXPECT_EQ(counted.ranges[0].value(metrics[2]), 0);
  }
}

TEST_P(Counting, ANamedRangeSumsItsKernels) {
  ProfileSession session(*handle, {.metrics = metrics, .mode = RangeMode::named});
  int passes = 0;
  session.replay([&] {
    ++passes;
    launch("add");
    session.push("both");
    launch_both();
    session.pop();
  });
  EXPECT_THAT(additions(session.collect()), ElementsAre(Pair("both", 100'000)));
  EXPECT_EQ(passes > 1, !handle->is_emulator());
}

TEST_P(Counting, RangesNestAndMayShareAName) {
  ProfileSession session(*handle, {.metrics = metrics, .mode = RangeMode::named, .max_nesting = 2});
  session.replay([&] {
    session.push("step");
    for (int launches = 1; launches <= 2; ++launches) {
      session.push("part");
      EXPECT_ERROR(InputError, session.push("deep"), "deeper than max_nesting");
      for (int i = 0; i < launches; ++i) launch("add");
      session.pop();
    }
    session.pop();
  });
  EXPECT_THAT(
      additions(session.collect()),
      ElementsAre(Pair("step", 150'000), Pair("step/part", 50'000), Pair("step/part", 100'000)));
}

TEST_P(Counting, EachPassStartsFromThePreservedMemory) {
  ProfileSession session(*handle, {.metrics = metrics, .mode = RangeMode::named});
  session.preserve(buffers[0].data(), buffers[0].bytes());
  session.replay([&] {
    session.push("in place");
    launch("add", 0);
    session.pop();
  });
  double first = 0;
  buffers[0].download(&first, sizeof first);
  EXPECT_EQ(first, 2);
}

TEST_P(Counting, AnotherThreadStartsAndStopsAtTheNextLaunch) {
  const auto count = [&](const SessionOptions& options) {
    ProfileSession session(*handle, options);
    launch("add");
    std::thread([&] { session.start_async("both"); }).join();
    launch_both();
    std::thread([&] { session.stop_async(); }).join();
    launch("add");
    return additions(session.collect());
  };
  EXPECT_THAT(count({.metrics = metrics}),
              ElementsAre(Pair("add", 50'000), Pair("subtract", 50'000)));
  EXPECT_THAT(count({.metrics = {kDadd}, .mode = RangeMode::named}),
              ElementsAre(Pair("both", 100'000)));
  if (handle->is_emulator()) return;
  ProfileSession two_passes(*handle, {.metrics = metrics, .mode = RangeMode::named});
  EXPECT_ERROR(InputError, two_passes.start_async(), "another pass");
}

TEST_P(Counting, CollectingCarriesOutAStopThatNoLaunchFollowed) {
  ProfileSession session(*handle, {.metrics = metrics});
  session.start_async();
  session.stop_async();
  launch("add");
  session.start_async();
  launch("subtract");
  session.stop_async();
  EXPECT_THAT(additions(session.collect()), ElementsAre(Pair("subtract", 50'000)));
}

TEST_P(Counting, CollectsWhileAnotherThreadLaunches) {
  ProfileSession session(*handle, {.metrics = {kDadd}, .max_ranges = 1000});
  std::atomic<int> launches = 0;
  const std::jthread launcher([&](const std::stop_token& stop) {
    for (; !stop.stop_requested(); ++launches) {
      launch("add");
      std::this_thread::sleep_for(std::chrono::microseconds(100));
    }
  });
  session.start_async();
  for (const int before = launches; launches < before + 3;) std::this_thread::yield();
  session.stop_async();
  const SessionRanges counted = session.collect();
  EXPECT_GE(counted.ranges.size(), 2);
  for (const ProfileRange& range : counted.ranges) EXPECT_EQ(range.value(kDadd), 50'000);
}

TEST_P(Counting, RangesPastTheLimitAreReported) {
  ProfileSession session(*handle, {.metrics = metrics, .max_ranges = 1});
  session.replay([&] { launch_both(); });
  session.replay([&] { launch("add"); });
  const SessionRanges counted = session.collect();
  EXPECT_THAT(additions(counted), ElementsAre(Pair("add", 50'000)));
  EXPECT_EQ(counted.dropped, 2);
}

TEST_P(Counting, MistakesAreNamed) {
  EXPECT_ERROR(InputError, ProfileSession(*handle, {}), "at least one metric");
  EXPECT_ERROR(InputError, ProfileSession(*handle, {.metrics = {std::string(kDadd) + "m"}}),
               "did you mean '" + std::string(kDadd));
  ProfileSession session(*handle, {.metrics = metrics, .mode = RangeMode::named});
  EXPECT_ERROR(UnavailableError, ProfileSession(*handle, {.metrics = metrics}), "session");
  EXPECT_ERROR(InputError, session.stop(), "after `start`");
  session.start();
  EXPECT_ERROR(InputError, session.pop(), "after `push`");
  EXPECT_ERROR(InputError, session.collect(), "stop the session");
  session.push("one");
  EXPECT_ERROR(InputError, session.stop(), "still open");
  launch("add");
  session.pop();
  if (session.stop()) return;
  session.start();
  EXPECT_ERROR(InputError, session.stop(), "repeat the same work");
}

TEST_P(Counting, WorkThatThrowsLeavesTheSessionUsable) {
  ProfileSession session(*handle, {.metrics = metrics, .mode = RangeMode::named});
  const auto work = [&](const char* kernel) {
    session.replay([&] {
      session.push(kernel);
      launch(kernel);
      session.pop();
    });
  };
  EXPECT_ERROR(InputError, work("absent"), "absent");
  work("add");
  EXPECT_THAT(additions(session.collect()), ElementsAre(Pair("add", 50'000)));
}

using Sampling = Counting;
INSTANTIATE_TEST_SUITE_P(On, Sampling, testing::Values(kCudaStandIn, kCudaGpu),
                         testing::PrintToStringParamName());

/// Launches until `done` holds, or for half a minute.
template <class Launch>
bool launch_until(const std::atomic<bool>& done, Launch launch) {
  for (int i = 0; i < 30'000 && !done; ++i) {
    launch();
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  return done;
}

TEST_P(Sampling, BatchesArriveInOrderWhileKernelsRun) {
  std::atomic<bool> arrived = false;
  std::vector<CounterSample> samples;
  SamplingSession session(*handle, {.flush_ms = 1}, [&](const SampleBatch& batch) {
    samples.insert(samples.end(), batch.samples.begin(), batch.samples.end());
    arrived = true;
  });
  EXPECT_TRUE(launch_until(arrived, [&] { launch("add"); }));
  for (int i = 0; i < 20; ++i) launch("add");
  handle->synchronize();
  const SamplingSummary summary = session.stop();
  EXPECT_FALSE(summary.overflowed);
  EXPECT_EQ(summary.samples, std::ssize(samples));
  EXPECT_TRUE(std::ranges::is_sorted(samples, {}, &CounterSample::end_ns));
  if (!is_stand_in()) return;
  EXPECT_EQ(samples.size(), stand_in::gpu().launches.size());
  EXPECT_EQ(samples.at(0).value(kDramRead), 4 * kElements);
}

TEST_P(Sampling, OverflowIsReportedAndSamplingGoesOn) {
  std::atomic<bool> held = false;
  std::atomic<bool> released = false;
  std::atomic<bool> resumed = false;
  bool told = false;
  SamplingSession session(*handle, {.capacity = 256, .flush_ms = 1}, [&](const SampleBatch& batch) {
    if (told && !batch.overflowed) resumed = true;
    told |= batch.overflowed;
    held = true;
    released.wait(false);
  });
  EXPECT_TRUE(launch_until(held, [&] { launch("add"); }));
  for (int i = 0; i < 300; ++i) launch("add");
  std::this_thread::sleep_for(std::chrono::milliseconds(100));
  released = true;
  released.notify_all();
  EXPECT_TRUE(launch_until(resumed, [&] { launch("add"); }));
  EXPECT_TRUE(session.stop().overflowed);
}

TEST_P(Sampling, StopThrowsWhatTheCallbackThrew) {
  SamplingSession session(*handle, {}, [](const SampleBatch&) { throw InputError("no room"); });
  launch("add");
  handle->synchronize();
  std::this_thread::sleep_for(std::chrono::milliseconds(1));
  EXPECT_ERROR(InputError, session.stop(), "no room");
}

}  // namespace
}  // namespace kw::test
