// Inputs passed by value and results in place, from lowering to the stages that run them.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <cstdlib>

#include "harness/correctness/fuzz/random_schedule.h"
#include "harness/correctness/verify/verify_program.h"
#include "harness/device/open_device.h"
#include "harness/kernels/make_program.h"
#include "harness/timing/bench/bench_program.h"
#include "harness/timing/tune/trial_measurer.h"
#include "ir/dtype.h"
#include "kernwright/foreign.h"
#include "tests/codegen/helpers.h"
#include "tests/support/device_test.h"

namespace kw::test {
namespace {

using testing::HasSubstr;
using testing::Not;

std::string step() {
  return kernel_text("p: f32[1003], g: f32[1003], lr: f32", "p = p - lr * g", "p into p");
}

std::unique_ptr<DeviceBackend> emulator(const Target& target = h100()) {
  return open_device({.kind = DeviceKind::emulator}, target);
}

using InPlace = DeviceTest;

TEST_P(InPlace, TheOptimiserStepsVerify) {
  for (const Kernel& example : load_kernels("examples/optimizer.kw")) {
    EXPECT_TRUE(TestKernel(example.graph(), device()).verifies()) << example.name();
  }
}

TEST_P(InPlace, EveryOpReadsTheOldValue) {
  const TestKernel swap = kernel(kernel_text(
      "a: i32[5], b: i32[5], by: i32", "old = a; a = b + by; b = old", "a into a, b into b, old"));
  EXPECT_TRUE(swap.gives({{1}, {2}, {-10}}, {{-8}, {1}, {1}}));
}

TEST_P(InPlace, EveryDtypeIsPassedByValue) {
  std::string inputs = "x: f32[40]";
  std::string body = "y = x";
  std::vector<Values> values = {{0.5}};
  double total = 0.5;
  for (const DType dtype : all_dtypes()) {
    inputs += fmt::format(", {0}_value: {0}", to_string(dtype));
    body += fmt::format("; y = y + cast({}_value, f32)", to_string(dtype));
    const double value = dtype == DType::boolean    ? 1
                         : dtype == DType::f8e8m0   ? 4
                         : is_float(dtype)          ? -1.5
                         : is_signed_integer(dtype) ? -100
                                                    : 200;
    values.push_back({value});
    total += value;
  }
  EXPECT_TRUE(kernel(kernel_text(inputs, body)).gives(values, {{total}}));
}

INSTANTIATE_TEST_SUITE_P(, InPlace, testing::ValuesIn(on_each_device()),
                         testing::PrintToStringParamName());

TEST(InPlacePlan, NeedsNoScratchForTheUsualUpdates) {
  for (const auto& [text, launches] : std::vector<std::pair<std::string, int>>{
           {to_string(load_kernels("examples/optimizer.kw", {{"n", "1 << 26"}})[0]), 1},
           {kernel_text("x: bf16[4096, 1000]", "x = softmax(x, axis=1)", "x into x"), 1},
           {kernel_text("x: f32[4096, 1000], m: f32[4096]", "m = m + sum(x, axis=1)", "m into m"),
            1},
           {kernel_text("t: f32[], p: f32[4096]", "t = t + 1; p = p / t", "t into t, p into p"),
            2}}) {
    const Program program = generated(text);
    EXPECT_EQ(program.launches.size(), launches) << text;
    EXPECT_TRUE(std::ranges::all_of(program.buffers, &Buffer::is_argument)) << text;
  }
}

TEST(InPlacePlan, SaysWhenAResultGoesThroughScratch) {
  EXPECT_THAT(described(step()), Not(HasSubstr("copies")));
  EXPECT_THAT(
      described(kernel_text("a: f32[64, 64], b: f32[64, 64]",
                            "c = transpose(a); a = transpose(b); b = c", "a into a, b into b")),
      HasSubstr("from scratch: where it is computed, a later launch reads the old elements"));
}

/// Each has a way for a thread to read what another writes. `{0}` and `{1}` are its extents.
constexpr std::string_view kHazards[][3] = {
    {"x: f32[{0}, {1}], w: f32[{1}], k: f32", "x = x * w + k", "x into x"},
    {"x: f16[{0}, {1}]", "x = softmax(x, axis=1)", "x into x"},
    {"x: f32[{0}, {1}]", "x = x - max(x, axis=0)", "x into x"},
    {"x: f32[{0}, {1}], m: f32[{0}], k: f32", "m = k * m + max(x, axis=1)", "m into m"},
    {"x: f32[{0}, {1}], m: f32[{1}]", "m = m + max(x, axis=0)", "m into m"},
    {"x: f32[{0}, {1}], m: f32[{0}, 1]", "m = max(x - m, axis=1, keepdims=true)", "m into m"},
    {"x: f32[{0}, {1}]", "y = x - max(x, axis=1, keepdims=true); x = -x", "x into x, y"},
    {"x: i32[{0}, {1}]", "y = transpose(x); top = max(x); x = x + 1", "x into x, y, top"},
    {"x: f32[{0}, {1}], t: f32[{1}, {0}]", "x = x + transpose(t); y = min(x, axis=0)",
     "x into x, y"},
};

// KW_IN_PLACE_CASES asks for a longer run.
TEST(InPlaceSchedules, LeaveNoRace) {
  const char* const asked = std::getenv("KW_IN_PLACE_CASES");
  const int cases = asked != nullptr ? std::stoi(asked) : 27;
  for (int seed = 0; seed < cases; ++seed) {
    Dice dice(seed);
    const auto& [inputs, body, outputs] = kHazards[seed % std::size(kHazards)];
    const std::vector<int> extents = {1, 3, 8, 33, 64, 130, 257};
    const int rows = dice.pick(extents);
    const std::string text =
        kernel_text(fmt::format(fmt::runtime(inputs), rows, dice.pick(extents)), std::string(body),
                    std::string(outputs));
    const Target target = random_miniature(dice, random_target(dice));
    std::string schedule;
    do {
      schedule = to_string(random_knobs(dice));
    } while (refusal(text, schedule, target) != "accepted");
    const StageResult result = verify_program(parse_kernel(text), generated(text, schedule, target),
                                              *emulator(target), {.quick = true});
    EXPECT_TRUE(result.passed() && to_string(result).find("warning:") == std::string::npos)
        << to_string(result) << target.name << " with " << target.sm_count << " SMs, " << schedule
        << '\n'
        << text;
  }
}

/// The step, by a kernel whose one statement is `update`.
Graph foreign_step(const std::string& update, const std::string& rate_type = "float") {
  const std::string source = fmt::format(
      "__global__ void step(float* p, const float* g, {} lr) {{\n"
      "  const int i = blockIdx.x * blockDim.x + threadIdx.x;\n  if (i < 1003) {};\n}}\n",
      rate_type, update);
  return implement(parse_kernels(step())[0], {.path = "step.cu",
                                              .contents = source,
                                              .launches = {{"step", {"p", "g", "lr"}, {8}, {128}}}})
      .graph();
}

TEST(InPlaceForeign, IsCheckedLikeAnyOther) {
  const auto device = emulator();
  const auto verdict = [&](const Graph& graph) {
    return verify_program(graph, make_program(graph, {h100()}), *device, {.quick = true});
  };
  const StageResult right = verdict(foreign_step("p[i] -= lr * g[i]"));
  EXPECT_TRUE(right.passed()) << to_string(right);
  EXPECT_NE(verdict(foreign_step("if (i != 1002) p[i] -= lr * g[i]")).finding("mismatch"), nullptr);
  EXPECT_NE(verdict(foreign_step("p[i] = p[(i + 500) % 1003] - lr * g[i]")).finding("race"),
            nullptr);
  EXPECT_THAT([&] { verdict(foreign_step("p[i] -= *lr * g[i]", "float*")); },
              testing::ThrowsMessage<InputError>(HasSubstr("was given 'lr', a scalar of f32")));
}

TEST(InPlaceTuning, GivesEachTrialFreshInputs) {
  const auto device = emulator();
  const TrialTimer timer = [](const LoadedProgram& program, std::span<void* const> tensors, int) {
    program.launch(tensors);
    return Timing{.kernel_us = 1, .span_us = 1};
  };
  TrialMeasurer measurer(parse_kernel(step()), generated(step()), *device, timer, 0);
  const TrialResult first = measurer.measure(generated(step()), 0);
  const TrialResult second = measurer.measure(generated(step(), "vector=1"), 0);
  EXPECT_EQ(second.span_us, 1);
  EXPECT_EQ(second.bits, first.bits);
  EXPECT_FALSE(measurer.is_spoilt());
  EXPECT_EQ(measurer.measure(make_program(foreign_step("p[i] += lr * g[i]"), {h100()}), 0).bits,
            "");
}

TEST(InPlaceBench, HasAnArgumentForEachInputAlone) {
  const auto device = emulator();
  const BenchTensors tensors(parse_kernel(step()), *device, 0);
  ASSERT_EQ(tensors.pointers().size(), 3);
  EXPECT_THAT(*static_cast<const float*>(tensors.pointers()[2]),
              testing::AllOf(testing::Gt(0), testing::Lt(1)));
  EXPECT_NO_THROW(LoadedProgram(*device, generated(step())).launch(tensors.pointers()));
}

}  // namespace
}  // namespace kw::test
