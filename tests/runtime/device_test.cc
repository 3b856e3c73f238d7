#include "kernwright/device.h"

#include <array>

#include "harness/device/open_device.h"
#include "runtime/compile/compiler.h"
#include "tests/runtime/test_support.h"

namespace kw {
namespace {

using testing::ElementsAre;

TEST(DeviceSpec, ReadsBackWhatItPrints) {
  for (const char* text : {"auto", "emulator", "cuda:0", "hip:12"}) {
    EXPECT_EQ(to_string(parse_device_spec(text)), text);
  }
  EXPECT_EQ(parse_device_spec("cuda"), (DeviceSpec{DeviceKind::cuda, 0}));
}

TEST(DeviceSpec, RefusesAnythingElse) {
  for (const char* text : {"", "cuda:", "cuda:-1", "cuda:1x", "hip:99999999999", "emulator:1"}) {
    EXPECT_ERROR(InputError, parse_device_spec(text), "'" + std::string(text) + "'");
  }
  EXPECT_ERROR(InputError, parse_device_spec("emulater"), "did you mean 'emulator'");
}

TEST(ListDevices, GivesDevicesOrAReasonForEachKind) {
  const std::vector<DeviceListing> listings = list_devices();
  ASSERT_EQ(listings.size(), 3);
  for (const DeviceListing& listing : listings) {
    EXPECT_NE(listing.devices.empty(), listing.reason.empty()) << to_string(listing.kind);
  }
}

TEST(Device, ABufferOutlivesItsDeviceAndChecksRanges) {
  std::array values = {1, 2, 3};
  const DeviceBuffer buffer = Device::open("emulator").upload(values.data(), sizeof values);
  buffer.upload(&values[0], 4, 8);
  buffer.download(values.data(), 8, 4);
  EXPECT_THAT(values, ElementsAre(2, 1, 3));
  EXPECT_ERROR(InputError, buffer.download(values.data(), 12, 1), "not within a buffer of 12");
  EXPECT_ERROR(InputError, buffer.upload(values.data(), 2, SIZE_MAX), "not within");
  EXPECT_ERROR(InputError, buffer.upload(nullptr, 4), "null");
}

TEST(Device, TheEmulatorFollowsTheTarget) {
  const Device device = Device::open("emulator", "mi300x");
  EXPECT_TRUE(device.is_emulator());
  EXPECT_EQ(device.target(), "gfx942");
  EXPECT_EQ(device.allocate(0).data(), nullptr);
  EXPECT_ERROR(InputError, device.load_module(".version 8.0"), "cannot load this code as gfx942");
}

using AnyGpu = OnDevice;
INSTANTIATE_TEST_SUITE_P(On, AnyGpu, testing::Values(kHipStandIn, kCudaGpu, kHipGpu),
                         testing::PrintToStringParamName());

using CudaModules = OnDevice;
INSTANTIATE_TEST_SUITE_P(On, CudaModules, testing::Values(kCudaGpu),
                         testing::PrintToStringParamName());

std::array<float, 3> doubled_by(const Device& gpu, const DeviceModule& module) {
  std::array<float, 3> values = {1, 2, 3};
  const DeviceBuffer x = gpu.upload(values.data(), sizeof values);
  const DeviceBuffer y = gpu.allocate(sizeof values);
  const DeviceStream stream = gpu.create_stream();
  module.launch("scale", {.block = {32}, .stream = stream.handle()}, x, y.data(), 2.0F, 3);
  y.download(values.data(), sizeof values);
  return values;
}

TEST_P(AnyGpu, LaunchesAModulesKernelByName) {
  const Device gpu = Device::open(GetParam().spec);
  const DeviceModule module = gpu.load_module(compile_source(kTestKernels, target()).binary.bytes);
  EXPECT_THAT(doubled_by(gpu, module), ElementsAre(2, 4, 6));
  EXPECT_ERROR(InputError, module.launch("absent", {}), "no kernel 'absent'");
  EXPECT_ERROR(InputError, module.launch("scale", {.block = {2048}}), "beyond 1024 threads");
  EXPECT_ERROR(InputError, gpu.load_module("kernel.cubin"), "not the contents of");
}

TEST_P(CudaModules, LoadsPtxAndChecksArgumentSizes) {
  const Device gpu = Device::open("cuda");
  const std::string ptx = compile_source(kTestKernels, target(), {.ptx = true}).binary.bytes;
  const DeviceModule module = gpu.load_module("\xEF\xBB\xBF" + ptx);
  EXPECT_THAT(doubled_by(gpu, module), ElementsAre(2, 4, 6));
  const DeviceBuffer x = gpu.allocate(4);
  EXPECT_ERROR(InputError, module.launch("scale", {}, x), "takes 4 argument(s), but was given 1");
  EXPECT_ERROR(InputError, module.launch("scale", {}, x, x, 2.0, 1), "parameter 3");
}

TEST_P(CudaModules, BadPtxGivesTheDriversLog) {
  EXPECT_ERROR(InputError, Device::open("cuda").load_module(".version 7.0\n.target sm_80\nwrong"),
               "line");
}

}  // namespace
}  // namespace kw
