// What the reference admits of gathers, scatters, scans and `top_k`.
#include <gtest/gtest.h>

#include <set>

#include "harness/oracle/inputs/families.h"
#include "tests/harness/reference/example.h"
#include "tests/support/kernels.h"

namespace kw::test {
namespace {

TEST(TopK, WantsTheLowerIndexAmongEqualsUnlessAnyIsAssumed) {
  Example example("x: f32[6]", "v, y = top_k(x, 3)", {{5, 1, kNan, 5, 0, 5}});
  EXPECT_TRUE(example.admits({2, 0, 3}));
  EXPECT_FALSE(example.admits({2, 3, 0}));
  example.numerics.any_ties = true;
  EXPECT_TRUE(example.admits({2, 5, 0}));
  EXPECT_TRUE(example.compare({2, 5, 0}).undecided.empty());
  EXPECT_FALSE(example.admits({2, 5, 5}));
  EXPECT_FALSE(example.admits({2, 1, 0}));
  EXPECT_FALSE(example.admits({0, 2, 3}));
}

TEST(TopK, LetsNearTiesGoEitherWay) {
  const Example example("x: f32[5]", "v, y = top_k(exp(x), 3)", {{0.5, 0, 0.5 + 0x1p-24, 2, 0.4}});
  EXPECT_TRUE(example.admits({3, 2, 0}));
  EXPECT_TRUE(example.admits({3, 0, 2}));
  EXPECT_FALSE(example.admits({3, 0, 1}));
  EXPECT_FALSE(example.admits({3, 0, 0}));
}

TEST(Gather, AdmitsWhatAnUncertainIndexCanRead) {
  const Example example("x: f32[2], t: f32[3]", "take(t, argmax(exp(x)), 0)",
                        {{0.5, 0.5 + 0x1p-24}, {10, 20, 30}});
  EXPECT_TRUE(example.admits({10}));
  EXPECT_TRUE(example.admits({20}));
  EXPECT_FALSE(example.admits({30}));
}

TEST(Scatter, BoundsOnlyTheRowsThatItAddsTo) {
  const Example example("x: f32[3], i: i32[4], v: f32[4]", "index_add(x, i, v, 0)",
                        {{0.1, 0.1, 1}, {2, -1, 2, 3}, {0x1p-24, 9, 0x1p-24, 9}});
  EXPECT_TRUE(example.admits({0.1, 0.1, 1}));
  EXPECT_TRUE(example.admits({0.1, 0.1, 1 + 0x1p-23}));
  EXPECT_FALSE(example.admits({0.1, 0.1, 1 + 0x1p-21}));
  EXPECT_FALSE(example.admits({0.1 + 0x1p-27, 0.1, 1}));
}

TEST(Scan, CarriesItsSumAcrossThePartsOfALongLine) {
  constexpr int kLength = 70'000;
  std::vector<double> counts;
  for (int i = 1; i <= kLength; ++i) counts.push_back(i);
  const Example example("x: f32[70000]", "cumulative_sum(x)", {{1}});
  EXPECT_TRUE(example.admits(counts));
  counts.back() -= 1;
  EXPECT_FALSE(example.admits(counts));
}

/// Over all rounds.
std::set<std::int64_t> indices_drawn(const std::string& contract) {
  const Graph graph = parse_kernel("kernel k(t: f32[5, 3], i: i64[64]" + contract +
                                   ") {\ny = take(t, i, 0)\nreturn y\n}");
  std::vector<HostTensor> inputs = allocate_inputs(graph);
  std::set<std::int64_t> drawn;
  for (const InputFamily& family : input_families(graph)) {
    for (int round = 0; round < family.rounds; ++round) {
      family.fill(inputs, round, 1);
      for (int i = 0; i < 64; ++i) drawn.insert(inputs[1].get(i).to_int());
    }
  }
  return drawn;
}

TEST(Indices, StayOnTheirAxisUnlessDeclaredOtherwise) {
  EXPECT_EQ(indices_drawn(""), (std::set<std::int64_t>{0, 1, 2, 3, 4}));
  const std::set<std::int64_t> wide = indices_drawn(" range=[-9, 0x1_0000_0002]");
  for (const std::int64_t index : {-9LL, -1LL, 0LL, 4LL, 5LL, 1LL << 32})
    EXPECT_TRUE(wide.contains(index)) << index;
}

}  // namespace
}  // namespace kw::test
