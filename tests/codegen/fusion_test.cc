#include <fmt/core.h>
#include <gmock/gmock.h>

#include <algorithm>

#include "ir/syntax/parser.h"
#include "tests/codegen/helpers.h"

namespace kw::test {
namespace {

using testing::HasSubstr;

std::size_t group_count(const std::string& inputs, const std::string& body,
                        const std::string& outputs = "y") {
  return fused(kernel_text(inputs, body, outputs)).groups.size();
}

/// `length` statements, each of which makes `y` anew from `y`. `{0}` is 0 and 1 by turns.
std::string chain(const std::string& statement, int length) {
  std::string body = "y = x";
  for (int i = 0; i < length; ++i) body += ";" + fmt::format(fmt::runtime(statement), i % 2);
  return kernel_text("x: f32[64, 64]", body);
}

/// The launches, without the names of what they compute.
std::string shape_of(const std::string& text) {
  std::string shape;
  for (const PlannedLaunch& launch : planned(text).launches) {
    shape += fmt::format("{}: {} passes, {} loads, {} states, {} ops\n", to_string(launch.schedule),
                         launch.domain.passes, launch.group.all<Value::Load>().size(),
                         launch.group.all<Value::State>().size(),
                         launch.group.all<Value::Apply>().size());
  }
  return shape;
}

TEST(Fusion, TakesInTheWorkBeforeAndAfterAReduction) {
  EXPECT_EQ(
      group_count("x: f16[8, 100], b: f32[8]", "y = sqrt(sum(exp(cast(x, f32)), axis=1)) + b"), 1);
}

TEST(Fusion, LetsALaterPassLoadWhatTheFirstStores) {
  const auto last_loads = [](const std::string& first) {
    const std::string inputs = "a: f32[400000, 64], b: f32[400000, 64], c: i8[400000, 64]";
    const Plan plan = planned(kernel_text(inputs, first + "; y = g - sum(g, axis=0)", "g, y"));
    std::vector<std::string> names;
    for (const Value::Load& load : plan.launches.back().group.all<Value::Load>())
      names.push_back(plan.buffers[load.buffer].name);
    return names;
  };
  EXPECT_THAT(last_loads("g = a * b"), testing::UnorderedElementsAre("g", testing::_));
  EXPECT_THAT(last_loads("g = cast(c, f32)"), testing::UnorderedElementsAre("c", testing::_));
}

TEST(Fusion, GivesAPassItsOwnLaunchWhereASiblingCanThenJoinIt) {
  const Plan plan = planned(
      kernel_text("x: f32[400000, 64]",
                  "y = x - mean(x, axis=0); z = max(reshape(y, [-1, 8, 64]), axis=1)", "y, z"));
  EXPECT_EQ(plan.fusion, Fusion::staged);
  EXPECT_EQ(plan.launches.back().group.stores.size(), 2);
}

TEST(Fusion, StoresACostlyFunctionThatIsBroadcastManyTimes) {
  EXPECT_EQ(group_count("x: f32[64, 65536], a: f32[65536]", "y = x * (sin(a) + 1)"), 2);
  EXPECT_EQ(group_count("x: f32[4, 1048576], a: f32[1048576]", "y = x * sin(a)"), 1);
  EXPECT_EQ(group_count("x: f32[64, 65536], a: f32[65536]", "y = x * (a + 1)"), 1);
}

TEST(Fusion, NeedsOnlyTheRecordOfANewView) {
  const OpDef diagonal{
      .name = "diagonal",
      .code = OpCode::slice,
      .kind = OpKind::view,
      .operand_count = 1,
      .infer = [](const OpDef&, std::span<const TensorType> of,
                  Attributes&) { return TensorType{of[0].dtype, {of[0].shape[0]}}; },
      .layout = [](const Node&, const Extents& of) { return ViewLayout{{of[1] + 1}}; }};
  const OpRegistry registry({diagonal});
  const Graph graph = parse_text(kernel_text("x: f32[6, 6]", "y = diagonal(x)"), registry).at(0);
  EXPECT_EQ(fuse(graph).groups.at(0).values.at(0).load().access, (Access{{7}}));
}

TEST(Fusion, TurnsViewsIntoOneLoad) {
  const FusedGraph graph = fused(kernel_text(
      "x: f32[6, 8] offset=3",
      "t = transpose(reshape(x, [6, 2, 4]), [2, 0, 1]); y = slice(t, axis=1, step=-2)"));
  ASSERT_EQ(graph.groups.size(), 1);
  ASSERT_EQ(graph.groups[0].values.size(), 1);
  EXPECT_EQ(graph.groups[0].values[0].load().access, (Access{{1, -16, 4}, 43}));
}

TEST(Fusion, FollowsGroupNormThroughItsReshapes) {
  EXPECT_EQ(group_count("x: f32[2, 12, 5, 5], w: f32[12, 1, 1]",
                        "g = reshape(x, [2, 3, 100]); c = g - mean(g, axis=2, keepdims=true);"
                        "y = reshape(c * rsqrt(var(g, axis=2, keepdims=true)), [2, 12, 5, 5]) * w"),
            1);
}

TEST(Fusion, ReducesSiblingsInOnePass) {
  const Plan plan = planned(
      kernel_text("x: f32[100000, 256]",
                  "a = sum(x, axis=1); b = max(x, axis=1); c = argmin(x, axis=1)", "a, b, c"));
  ASSERT_EQ(plan.launches.size(), 1);
  EXPECT_EQ(plan.launches[0].domain.passes, 1);
  EXPECT_EQ(plan.launches[0].group.all<Value::Load>().size(), 1);
  EXPECT_EQ(plan.launches[0].group.all<Value::State>().size(), 3);
}

TEST(Fusion, TreatsSpelledOutSoftmaxAsTheComposite) {
  for (const std::string x : {"x: f32[4096, 197]", "x: f32[512, 4096]", "x: f32[4, 4000000]"}) {
    for (const int axis : {0, 1}) {
      const std::string spelled = fmt::format(
          "e = exp(x - max(x, axis={0}, keepdims=true)); y = e / sum(e, axis={0}, keepdims=true)",
          axis);
      EXPECT_EQ(shape_of(kernel_text(x, spelled)),
                shape_of(kernel_text(x, fmt::format("y = softmax(x, axis={})", axis))));
    }
  }
}

TEST(Fusion, TreatsSpelledOutLayerNormAsTheComposite) {
  const std::string inputs = "x: f32[4096, 768], w: f32[768], b: f32[768]";
  const std::string composite = kernel_text(inputs, "y = layer_norm(x, w, b)");
  EXPECT_EQ(planned(composite).launches.size(), 1);
  EXPECT_EQ(
      shape_of(kernel_text(inputs,
                           "c = x - mean(x, axis=1, keepdims=true);"
                           "y = c * rsqrt(mean(c * c, axis=1, keepdims=true) + 1e-5) * w + b")),
      shape_of(composite));
}

TEST(Fusion, FindsTheMaximumAndTheSumOfSoftmaxInOnePassOnline) {
  const std::string text = kernel_text("x: f32[8, 4096]", "y = softmax(x, axis=1)");
  EXPECT_EQ(planned(text, only("online=false")).launches.at(0).domain.passes, 3);
  EXPECT_EQ(planned(text, only("online=true")).launches.at(0).domain.passes, 2);
}

TEST(Fusion, ReadsTheInputsOfLayerNormBackwardInOneLaunch) {
  const Program program = generated(kernel_text(
      "dy: f32[32768, 1024], x: f32[32768, 1024], w: f32[1024], mu: f32[32768, 1], rstd: "
      "f32[32768, 1]",
      "xh = (x - mu) * rstd; g = dy * w;"
      "dx = rstd * (g - mean(g, axis=1, keepdims=true) - xh * mean(g * xh, axis=1, keepdims=true));"
      "dw = sum(dy * xh, axis=0); db = sum(dy, axis=0)",
      "dx, dw, db"));
  const auto reads_an_input = [&](const Launch& launch) {
    return std::ranges::any_of(launch.arguments, [&](const Argument& argument) {
      return program.buffers[std::get<BufferArgument>(argument).index].role == BufferRole::input;
    });
  };
  EXPECT_EQ(std::ranges::count_if(program.launches, reads_an_input), 1);
}

TEST(Fusion, KeepsDependentReductionsTogetherBeforeACut) {
  EXPECT_EQ(group_count("x: f32[9, 70, 50]", "y = var(softmax(x, axis=2), axis=1)"), 2);
}

TEST(Fusion, SumsNormalisedRowsDownTheColumnsOfEachBatch) {
  EXPECT_EQ(group_count("x: f32[9, 700, 50]", "y = sum(softmax(x, axis=2), axis=1)"), 1);
}

TEST(Fusion, DoesNotBroadcastAStateOfColumnsInItsOwnLaunch) {
  EXPECT_EQ(group_count("x: f32[4096, 50]", "p = softmax(x, axis=1); y = p - sum(p, axis=0)"), 2);
}

TEST(Fusion, AddsOnlyExactProductsUnrounded) {
  const auto source = [](const std::string& inputs) {
    return generated(kernel_text(inputs, "y = sum(cast(a, f32) * cast(b, f32))")).source;
  };
  EXPECT_THAT(source("a: f16[999], b: f16[999]"), HasSubstr("kw_add_products"));
  EXPECT_THAT(source("a: f16[999], b: i16[999]"), Not(HasSubstr("kw_add_products")));
  EXPECT_THAT(source("a: f32[999], b: i8[999]"), Not(HasSubstr("kw_add_products")));
}

TEST(Fusion, ReadsTheOtherFactorOfAMaskedProductToTheEnd) {
  const Plan plan = planned(kernel_text(
      "p: bf16[8, 4096], v: bf16[8, 4096], n: i64[8, 1]",
      "y = sum(cast(where(iota([4096], axis=0) < n, p, 0), f32) * cast(v, f32), axis=1)"));
  EXPECT_FALSE(plan.launches.at(0).domain.is_ragged);
}

TEST(Fusion, MultipliesOnlyByTheReciprocalOfAReducedValue) {
  const auto source = [](const std::string& body) {
    return generated(kernel_text("x: f32[64, 4096], s: f32[64, 1], i: i64[9], v: f32[9, 1]", body))
        .source;
  };
  EXPECT_THAT(source("y = sum(x / max(x, axis=1, keepdims=true), axis=0)"),
              HasSubstr("reciprocal"));
  EXPECT_THAT(source("y = x / index_set(s, i, v, axis=0)"), Not(HasSubstr("reciprocal")));
}

TEST(Fusion, LaunchesNothingForAnEmptyOutput) {
  const Program program = generated(kernel_text("x: f32[0, 5]", "y = sum(x, axis=1)"));
  EXPECT_TRUE(program.launches.empty());
  EXPECT_EQ(program.source, "");
}

TEST(Fusion, DoesNotSweepRowsForTheIndexOfASingleTerm) {
  const FusedGraph graph =
      fused(kernel_text("x: f32[8, 100]", "y = argmax(sum(x, axis=1, keepdims=true), axis=1)"));
  ASSERT_EQ(graph.groups.size(), 1);
  EXPECT_EQ(graph.groups[0].rows() * graph.groups[0].columns(), 8);
}

TEST(Cuts, SayWhereAndWhy) {
  const struct {
    const char* body;
    const char* reason;
  } cases[] = {
      {"m = max(x, axis=1); y = sum(m)",
       "cut after m: the launch that uses it reduces along other axes"},
      {"m = sum(x, axis=1, keepdims=true); y = broadcast_to(m, [6, 7])",
       "cut after m: it is broadcast over other axes than it reduces"},
      {"m = reshape(transpose(x), [6, 4]); y = m + x",
       "cut after m: no strides describe the order in which it is read"},
  };
  for (const auto& [body, reason] : cases) {
    EXPECT_EQ(group_count("x: f32[6, 4]", body), 2) << body;
    EXPECT_THAT(described(kernel_text("x: f32[6, 4]", body), "fusion=merged"), HasSubstr(reason));
  }
}

TEST(Cuts, KeepUnrelatedOutputsApart) {
  EXPECT_THAT(described(kernel_text("a: f32[8], b: f32[9]", "y = -a; z = -b", "y, z")),
              HasSubstr("it shares no input and space with an earlier launch"));
}

TEST(Cuts, StoreAValueThatIsReadInManyWays) {
  std::string body = "m = exp(x); y = slice(m, axis=0, stop=8)";
  for (int i = 1; i < 6; ++i)
    body += fmt::format(";y = y + slice(m, axis=0, start={}, stop={})", i, i + 8);
  EXPECT_THAT(described(kernel_text("x: f32[16]", body)),
              HasSubstr("cut after m: it is read in too many ways"));
}

TEST(Cuts, BoundTheSizeOfALaunch) {
  EXPECT_THAT(described(chain("y = sin(y)", 1000)), HasSubstr("the launch that uses it is full"));
}

TEST(Cuts, BoundTheParametersOfAKernel) {
  std::string inputs = "x: f32[8]";
  std::string body = "y = x";
  for (int i = 0; i < 300; ++i) {
    inputs += fmt::format(", a{0}: f32[8], b{0}: f32[8]", i);
    body += fmt::format(";y = fma(y, a{0}, b{0})", i);
  }
  for (const Launch& launch : generated(kernel_text(inputs, body)).launches) {
    EXPECT_LE(launch.arguments.size() * sizeof(void*), 4096);
  }
}

TEST(Cuts, KeepTheWorkOfALongChainLinear) {
  for (const std::string statement : {"y = y - mean(y, axis={0}, keepdims=true)",
                                      "y = softmax(y, axis={0})", "y = softmax(y, axis=1)"}) {
    const auto work = [&](int length) {
      std::size_t values = 0;
      for (const Group& group : fused(chain(statement, length)).groups)
        values += group.values.size();
      return values;
    };
    EXPECT_LT(work(128), 5 * work(32)) << statement;
  }
}

TEST(Scans, FromTheEndTakeOneLaunch) {
  const char* body = "y = slice(cumulative_sum(slice(x, 1, step=-1), 1), 1, step=-1)";
  EXPECT_EQ(fused(kernel_text("x: f32[64, 256]", body)).groups.size(), 1);
}

}  // namespace
}  // namespace kw::test
