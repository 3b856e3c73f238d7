// The error bounds rest on Numerics::depth. Each case counts the merges of its order by hand.

#include <gtest/gtest.h>

#include "tests/codegen/helpers.h"

namespace kw::test {
namespace {

std::int64_t depth(const std::string& input, const std::string& body, const std::string& knobs) {
  return generated(kernel_text("x: " + input, body), only(knobs)).numerics.depth;
}

/// `knobs` for the second launch, with its others at their plainest.
std::string second_launch(const std::string& knobs) {
  std::string numbered;
  for (const Override& given : parse_overrides(only(knobs))) {
    numbered += ",2." + given.knob + "=" + given.value;
  }
  return numbered;
}

TEST(Depth, IsTheRowForOneThreadThatTakesEachTermInTurn) {
  EXPECT_EQ(depth("f32[100]", "y = sum(x)", ""), 100);
}

TEST(Depth, CountsAnIterationAsATree) {
  EXPECT_EQ(depth("f32[160]", "y = sum(x)", "vector=4,unroll=4"), 4 + 10);
}

TEST(Depth, CountsTheEndsOfARow) {
  EXPECT_EQ(depth("f32[129]", "y = sum(x)", "vector=4,threads=32"), 2 + 1 + 1 + 5);
}

TEST(Depth, CountsShufflesAndTheWarpsOfACluster) {
  EXPECT_EQ(depth("f32[1024]", "y = sum(x)", "threads=1024"), 1 + 10);
  // Each lane takes 8 of the 256 warps' states in turn.
  EXPECT_EQ(depth("f32[8192]", "y = sum(x)", "threads=1024,split=8,finish=cluster"), 1 + 5 + 7 + 5);
}

TEST(Depth, CountsStridedRowsMergedByFewLanes) {
  // Two lanes to a row take 4 states each.
  EXPECT_EQ(depth("f32[8, 128]", "y = sum(x, axis=0)", "lanes=rows,vector=4,threads=8,teams=32"),
            1 + 3 + 1);
}

TEST(Depth, CountsTheLastBlocksWork) {
  EXPECT_EQ(depth("f32[2048]", "y = sum(x)", "threads=32,split=64,finish=ticket"), 1 + 5 + 2 + 5);
}

TEST(Depth, CountsPartialStatesOfSeveralFieldsOneByOne) {
  const std::string knobs = "threads=32,split=64" + second_launch("unroll=64");
  EXPECT_EQ(depth("f32[2048]", "y = sum(x)", knobs), 1 + 5 + 6 + 1);
  EXPECT_EQ(depth("f32[2048]", "y = var(x)", knobs), 1 + 5 + 64);
}

TEST(Depth, CountsTheRowsThatABlockAddsToAColumn) {
  const std::string text =
      kernel_text("x: f32[4096, 64]", "y = sum(x, axis=1); z = sum(x, axis=0)", "y, z");
  EXPECT_EQ(generated(text, only("threads=64,blocks=4" + second_launch(""))).numerics.depth,
            1024 + 4);
}

TEST(Rescales, AreDeclaredOnlyForARunningSumOfExponentials) {
  const std::string text = kernel_text("x: f32[100]", "y = softmax(x)");
  EXPECT_EQ(generated(text, only("online=false")).numerics.rescales, 0);
  EXPECT_EQ(generated(text, only("online=true")).numerics.rescales, 100);
}

}  // namespace
}  // namespace kw::test
