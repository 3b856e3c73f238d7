#include "runtime/cuda/activity_timer.h"

#include <array>

#include "harness/device/open_device.h"
#include "runtime/launch/loaded_program.h"
#include "tests/runtime/test_support.h"

namespace kw {
namespace {

TEST(Activities, BusyTimeCountsOverlapsOnceAndGapsNever) {
  const Activity activities[] = {
      {"late", 9000, 10000}, {"long", 1000, 5000}, {"inside", 2000, 3000}, {"over", 4000, 6500}};
  EXPECT_EQ(busy_us(activities), 6.5);
  EXPECT_EQ(span_us(activities), 9);
  EXPECT_EQ(busy_us({}), 0);
  EXPECT_EQ(span_us({}), 0);
}

TEST(Activities, TheEmulatorHasNone) {
  const auto emulator = open_device({DeviceKind::emulator});
  EXPECT_ERROR(UnavailableError, ActivityTimer{*emulator}, "needs an NVIDIA GPU");
}

using Cupti = OnDevice;
INSTANTIATE_TEST_SUITE_P(On, Cupti, testing::Values(kCudaStandIn, kCudaGpu),
                         testing::PrintToStringParamName());

TEST_P(Cupti, GivesEachLaunchOnceAndInOrder) {
  if (GetParam().stand_in == nullptr || !has_stand_in("gpu", "libcupti.so.13")) {
    try {
      const ActivityTimer probe(*device);
    } catch (const UnavailableError& error) {
      GTEST_SKIP() << error.what();
    }
  }
  const LoadedProgram loaded(*device, ticket_program(target()));
  const DeviceMemory taken(*device, 4);
  for (int round = 0; round < 2; ++round) {
    loaded.launch(std::array{taken.get()});
    ActivityTimer timer(*device);
    EXPECT_ERROR(UnavailableError, ActivityTimer{*device}, "in use");
    loaded.launch(std::array{taken.get()});
    const std::vector<Activity> activities = timer.collect();
    ASSERT_EQ(activities.size(), 2);
    EXPECT_EQ(activities[0].name, "take_ticket");
    EXPECT_EQ(activities[1].name, "return_ticket");
    EXPECT_LT(activities[0].start_ns, activities[0].end_ns);
    EXPECT_EQ(timer.collect().size(), 0);
  }
}

}  // namespace
}  // namespace kw
