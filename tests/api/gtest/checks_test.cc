#include "kernwright/gtest.h"
#include "support/files.h"
#include "tests/harness/verify/temporary_folder.h"

namespace kw::gtest {
namespace {

using testing::HasSubstr;
using testing::Not;

Subject row_sums() { return expression("x: f32[64, 1024]", "sum(x, axis=1)"); }

Subject copy_with(const std::string& body) {
  return expression("x: f32[64]", "x * 1")
      .on({"emulator"})
      .implemented_by("__global__ void k(const float* x, float* y) { " + body + " }",
                      {"k", {"x", "y"}, {1}, {64}});
}

TEST(Checks, VerifiesAndIsCaughtAsAreOpposites) {
  const Subject right = copy_with("y[threadIdx.x] = x[threadIdx.x];");
  const Subject racy = copy_with("y[0] = 0; y[threadIdx.x] = x[threadIdx.x];");
  EXPECT_TRUE(passes(right));
  EXPECT_THAT(passes(racy).message(), HasSubstr("race"));
  EXPECT_THAT(racy, IsCaughtAs("race"));
  EXPECT_THAT(racy, Not(IsCaughtAs("deadlock")));
  EXPECT_THAT(right, Not(IsCaughtAs("race")));
}

TEST(Checks, TextFollowsTheScheduleAndTheTarget) {
  EXPECT_THAT(row_sums().scheduled("map=block"), HasSource(HasSubstr("__syncthreads")));
  EXPECT_THAT(row_sums().scheduled("map=warp"), Not(HasSource(HasSubstr("__syncthreads"))));
  EXPECT_THAT(row_sums().scheduled("threads=96"), HasSchedule(HasSubstr("threads=96")));
  EXPECT_THAT(row_sums().on({.target = "gfx942"}), HasSource(HasSubstr("for gfx942")));
}

TEST(Checks, ResourcesHaveLimits) {
  const Subject sums = row_sums().scheduled("map=block");
  const Verdict lean = NoSpills().then(UsesAtMostRegisters(64)).run(sums);
  if (lean.status == Status::skipped) GTEST_SKIP() << lean.message;
  EXPECT_EQ(lean.status, Status::pass) << lean.message;
  EXPECT_THAT(UsesAtMostRegisters(2).run(sums).message, HasSubstr("not at most 2 registers"));
  EXPECT_THAT(sums, Not(UsesAtMostSharedBytes(0)));
}

TEST(Checks, APathIsAlsoLookedForBesideTheTestsSource) {
  const test::TemporaryFolder folder;
  const std::string caller = folder / "norm_test.cc";
  write_file_atomically(folder / "beside.kw", "kernel k(x: f32[4]) {\n  y = -x\n  return y\n}\n");
  write_file_atomically(folder / "beside.kwdb", "");
  const Subject subject =
      kw_file("beside.kw", "", {}, caller.c_str()).tuned("beside.kwdb", caller.c_str());
  check_goldens({*subject.entries[0].kernel},
                {.folder = folder / "beside", .update = true, .verify_limit = 0});
  EXPECT_THAT(subject, MatchesAllGoldens("beside", {}, caller.c_str()));
  EXPECT_EQ(kernels_in("beside.kw", {{}}, caller.c_str()).at(0).error, "");
}

TEST(Checks, AGoldenOfOneKernelIgnoresTheOthers) {
  const test::TemporaryFolder folder;
  const Subject both = kw_text(
      "kernel a(x: f32[4]) {\n y = x + x\n return y\n}\nkernel b(x: f32[4]) {\n y = -x\n return "
      "y\n}");
  check_goldens({*both.entries[0].kernel, *both.entries[1].kernel},
                {.folder = folder.path(), .update = true, .verify_limit = 0});
  EXPECT_THAT(both, MatchesAllGoldens(folder.path()));
  EXPECT_THAT(*both.entries[0].kernel, MatchesGolden(folder.path()));
  EXPECT_THAT(*both.entries[0].kernel, Not(MatchesAllGoldens(folder.path())));
}

TEST(Chain, GoesOnAfterASkipAndEndsAtAFailure) {
  std::string order;
  const auto stage = [&](char name, Status status) {
    return Check("stage", [&order, name, status](const Subject&) {
      order += name;
      return Verdict{status, {name}};
    });
  };
  const Check chain =
      stage('a', Status::skipped).then(stage('b', Status::fail)).then(stage('c', Status::pass));
  EXPECT_FALSE(testing::Value(row_sums(), chain));
  EXPECT_EQ(order, "ab");
  EXPECT_EQ(chain.run(row_sums()).message, "b");
}

TEST(Chain, AMistakeCannotBeNegatedIntoAPass) {
  EXPECT_THROW(testing::Value(row_sums().scheduled("vectr=1"), Not(Verifies())), InputError);
  EXPECT_THROW(testing::Value(row_sums(), Not(PassesCheckLines())), InputError);
  EXPECT_THROW(together({row_sums(), row_sums().scheduled("map=warp")}), InputError);
  EXPECT_THROW(passes(kw_text("# CHECK: x\nkernel k(x: f32[1]) {\n y = -x\n return y\n}"),
                      PassesAsWritten()),
               InputError);
  EXPECT_THROW(kw_file("examples/reduce.kw", "absent"), InputError);
}

TEST(Grid, NamesItsPointsAndLeavesOutAxesThatAreNotThere) {
  std::vector<std::string> names;
  for (const GridPoint& point : points_of({.shapes = {{5}, {2, 3}},
                                           .axes = {{-1}, {0, 1}},
                                           .schedules = {"map=warp"},
                                           .places = {{"gpu"}}})) {
    names.push_back(testing::PrintToString(point));
  }
  EXPECT_THAT(names, testing::ElementsAre("gpu_f32_5_over_minus_1_map_warp",
                                          "gpu_f32_2x3_over_minus_1_map_warp",
                                          "gpu_f32_2x3_over_0_1_map_warp"));
}

}  // namespace
}  // namespace kw::gtest
