// What the cost model decides, on shapes that are no benchmark's.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "codegen/schedule/cost.h"
#include "harness/timing/bench/bench_program.h"
#include "tests/codegen/helpers.h"
#include "tests/support/device_test.h"

namespace kw::test {
namespace {

using testing::HasSubstr;

/// The predicted time over that of moving each input and output once.
double slowdown(const std::string& text, const std::string& knobs = {}) {
  double us = 0;
  for (const PlannedLaunch& launch : planned(text, knobs).launches)
    us += predict_us(launch.work, h100());
  return us / least_us(static_cast<double>(bytes_moved(parse_kernel(text))), h100());
}

std::string transpose_and_minimum() {
  return kernel_text("x: f16[6144, 5120]", "q = cast(x, i8); t = transpose(q); m = min(x)",
                     "q, t, m");
}
std::string three_products() {
  return kernel_text("w: f16[1, 9000, 6144], x: f16[3, 1, 6144]",
                     "y = sum(cast(w, f32) * cast(x, f32), axis=2)");
}

TEST(Search, KeepsTheTileOfATransposeBesideAReduction) {
  const Plan plan = planned(transpose_and_minimum());
  EXPECT_TRUE(plan.launches.at(0).schedule.tile);
  EXPECT_EQ(plan.launches.at(0).group.all<Value::Load>().size(), 1);
  EXPECT_GT(slowdown(transpose_and_minimum(), "search=false"),
            2 * slowdown(transpose_and_minimum()));
}

TEST(Search, LoadsASharedOperandOnce) {
  EXPECT_EQ(planned(three_products()).launches.at(0).schedule.share, 3);
  EXPECT_GT(slowdown(three_products(), "search=false"), 1.5 * slowdown(three_products()));
}

TEST(Search, WritesOutAShortInnerReduction) {
  const Plan plan = planned(kernel_text("x: f32[99000, 1, 6], c: f32[1, 300, 6]",
                                        "y = argmin(sum(abs(x - c), axis=2), axis=1)"));
  EXPECT_EQ(plan.launches.size(), 1);
}

TEST(Search, FindsTheLargestOfANormalisedTensorInItsLaunch) {
  const std::string text = kernel_text("x: bf16[30000, 3072], w: bf16[3072]",
                                       "y = rms_norm(x, w); m = max(abs(y))", "y, m");
  EXPECT_EQ(planned(text).fusion, Fusion::factored);
  EXPECT_GT(slowdown(text, "fusion=merged"), 1.25 * slowdown(text));
}

TEST(Search, ShowsItsPredictionAndTheRunnerUp) {
  EXPECT_THAT(described(three_products()),
              AllOf(HasSubstr("predicted: "), HasSubstr("runner-up: ")));
}

TEST(Search, IsNotChangedByAKnobThatItWouldHaveChosen) {
  for (const std::string& text : {transpose_and_minimum(), three_products()}) {
    for (const auto& [knob, value] : every_knob(planned(text).launches.at(0).schedule)) {
      EXPECT_EQ(generated(text, fmt::format("1.{}={}", knob, value)).source, generated(text).source)
          << knob;
    }
  }
}

TEST(SecondPass, StartsWithWhatTheFirstLeftInL2) {
  const auto is_reversed = [](const char* input) {
    return planned(kernel_text(input, "y = x / max(x)"), "residency=launches")
        .launches.back()
        .schedule.reverse;
  };
  EXPECT_TRUE(is_reversed("x: f32[20000000]"));
  EXPECT_FALSE(is_reversed("x: f32[200000]"));
}

/// Each tensor is scaled, in place, by the norm of them all.
std::string clipping(int tensors, int scale) {
  std::string inputs;
  std::string norm = "n = 1";
  std::string updates;
  std::string outputs;
  for (int i = 0; i < tensors; ++i) {
    const char* comma = i == 0 ? "" : ", ";
    inputs += fmt::format("{}g{}: f32[{}]", comma, i, i % 2 == 0 ? (i + 3) * scale : 100 + i);
    norm += fmt::format(" + sum(g{0} * g{0})", i);
    updates += fmt::format("; y{0} = g{0} / n", i);
    outputs += fmt::format("{0}y{1} into g{1}", comma, i);
  }
  return kernel_text(inputs, norm + updates, outputs);
}

TEST(Joining, LeavesAFewLaunchesOfManyTensors) {
  EXPECT_LE(generated(clipping(30, 100000)).launches.size(), 3);
  EXPECT_GE(generated(clipping(30, 100000), "join=false").launches.size(), 50);
}

using Joined = DeviceTest;

TEST_P(Joined, LaunchesVerify) {
  const TestKernel joined = kernel(clipping(4, 1500), "");
  EXPECT_LE(joined.program().launches.size(), 3);
  EXPECT_TRUE(joined.verifies());
}

INSTANTIATE_TEST_SUITE_P(Small, Joined, testing::ValuesIn(on_each_device({"clipping"})),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace kw::test
