// The binding to rocprofiler-sdk, against its stand-in. A process registers only once, so this is a
// program of its own, and each way for that to fail runs in a child.

#include "tests/runtime/stand_ins/rocprofiler.h"

#include <cstdlib>
#include <iostream>

#include "harness/device/open_device.h"
#include "runtime/device/vendor_library.h"
#include "runtime/hip/hip_counters.h"
#include "tests/runtime/test_support.h"

namespace kw {
namespace {

using testing::ElementsAre;
using testing::FieldsAre;

void use_root(const std::string& name) {
  setenv("KW_HIP_ROOT", (KW_STAND_INS "/" + name).c_str(), 1);
}

stand_in::Profiler& sdk() {
  static const SharedLibrary library(KW_STAND_INS "/rocprofiler/lib/librocprofiler-sdk.so.1");
  return *static_cast<stand_in::Profiler*>(library.require("stand_in_profiler").value);
}

void prepare() {
  use_root("rocprofiler");
  prepare_hip_counters();
}

std::unique_ptr<DeviceBackend> open_gpu(int ordinal) {
  use_root("gpu");
  sdk().start_runtime();
  return open_device({DeviceKind::hip, ordinal});
}

/// Expects counters to be unavailable in a new process, after `set_up`.
void expect_failure(const std::function<void()>& set_up, const char* pattern) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto report = [&] {
    set_up();
    const auto device = open_gpu(0);
    std::cerr << message_of<UnavailableError>(
        [&] { device->counters()->catalog(CounterMode::ranges); });
    std::exit(0);
  };
  EXPECT_EXIT(report(), testing::ExitedWithCode(0), pattern);
}

TEST(RocprofilerDeathTest, PreparingTooLateOrNeverSaysWhatToDo) {
  constexpr const char* kFix = "HIP started before .* call kw::prepare_profiling";
  expect_failure([] {}, kFix);
  expect_failure([] { open_gpu(0), prepare(); }, kFix);
}

TEST(RocprofilerDeathTest, AnotherToolOrAnOldLibrarySaysWhatToDo) {
  expect_failure([] { sdk().has_other_tool = true, prepare(); }, "without another profiler");
  expect_failure([] { sdk().too_old = true, prepare(); }, "version 0.4, .* ROCm 6.4 or later");
}

TEST(RocprofilerDeathTest, AMissingLibrarySaysWhatToDo) {
  use_root("gpu");
  const auto find = [] {
    find_vendor_library(Dialect::hip, "it", {"librocprofiler-sdk.so.1", "librocprofiler-sdk.so.0"});
  };
  if (!message_of<UnavailableError>(find).starts_with("it was not found")) {
    GTEST_SKIP() << "the real library is installed";
  }
  expect_failure(prepare_hip_counters, "was not found: .* install the rocprofiler-sdk package");
}

class Rocprofiler : public testing::Test {
 protected:
  Rocprofiler() {
    prepare();
    device = open_gpu(1);
  }

  Counters& counters() { return *device->counters(); }

  std::unique_ptr<DeviceBackend> device;
};

constexpr std::int64_t kAnHour = 3'600'000'000'000;

TEST_F(Rocprofiler, ListsCountersAndSplitsASetThatIsTooLarge) {
  const auto catalog = counters().catalog(CounterMode::ranges);
  EXPECT_THAT(catalog->list().at(0), FieldsAre("HitRate", "A counter.", testing::IsEmpty()));
  EXPECT_EQ(catalog->passes({"SQ_WAVES", "TCC_HIT", "TCC_MISS"}), 2);
  EXPECT_EQ(counters().catalog(CounterMode::samples)->list().size(), 3);
}

TEST_F(Rocprofiler, LeavesAHiddenGpuAlone) { EXPECT_EQ(sdk().reserved_gpus, 2); }

TEST_F(Rocprofiler, CountsEachDispatchOfItsOwnGpuByInstance) {
  int launches = 0;
  const auto ranges = counters().count_ranges({.metrics = {"SQ_WAVES", "TCC_HIT", "HitRate"},
                                               .max_ranges = 9,
                                               .before_launch = [&] { ++launches; }});
  do {
    ranges->start();
    sdk().launch(1, "add.kd", 1);
    sdk().launch(0, "elsewhere.kd", 7);
    sdk().launch(1, "sub.kd", 10);
  } while (!ranges->stop());
  EXPECT_EQ(launches, 4);

  const std::vector<ProfileRange> counted = ranges->collect().ranges;
  ASSERT_EQ(counted.size(), 2);
  EXPECT_EQ(counted[0].name, "add");
  const std::vector<Metric>& sub = counted[1].metrics;
  EXPECT_EQ(sub[0].value, 100);
  EXPECT_THAT(
      sub[0].instances,
      ElementsAre(FieldsAre("XCC=0,SHADER_ENGINE=0", 10), FieldsAre("XCC=0,SHADER_ENGINE=1", 20),
                  FieldsAre("XCC=1,SHADER_ENGINE=0", 30), FieldsAre("XCC=1,SHADER_ENGINE=1", 40)));
  EXPECT_THAT(sub[1].instances.at(319), FieldsAre("INSTANCE=319", 10));
  EXPECT_EQ(sub[2].value, 50);
}

TEST_F(Rocprofiler, SerialisesKernelsOnlyWhileSomeGpuIsProfiled) {
  EXPECT_FALSE(sdk().serialised);
  auto first = open_gpu(0)->counters()->count_ranges({{"SQ_WAVES"}});
  auto second = counters().count_ranges({{"SQ_WAVES"}});
  first.reset();
  EXPECT_TRUE(sdk().serialised);
  second.reset();
  EXPECT_FALSE(sdk().serialised);
}

TEST_F(Rocprofiler, SamplesItsOwnGpuWithOtherMetricsEachTime) {
  for (const auto& [metric, wanted] : {std::pair{"SQ_WAVES", 30}, std::pair{"TCC_MISS", 1920}}) {
    const auto sampler = counters().sample({{metric}, kAnHour, 1});
    sdk().launch(1, "add.kd", 3);
    sdk().launch(0, "elsewhere.kd", 7);
    sampler->stop();
    EXPECT_EQ(sampler->drain().samples.at(0).metrics.at(0).value, wanted);
  }
}

TEST_F(Rocprofiler, NamesTheMissingPermissionAndRecovers) {
  sdk().permitted = false;
  EXPECT_ERROR(UnavailableError, counters().sample({{"SQ_WAVES"}, kAnHour, 1}), "CAP_PERFMON");
  sdk().permitted = true;
  const auto sampler = counters().sample({{"TCC_HIT"}, kAnHour, 1});
  sampler->stop();
  EXPECT_EQ(sampler->drain().samples.size(), 1);
}

}  // namespace
}  // namespace kw
