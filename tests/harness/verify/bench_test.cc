#include <gtest/gtest.h>

#include "harness/device/open_device.h"
#include "harness/timing/bench/bench_program.h"
#include "harness/timing/bench/gpu_sampler.h"
#include "kernwright/error.h"
#include "runtime/compile/compiler.h"
#include "tests/support/device_test.h"

namespace kw::test {
namespace {

constexpr Dim3 kGrid = {1, 1, 1056};

// CUPTI may give it any name.
Activity eviction(std::uint64_t at_ns) { return {"a", at_ns, at_ns + 900, kGrid}; }

TEST(SplitIntoCalls, TakesMediansAndChargesGapsToTheSpanOnly) {
  const std::vector<Activity> activities{
      {"earlier", 0, 500},                                            //
      eviction(1000),      {"a", 2000, 4000},   {"b", 5000, 6000},    // Busy 3, span 4.
      eviction(10000),     {"a", 11000, 14000}, {"b", 13000, 15000},  // Busy 4, span 4.
      eviction(20000),     {"a", 21000, 71000}, {"b", 80000, 81000},  // An outlier.
  };
  const std::vector<Timing> calls = split_into_calls(activities, {kGrid});
  ASSERT_EQ(calls.size(), 3U);
  EXPECT_DOUBLE_EQ(calls[0].kernel_us, 3);
  EXPECT_DOUBLE_EQ(calls[0].span_us, 4);

  const Timing timing = medians(calls);
  EXPECT_DOUBLE_EQ(timing.kernel_us, 4);
  EXPECT_DOUBLE_EQ(timing.span_us, 4);
  ASSERT_EQ(timing.parts.size(), 2U);
  EXPECT_EQ(timing.parts[0].name, "a");
  EXPECT_DOUBLE_EQ(timing.parts[0].us, 3);
}

TEST(SplitIntoCalls, LeavesOutTheInstruments) {
  const std::vector<Activity> activities{
      eviction(0), {"a", 1000, 9000}, {"a", 10000, 12000}, {"a", 13000, 21000}};
  const SampleLayout both{kGrid, true, true};
  EXPECT_DOUBLE_EQ(split_into_calls(activities, both).at(0).span_us, 2);
  EXPECT_DOUBLE_EQ(split_into_calls(activities, {kGrid, false, true}).at(0).span_us, 11);
  EXPECT_THROW(split_into_calls(std::span(activities).first(2), both), UnavailableError);
}

TEST(Floor, CountsEachDistinctElementOnce) {
  const auto bytes = [](const std::string& input) {
    return bytes_moved(parse_kernel("kernel k(x: " + input + ") {\n y = max(x)\n return y\n}"));
  };
  EXPECT_EQ(bytes("bf16[4, 16]"), 2 * 64 + 2);
  EXPECT_EQ(bytes("f32[4, 16] strides=[17, 1] offset=1"), 4 * 64 + 4);
  EXPECT_EQ(bytes("f32[4, 16] strides=[0, 2]"), 4 * 16 + 4);
  EXPECT_EQ(bytes("f32[4, 16] strides=[1, 1]"), 4 * 19 + 4);
}

TEST(Floor, CountsOnlyTheRowsThatIndicesTouch) {
  const auto bytes = [](const std::string& op, const std::string& into = "") {
    return bytes_moved(parse_kernel("kernel k(x: u8[1000, 16], i: u8[4], v: u8[4, 16]) {\n y = " +
                                    op + "\n return y" + into + "\n}"));
  };
  EXPECT_EQ(bytes("take(x, i, 0) + v"), 4 + 3 * 64);
  EXPECT_EQ(bytes("index_set(x, i, v, 0)", " into x"), 4 + 2 * 64);
  EXPECT_EQ(bytes("index_add(x, i, v, 0)", " into x"), 4 + 3 * 64);
  EXPECT_EQ(bytes("index_add(x, i, v, 0)"), 4 + 64 + 2 * 16000);
}

TEST(Floor, OnAnH100) { EXPECT_NEAR(floor_us(find_target("h100"), 3'250'000'000), 1001.5, 0.2); }

TEST(Eviction, ReadsEveryByteOfItsBallastAndWritesNothingForZeros) {
  Target target = find_target("sm_90");
  target.l2_bytes = 1 << 14;
  target.sm_count = 1;
  const auto device = open_device({.kind = DeviceKind::emulator}, target);
  const LoadedProgram loaded(*device, eviction_program(target));
  const DeviceMemory ballast(*device, loaded.program().buffers[0].bytes());
  const DeviceMemory sink(*device, sizeof(int));
  EXPECT_GE(std::int64_t(ballast.bytes()), 4 * target.l2_bytes);
  const auto sink_after = [&](std::size_t position, std::uint8_t byte) {
    device->fill(ballast.get(), {DType::u8, 0}, ballast.bytes(), nullptr);
    device->upload(static_cast<char*>(ballast.get()) + position, &byte, 1);
    device->fill(sink.get(), Scalar::from_int(DType::i32, -1), 1, nullptr);
    loaded.launch(std::vector{ballast.get(), sink.get()});
    int value = 0;
    device->download(&value, sink.get(), sizeof value);
    return value;
  };
  EXPECT_EQ(sink_after(0, 0), -1);
  EXPECT_EQ(sink_after(0, 1), 1);
  EXPECT_EQ(sink_after(ballast.bytes() - 1, 1), 1 << 24);
}

TEST(Eviction, CompilesWithNvrtc) {
  const Target& target = find_target("sm_90");
  if (const CompilerStatus nvrtc = compiler_status(target); !nvrtc.available) {
    GTEST_SKIP() << nvrtc.reason;
  }
  EXPECT_EQ(compile_program(eviction_program(target)).kernels.at(0).kernel, kEvictionKernel);
}

TEST(Instruments, CompileForBothVendors) {
  int compiled = 0;
  for (const char* name : {"sm_80", "sm_90", "gfx90a", "gfx942", "gfx1100"}) {
    const Target& target = find_target(name);
    if (!compiler_status(target).available) continue;
    EXPECT_EQ(compile_program(instruments_program(target)).kernels.size(), 2U) << name;
    EXPECT_EQ(compile_program(eviction_program(target)).kernels.size(), 1U) << name;
    ++compiled;
  }
  if (compiled == 0) GTEST_SKIP() << "there is no NVRTC and no hipRTC";
}

using BenchProgram = DeviceTest;

TEST_P(BenchProgram, ReportsEachLaunchAndNotTheEviction) {
  const TestKernel add = kernel("kernel k(x: f32[1000000]) {\n y = x + x\n return y\n}");
  const LoadedProgram loaded(device(), add.program());
  StageResult result;
  try {
    result = bench_program(add.graph(), loaded, {device()}, work_of(add.graph()));
  } catch (const UnavailableError& error) {
    GTEST_SKIP() << error.what();
  }
  EXPECT_EQ(result.detail<std::int64_t>("bytes"), 8'000'000);
  if (result.detail<std::string>("timer") == "cupti") {
    EXPECT_EQ(result.details.at("activities").size(), add.program().launches.size());
  }
  EXPECT_GT(result.detail<double>("kernel_us"), 0);
  EXPECT_LE(result.detail<double>("kernel_us"), result.detail<double>("span_us"));
}

INSTANTIATE_TEST_SUITE_P(, BenchProgram, testing::ValuesIn(on_gpu()),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace kw::test
