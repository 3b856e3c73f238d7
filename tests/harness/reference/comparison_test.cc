#include <algorithm>

#include "tests/harness/reference/example.h"

// Declared here because clang-tidy cannot find GCC's <omp.h>.
extern "C" int omp_get_max_threads();
extern "C" void omp_set_num_threads(int count);

namespace kw::test {
namespace {

TEST(Comparison, ListsTheFirstMismatchesAndCountsThemAll) {
  const Example example("x: i16[100, 100]", "x + 1", {{4}});
  Values got{5};
  for (const std::int64_t index : {9999, 7000, 4100, 4096, 2047, 205, 8000}) got.set(index, 9);
  const OutputComparison result = example.compare(got);
  EXPECT_EQ(result.name, "y");
  EXPECT_EQ(result.elements, 10000);
  EXPECT_EQ(result.mismatches, 7);
  EXPECT_EQ(result.worst_ratio, kInf);
  ASSERT_EQ(result.first_mismatches.size(), OutputComparison::kListedMismatches);
  const Mismatch& first = result.first_mismatches[0];
  EXPECT_EQ(first.index, (IntList{2, 5}));
  EXPECT_EQ(first.got.to_int(), 9);
  EXPECT_EQ(first.wanted.to_int(), 5);
  EXPECT_EQ(first.bound, 0);
  EXPECT_EQ(result.first_mismatches[4].index, (IntList{70, 0}));
}

TEST(Comparison, TakesNoNumberForANanAndNoNanForANumber) {
  const Example example("x: f32[2]", "exp(x)", {{kNan, 0}});
  EXPECT_TRUE(example.admits({-kNan, 1}));
  for (const Values& got :
       {Values{1, 1}, Values{kInf, 1}, Values{kNan, kNan}, Values{kNan, -kNan}}) {
    EXPECT_EQ(example.compare(got).mismatches, 1);
    EXPECT_EQ(example.compare(got).worst_ratio, kInf);
  }
}

TEST(Comparison, SeesTheLastBitOfA64BitInteger) {
  const Example example("x: u64[1]", "x - 1", {{kInf}});
  EXPECT_FALSE(example.admits({kInf}));
}

TEST(Comparison, LeavesAnElementUndecidedUntilSomeInputsDecideIt) {
  const auto compare = [](std::int64_t cancelling_row) {
    const Example example(
        "x: f32[5000, 2]", "sum(x, axis=1)",
        {Values{0.75}.set(2 * cancelling_row, 1e8).set(2 * cancelling_row + 1, -1e8)});
    return example.compare(example.evaluate());
  };
  OutputComparison result = compare(4321);
  EXPECT_EQ(result.undecided.count(), 1);
  EXPECT_EQ(result.undecided.first(), 4321);
  result.merge(compare(4321));
  EXPECT_TRUE(result.undecided.contains(4321));
  result.merge(compare(7));
  EXPECT_TRUE(result.undecided.empty());
}

TEST(Comparison, DoesNotDependOnTheNumberOfThreads) {
  const Example example("x: f64[300000]", "x / sum(x) + var(x)", {random_values(300000, -1, 1)});
  const int threads = omp_get_max_threads();
  omp_set_num_threads(1);
  const HostTensor alone = example.evaluate();
  omp_set_num_threads(5);
  const HostTensor together = example.evaluate();
  omp_set_num_threads(threads);
  EXPECT_TRUE(std::ranges::equal(alone.bytes(), together.bytes()));
}

}  // namespace
}  // namespace kw::test
