#include <gmock/gmock.h>

#include "kernwright/kernwright.h"

namespace {

using testing::ElementsAre;
using testing::HasSubstr;

kw::Kernel row_sums() {
  kw::Builder builder("row_sums");
  const kw::Tensor x = builder.input("x", kw::DType::f32, {2, 3});
  builder.output("y", sum(x, 1));
  return builder.build();
}

TEST(Executable, RunsOnTheCallersPointersAndStream) {
  const kw::Device device = kw::Device::open();
  const kw::Executable executable = kw::Executable::compile(row_sums(), device);
  const float x[] = {1, 2, 3, 4, 5, 6};
  float y[2] = {};
  const kw::DeviceBuffer input = device.upload(x, sizeof x);
  const kw::DeviceBuffer output = device.allocate(sizeof y);
  const kw::DeviceStream stream = device.create_stream();
  executable.launch({input.data(), output.data()}, stream.handle());
  stream.synchronize();
  output.download(y, sizeof y);
  EXPECT_THAT(y, ElementsAre(6, 15));
  EXPECT_THAT(executable.source(), HasSubstr("__global__"));

  EXPECT_THROW(executable.launch({input.data()}), kw::InputError);
  EXPECT_THROW(executable.launch({input.data(), nullptr}), kw::InputError);
}

TEST(Executable, KeepsItsDeviceAndKernel) {
  const auto executable =
      kw::Executable::compile(row_sums(), kw::Device::open("emulator", "gfx942"));
  EXPECT_EQ(executable.device().target(), "gfx942");
  EXPECT_EQ(executable.kernel().name(), "row_sums");
}

TEST(Executable, RefusesAnIllegalSchedule) {
  EXPECT_THROW(kw::Executable::compile(row_sums(), kw::Device::open("emulator"),
                                       {.schedule = "no_such_knob=1"}),
               kw::InputError);
}

TEST(Verify, PassesOnEachTargetInTurn) {
  for (const char* target : {"sm_90", "gfx942"}) {
    const kw::Result result = kw::verify(row_sums(), {.device = "emulator", .target = target});
    EXPECT_TRUE(result.passed()) << to_string(result);
    EXPECT_EQ(result.kernel, "row_sums");
    EXPECT_EQ(result.ran_on, kw::RanOn::emulator);
  }
}

TEST(Verify, SkipsOnAnAbsentDevice) {
  const kw::Result result = kw::verify(row_sums(), {.device = "cuda:99"});
  EXPECT_EQ(result.status, kw::Status::skipped);
  EXPECT_EQ(result.ran_on, kw::RanOn::none);
  EXPECT_EQ(result.findings.at(0).kind, "unavailable");
}

TEST(Verify, ThrowsOnAWrongOption) {
  EXPECT_THROW(kw::verify(row_sums(), {.device = "tpu"}), kw::InputError);
  EXPECT_THROW(kw::verify(row_sums(), {.target = "sm_9"}), kw::InputError);
  EXPECT_THROW(kw::verify(row_sums(), {.codegen = {.schedule = "no_such_knob=1"}}), kw::InputError);
}

}  // namespace
