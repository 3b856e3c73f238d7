// The example and benchmark kernels, through the GoogleTest library.

#include "kernwright/gtest.h"
#include "tests/end_to_end/suites/catalog.h"

namespace kw::test {
namespace {

using namespace kw::gtest;

std::vector<Subject> small_reductions() {
  constexpr std::int64_t kMostBytes = 20'000'000;
  std::vector<Subject> subjects = kernels_in("examples/reductions.kw", every_place());
  std::erase_if(subjects, [](const Subject& subject) {
    const Graph& graph = find_kernel(reduction_examples(), subject.name);
    const TensorType& input = graph.nodes[graph.inputs[0].node].type;
    return element_count(input.shape) * size_of(input.dtype) >= kMostBytes;
  });
  return subjects;
}

std::vector<Subject> rows_near_the_threshold() {
  std::vector<Subject> subjects = small_reductions();
  std::erase_if(subjects,
                [](const Subject& subject) { return !subject.name.starts_with("rows_"); });
  return subjects;
}

TEST(Examples, NoneIsLeftOut) {
  EXPECT_EQ(reduction_examples().size(), 36);
  EXPECT_EQ(small_reductions().size(), 32 * every_place().size());
  EXPECT_EQ(rows_near_the_threshold().size(), 2 * every_place().size());
  EXPECT_EQ(benchmark_workloads().size(), 33);
}

TEST(Examples, MatchTheirGoldens) {
  EXPECT_THAT(together({kw_file("examples/reductions.kw"), kw_file("benchmarks/workloads.kw")}),
              MatchesAllGoldens("tests/harness/golden/goldens", {"sm_90", "gfx942"}));
}

using ReductionExample = SubjectTest;

TEST_P(ReductionExample, Verifies) { EXPECT_THAT(GetParam(), Verifies()); }

INSTANTIATE_TEST_SUITE_P(, ReductionExample, testing::ValuesIn(small_reductions()),
                         testing::PrintToStringParamName());

using RowsNearTheThreshold = SubjectTest;

TEST_P(RowsNearTheThreshold, VerifyWithAWarpAndWithABlockEach) {
  EXPECT_THAT(GetParam().scheduled("map=warp"), Verifies());
  EXPECT_THAT(GetParam().scheduled("map=block"), Verifies());
}

INSTANTIATE_TEST_SUITE_P(, RowsNearTheThreshold, testing::ValuesIn(rows_near_the_threshold()),
                         testing::PrintToStringParamName());

KW_TEST_FILES(AwkwardNames, "tests/end_to_end/suites/awkward_names.kw", every_place());

}  // namespace
}  // namespace kw::test
