#include "runtime/launch/loaded_program.h"

#include <array>
#include <cstring>
#include <numeric>
#include <thread>

#include "tests/runtime/test_support.h"

namespace kw {
namespace {

using testing::Each;
using testing::ElementsAre;

using AnyDevice = OnDevice;
INSTANTIATE_TEST_SUITE_P(On, AnyDevice, testing::Values(kEmulator, kHipStandIn, kCudaGpu, kHipGpu),
                         testing::PrintToStringParamName());

TEST_P(AnyDevice, RunsTwoLaunchesThroughScratch) {
  std::vector<float> values(100);
  std::iota(values.begin(), values.end(), 1.0F);
  const DeviceMemory x = upload(values);
  const DeviceMemory y(*device, x.bytes());
  const Stream stream(*device);
  const LoadedProgram loaded(*device, scale_program(target()));
  loaded.launch(std::array{x.get(), y.get()}, stream.get());
  stream.synchronize();
  for (float& value : values) value *= 3;
  EXPECT_EQ(download<float>(y), values);
}

TEST_P(AnyDevice, TheSecondLoadComesFromTheCache) {
  const ScopedCache cache;
  EXPECT_FALSE(LoadedProgram(*device, scale_program(target())).from_cache());
  EXPECT_TRUE(LoadedProgram(*device, scale_program(target())).from_cache());
}

TEST_P(AnyDevice, CountersStartAtZeroOnEveryStreamAndThread) {
  const LoadedProgram loaded(*device, ticket_program(target()));
  const Stream stream(*device);
  for (StreamHandle handle : {stream.get(), StreamHandle{}, stream.get()}) {
    const DeviceMemory taken = upload<int>({-1});
    std::thread([&] { loaded.launch(std::array{taken.get()}, handle); }).join();
    EXPECT_THAT(download<int>(taken), ElementsAre(1));
  }
}

TEST_P(AnyDevice, PassesScalarsOfEveryWidth) {
  const Program program = {
      "scalars",
      target(),
      kTestKernels,
      {{"sum", BufferRole::output, DType::f64, 1}},
      {{"add_scalars",
        {BufferArgument{0}, Scalar::from_int(DType::i8, -3), Scalar::from_int(DType::i16, -500),
         Scalar::from_int(DType::i64, -7'000'000'000), Scalar::from_double(DType::f64, -0.25)}}}};
  const DeviceMemory sum(*device, 8);
  LoadedProgram(*device, program).launch(std::array{sum.get()});
  EXPECT_THAT(download<double>(sum), ElementsAre(-7'000'000'503.25));
}

TEST_P(AnyDevice, GivesAKernelAllTheSharedMemory) {
  const auto bytes = static_cast<std::uint32_t>(target().shared_bytes_per_block);
  const int last = static_cast<int>(bytes / 4 - 1);
  Program program = ticket_program(target());
  program.launches = {{.kernel = "through_shared",
                       .arguments = {BufferArgument{0}, Scalar::from_int(DType::i32, last)},
                       .block = {2},
                       .dynamic_shared_bytes = bytes}};
  const DeviceMemory out(*device, 4);
  LoadedProgram(*device, program).launch(std::array{out.get()});
  EXPECT_THAT(download<int>(out), ElementsAre(last));
}

TEST_P(AnyDevice, FillsExactlyItsElementsWithoutAnyKernel) {
  const Scalar values[] = {{DType::u8, 0x91},
                           {DType::bf16, 0x9192},
                           {DType::f32, 0x91929394},
                           {DType::i64, 0x9192939491929394},
                           {DType::f64, 0x9192939495969798}};
  for (const Scalar value : values) {
    for (const std::int64_t count : {0, 1, 2, 37}) {
      std::vector<std::uint8_t> wanted(400, 0xEE);
      const DeviceMemory y = upload(wanted);
      const Program program = {
          "full", target(), "", {{"y", BufferRole::output, value.dtype, count, 16, value}}};
      LoadedProgram(*device, program).launch(std::array{y.get()});
      const int width = size_of(value.dtype);
      for (std::int64_t i = 0; i < count; ++i) std::memcpy(&wanted[i * width], &value.bits, width);
      EXPECT_EQ(download<std::uint8_t>(y), wanted) << count << " of " << width << " bytes";
    }
  }
}

TEST_P(AnyDevice, RefusesBadPointersBeforeAnyLaunch) {
  const LoadedProgram loaded(*device, scale_program(target()));
  const DeviceMemory memory = upload(std::vector<float>(128, 1));
  void* const good = memory.get();
  const auto launch = [&](const std::vector<void*>& tensors) { loaded.launch(tensors); };
  EXPECT_ERROR(InputError, launch({good}), "takes 2 pointer(s), but was given 1");
  EXPECT_ERROR(InputError, launch({good, nullptr}), "null pointer for 'y'");
  EXPECT_ERROR(InputError, launch({static_cast<char*>(good) + 4, good}), "'x' aligned to 16 bytes");
  EXPECT_ERROR(InputError, loaded.launch_with_buffers(std::array{good, good}), "takes 3");
  EXPECT_THAT(download<float>(memory), Each(1));
}

TEST_P(AnyDevice, RefusesALaunchThatItCannotMake) {
  const auto load = [&](const Launch& launch) {
    Program program = scale_program(target());
    program.launches = {launch};
    const LoadedProgram loaded(*device, program);
  };
  EXPECT_ERROR(InputError, load({"absent"}), "absent");
  EXPECT_ERROR(InputError, load({.kernel = "scale", .grid = {0}}), "no extent of zero");
  EXPECT_ERROR(InputError, load({.kernel = "scale", .grid = {1, 65536}}), "grid [1, 65536, 1]");
  EXPECT_ERROR(InputError, load({.kernel = "scale", .block = {64, 32}}), "beyond 1024 threads");
  EXPECT_ERROR(InputError, load({.kernel = "scale", .grid = {3}, .cluster = {2}}), "not divide");
  EXPECT_ERROR(InputError, load({.kernel = "scale", .grid = {32}, .cluster = {32}}), "cluster [32");
  EXPECT_ERROR(InputError, load({.kernel = "scale", .dynamic_shared_bytes = 1 << 20}), "shared");
}

TEST_P(AnyDevice, RefusesTheOtherVendorsProgram) {
  const Target& other = find_target(target().dialect == Dialect::cuda ? "gfx942" : "sm_90");
  EXPECT_ERROR(InputError, LoadedProgram(*device, scale_program(other)), other.arch);
}

TEST_P(AnyDevice, RunningOutOfMemoryLeavesItUsable) {
  EXPECT_THROW(DeviceMemory(*device, std::size_t{1} << 50), UnavailableError);
  EXPECT_THAT(download<int>(upload<int>({4, 5})), ElementsAre(4, 5));
}

}  // namespace
}  // namespace kw
