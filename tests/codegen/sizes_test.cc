#include "ir/sizes.h"

#include <gmock/gmock.h>

#include <set>

#include "codegen/guards.h"
#include "codegen/schedule/order.h"
#include "ops/expand.h"
#include "ops/registry.h"
#include "tests/codegen/helpers.h"

namespace kw::test {
namespace {

Graph sized_kernel(const std::string& inputs, const std::string& body, const IntList& values = {}) {
  const Graph graph =
      parse_kernel("size m = 300 range=[1, 70000]\nsize n = 1000 range=[1, 40000]\n" +
                   kernel_text(inputs, body));
  return values.empty() ? graph : at_values(graph, values, builtin_ops());
}

TEST(Guards, EachValueHasOneAndTheTypicalIsScheduledFor) {
  const SizeClasses classes(sized_kernel("x: f16[m, n]", "y = sum(x, 1)"));
  for (std::int64_t n = 1; n < 40000; ++n) {
    const Size& of = classes.of(1).at(classes.find(1, n));
    ASSERT_TRUE(of.highest < 2 * n && (n % 8 != 0 || of.multiple == 8)) << n;
    ASSERT_EQ(classes.find(1, of.value), classes.find(1, n));
  }
  EXPECT_EQ(values_of(classes.guard_for(IntList{300, 1000})), (IntList{300, 1000}));
}

TEST(Guards, CommonKernelsPinNoSize) {
  for (const char* body :
       {"y = softmax(x, 1)", "y = softmax(x, 0)", "y = layer_norm(x, w, w)", "y = sum(x)",
        "y = var(x, 0)", "y = transpose(x)", "y = x * w / n", "y = argmax(slice(x, 1, step=-1), 1)",
        "y = mean(reshape(x, [-1]) * 2)"}) {
    for (const IntList& values : {IntList{5, 77}, {300, 1000}, {9000, 20001}}) {
      const Program variant =
          generate_variant(sized_kernel("x: f32[m, n], w: f32[n]", body, values), {h100()});
      for (const Size& size : variant.sizes) EXPECT_LT(size.lowest, size.highest) << body;
    }
  }
}

TEST(Guards, IndexingPinsNoSize) {
  for (const char* body :
       {"y = take(x, i, 0)", "y = take(w, i, 0)", "y = take_along_axis(x, reshape(i, [m, 1]), 1)",
        "y = index_add(x, i, x, 0)", "y = index_set(x, i, x, 0)", "y = concat([x, x * w, x], 0)",
        "y = concat([x, full([m, 3], 1, f32)], 1)", "y = pad(x, [m, 0], [0, 40000 - n])",
        "y = sum(windows(pad(x, [0, 2], [0, 0]), 1, 3), 2)", "y = cumulative_sum(x, 1)",
        "y = cumulative_max(x, 0)", "y, j = top_k(pad(x, [0, 0], [0, 8]), 8)", "y = matmul(x, w)",
        "y = random_bits([m, n], 1, 0)"}) {
    for (const IntList& values : {IntList{5, 77}, {300, 1000}, {3, 39001}}) {
      const Program variant = generate_variant(
          sized_kernel("x: f32[m, n], w: f32[n], i: i32[m]", body, values), {h100()});
      for (const Size& size : variant.sizes) EXPECT_LT(size.lowest, size.highest) << body;
    }
  }
}

TEST(Guards, AFewLongRowsOfAnyLengthAreSelectedFromInParts) {
  const Graph graph =
      sized_kernel("x: f32[m, n]", "y, j = top_k(pad(x, [0, 0], [0, 8]), 8)", {2, 39001});
  EXPECT_GT(generate(graph, {h100()}).launches.at(0).grid.x, 2);
}

TEST(Guards, ACountOfPaddingIsNeverNegative) {
  EXPECT_THAT([] { sized_kernel("x: f32[n]", "y = pad(x, [0], [2000 - n])"); },
              testing::ThrowsMessage<InputError>(testing::HasSubstr("negative for no sizes")));
}

TEST(Guards, WhatCannotBeShownPinsItsSize) {
  const Graph graph = sized_kernel("x: f32[m, n]", "y = slice(x, 1, start=100) + 1", {5, 105});
  const Program variant = generate_variant(graph, {h100()});
  EXPECT_LT(variant.sizes[0].lowest, variant.sizes[0].highest);
  EXPECT_EQ(variant.sizes[1], pinned(variant.sizes[1], 105));
}

TEST(Guards, ABatchOfAnyLargeSizeHasOneSource) {
  std::set<std::string> sources;
  for (const std::int64_t rows : {5000, 30001, 69999}) {
    sources.insert(
        generate(sized_kernel("x: f32[m, 4096]", "y = softmax(x, 1)", {rows}), {h100()}).source);
  }
  EXPECT_EQ(sources.size(), 1);
}

TEST(Guards, RowsOfAnyShapeNeedFewSources) {
  for (const char* body : {"y = rms_norm(x, w)", "y = softmax(x, 1)"}) {
    std::set<std::string> sources;
    for (const std::int64_t rows : {3, 50, 400, 3000, 30000}) {
      for (std::int64_t length = 101; length < 16000; length = 2 * length + 1) {
        const Graph graph = sized_kernel("x: bf16[m, n], w: bf16[n]", body, {rows, length});
        sources.insert(generate(graph, {h100()}).source);
      }
    }
    EXPECT_LE(sources.size(), 9) << body;
  }
}

TEST(BatchInvariance, NoPassThatReducesIsPeeled) {
  for (const char* input : {"x: f32[9, 4099]", "x: f32[9, 32768] strides=[32769, 1]"}) {
    Graph graph = parse_kernel(kernel_text(input, "y = softmax(x, 1)"));
    graph.batch_invariant = true;
    const PlannedLaunch launch = plan_launches(expand_composites(graph), h100(), {}).launches.at(0);
    EXPECT_TRUE(launch.schedule.online && launch.schedule.vector > 1) << input;
    EXPECT_FALSE(Peeling(launch.domain, launch.schedule).has_head) << input;
  }
}

TEST(BatchInvariance, TheOrderFollowsFromTheLengthAlone) {
  for (const char* body :
       {"y = softmax(x, 1)", "y = rms_norm(x, w)", "y = sum(x, 1)", "y = var(x, 1)"}) {
    for (const std::int64_t length : {33, 1000, 4099, 39000}) {
      std::set<std::string> orders;
      for (const std::int64_t rows : {1, 7, 300, 50000}) {
        Graph graph = sized_kernel("x: f32[m, n], w: f32[n]", body, {rows, length});
        graph.batch_invariant = true;
        for (const Graph& form : {variant_graph(graph, {h100()}),
                                  bind_sizes(graph, IntList{rows, length}, builtin_ops())}) {
          orders.insert(summation_order(plan_launches(expand_composites(form), h100(), {})));
        }
      }
      EXPECT_THAT(orders, testing::SizeIs(1)) << body << " of " << length;
    }
  }
}

TEST(BatchInvariance, LeavesOnlyThePlacementToTheUser) {
  const std::string text =
      "kernel k(x: f32[64, 512]) batch_invariant {\ny = sum(x, 1)\nreturn y\n}";
  EXPECT_EQ(refusal(text, "teams=2,row_unroll=2"), "accepted");
  EXPECT_THAT(refusal(text, "vector=2"),
              testing::HasSubstr("batch-invariant, which takes vector=4"));
}

}  // namespace
}  // namespace kw::test
