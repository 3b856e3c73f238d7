#include <gmock/gmock.h>

#include "harness/results/json.h"
#include "harness/timing/bench/statistics.h"
#include "harness/timing/speed/least_work.h"
#include "harness/timing/speed/model_graph.h"
#include "ir/syntax/parser.h"
#include "ir/syntax/printer.h"
#include "ops/registry.h"
#include "tests/support/tool_test.h"

namespace kw::test {
namespace {

LeastWork least_of(const std::string& input, const std::string& result) {
  const std::string text = "kernel k(x: " + input + ") {\n  y = " + result + "\n  return y\n}\n";
  return least_work(parse_text(text, builtin_ops()).at(0), find_target("h100"));
}

TEST(LeastWork, CountsTheSectorsThatASliceTouches) {
  EXPECT_EQ(least_of("f32[64, 64]", "slice(x, axis=0, step=2)").bytes, 8192 + 8192);
  EXPECT_EQ(least_of("f32[64, 64]", "slice(x, axis=1, step=2)").bytes, 16384 + 8192);
}

TEST(LeastWork, ReadsAgainOnlyWhatCannotWaitOnChip) {
  // Less the half of L2 that may still hold it.
  constexpr double kOnceMore = (256 - 25) << 20;
  const char* square = "f32[8192, 8192]";
  EXPECT_EQ(least_of(square, "softmax(x, axis=1)").reread_bytes, 0);
  EXPECT_EQ(least_of(square, "softmax(x, axis=0)").reread_bytes, 0);
  EXPECT_EQ(least_of(square, "softmax(x, axis=[0, 1])").reread_bytes, kOnceMore);
  EXPECT_EQ(least_of(square, "softmax(softmax(x, axis=0), axis=1)").reread_bytes, kOnceMore);
  EXPECT_EQ(least_of(square, "sum(x - max(x))").reread_bytes, 0);
  EXPECT_EQ(least_of("f32[262144, 256]", "softmax(x, axis=0)").reread_bytes, kOnceMore);
}

TEST(LeastWork, IsBoundByArithmeticWhereThereIsMuch) {
  const auto floor = [](const char* result) {
    return floor_us(find_target("h100"), least_of("f16[8192, 8192]", result));
  };
  EXPECT_EQ(floor("exp(x)"), floor("x + x"));
  EXPECT_GT(floor("log(sin(erf(log1p(x))))"), 2 * floor("x + x"));
}

TEST(ModelGraphs, KeepToTheirLimitsAndDependOnlyOnTheirNumbers) {
  for (std::uint64_t number = 0; number < 200; ++number) {
    const Graph graph = draw_model_graph(3, number, 1 << 20);
    const std::int64_t elements = element_count(graph.nodes[0].type.shape);
    EXPECT_TRUE(elements > 1 << 16 && elements <= 1 << 20) << to_string(graph);
    EXPECT_LE(graph.outputs.size(), 3);
    EXPECT_EQ(to_string(graph), to_string(draw_model_graph(3, number, 1 << 20)));
  }
}

using SpeedCommand = ToolTest;

TEST_F(SpeedCommand, HoldsASampleToALimitOnWastedTraffic) {
  const Outcome run = tool(
      "fuzz --speed --device emulator --target h100 --seed 5 --cases 80 --max-elements 262144 "
      "--json speed.json --save slow");
  ASSERT_EQ(run.status, 0) << run.err;
  std::vector<double> plain;
  std::vector<double> indexing;
  const Json report = Json::parse(read_file(folder_ / "speed.json"));
  for (const Json& result : report.at("results"))
    (result.at("case").get<int>() % 2 == 0 ? plain : indexing).push_back(result.at("efficiency"));
  ASSERT_EQ(plain.size(), 40);
  EXPECT_GE(median(plain), 0.9) << run.out;
  // Small graphs are scheduled for latency, and leave much to the caches.
  EXPECT_GE(quantile(plain, 0.1), 0.09) << run.out;
  EXPECT_GE(quantile(indexing, 0.1), 0.09) << run.out;
  EXPECT_EQ(parse_file(folder_ / "slow/speed_5.kw", builtin_ops()).size(), 80);
}

}  // namespace
}  // namespace kw::test
