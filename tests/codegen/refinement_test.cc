// Defaults that the tuner found. Each must give way to a knob that the user sets.

#include <gmock/gmock.h>

#include "tests/codegen/helpers.h"

namespace kw::test {
namespace {

Schedule first_schedule(const std::string& text, const std::string& knobs = {}) {
  return planned(text, "search=false," + knobs).launches.at(0).schedule;
}

TEST(Refinements, SplitManyLongRowsOfHeavyStates) {
  const std::string inputs = "x: bf16[2000, 40000]";
  const std::string heavy = kernel_text(inputs, "y = logsumexp(x, axis=1)");
  EXPECT_EQ(first_schedule(heavy).split, 5);
  EXPECT_EQ(first_schedule(heavy, "threads=256").split, 1);
  EXPECT_EQ(first_schedule(kernel_text(inputs, "y = sum(x, axis=1)")).split, 1);
}

TEST(Refinements, TileShortOddRowsOfSeveralPasses) {
  const std::string odd = kernel_text("x: f16[500000, 99]", "y = softmax(x, axis=1)");
  EXPECT_TRUE(first_schedule(odd).tile);
  for (const char* knob : {"vector=8", "unroll=2", "residency=shared"}) {
    EXPECT_FALSE(first_schedule(odd, knob).tile) << knob;
  }
  EXPECT_FALSE(first_schedule(kernel_text("x: f16[500000, 96]", "y = softmax(x, axis=1)")).tile);
}

TEST(Refinements, NarrowTheVectorsOfHeavyStridedStates) {
  const std::string tall = kernel_text("x: bf16[500000, 64]", "y = var(x, axis=0)");
  EXPECT_EQ(first_schedule(tall).vector, 2);
  EXPECT_EQ(first_schedule(tall, "threads=64").vector, 4);
}

TEST(Refinements, ShareAnOperandInSquarerTilesOnlyIfRowsFillThem) {
  const auto bias = [](const std::string& columns, const std::string& knobs = {}) {
    return first_schedule(
        kernel_text("x: bf16[60000, " + columns + "], b: bf16[" + columns + "]", "y = gelu(x + b)"),
        knobs);
  };
  EXPECT_EQ(bias("1024").row_unroll, 2);
  EXPECT_EQ(bias("1024", "vector=8").row_unroll, 4);
  EXPECT_EQ(bias("1032").row_unroll, 4);
}

TEST(Refinements, LoadLittleDataInOneIteration) {
  for (const char* sum : {"y = sum(x, axis=0)", "y = sum(reshape(x, [64, 32768]), axis=1)"}) {
    const PlannedLaunch launch =
        planned(kernel_text("x: f32[2048, 1024]", sum), "search=false").launches.at(0);
    EXPECT_EQ(launch.schedule.split, 1) << sum;
    EXPECT_EQ(iteration_count(launch.domain, launch.schedule), 1) << sum;
  }
}

TEST(Refinements, LeaveRegistersForHeavyStatesAndForRowsThatTheUserUnrolls) {
  const std::string inputs = "x: bf16[64, 65536]";
  const std::string sum = kernel_text(inputs, "y = sum(x, axis=1)");
  EXPECT_EQ(first_schedule(sum).unroll, 8);
  EXPECT_EQ(first_schedule(sum, "row_unroll=8").unroll, 4);
  EXPECT_EQ(first_schedule(kernel_text(inputs, "y = logsumexp(x, axis=1)")).unroll, 4);
}

TEST(Refinements, NarrowTheVectorsWhereColumnsAreReducedToo) {
  const std::string both =
      kernel_text("x: f16[4096, 768]", "y = sum(x, axis=1); z = sum(x, axis=0)", "y, z");
  EXPECT_EQ(first_schedule(both).vector, 4);
  for (const char* knob : {"unroll=1", "blocks=64", "occupancy=2"}) {
    EXPECT_EQ(first_schedule(both, knob).vector, 8) << knob;
  }
}

}  // namespace
}  // namespace kw::test
