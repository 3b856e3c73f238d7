#include "codegen/schedule/schedule.h"

#include <gmock/gmock.h>

#include "tests/codegen/helpers.h"

namespace kw::test {
namespace {

using testing::HasSubstr;

Schedule parsed(const std::string& text) { return ScheduleDraft(parse_overrides(text)).get(); }

std::string sixty_sums() { return kernel_text("x: f32[60, 1000]", "y = sum(x, axis=1)"); }
std::string long_softmax() { return kernel_text("x: f32[60, 100000]", "y = softmax(x, axis=1)"); }
std::string two_launches() { return kernel_text("x: f32[512, 512]", "y = sum(max(x, axis=1))"); }

TEST(Schedules, PrintAndParseBack) {
  const Schedule schedule{.lanes = Lanes::rows,
                          .vector = 2,
                          .threads = 3,
                          .teams = 4,
                          .unroll = 5,
                          .row_unroll = 6,
                          .split = 7,
                          .finish = Finish::ticket,
                          .residency = Residency::shared,
                          .online = true,
                          .tile = true,
                          .blocks = 8,
                          .occupancy = 9,
                          .streaming = true,
                          .overlap = true};
  EXPECT_EQ(parsed(to_string(schedule)), schedule);
  EXPECT_EQ(parsed(to_string(Schedule{})), Schedule{});
}

TEST(Schedules, PrintOnlyWhatDiffersFromTheDefaults) {
  EXPECT_EQ(to_string(Schedule{}), "threads=1");
  EXPECT_EQ(to_string(Schedule{.vector = 4, .threads = 32, .tile = true}),
            "vector=4,threads=32,tile=true");
}

TEST(Schedules, AllowSpacesAndTakeTheLastValue) {
  EXPECT_EQ(parsed(" threads = 2 ,, tile=1, threads=4,"), (Schedule{.threads = 4, .tile = true}));
}

TEST(Schedules, GiveTheSameLaunchWhenThePrintedOneIsForced) {
  for (const std::string& text : {sixty_sums(), long_softmax()}) {
    const Schedule chosen = planned(text).launches.at(0).schedule;
    EXPECT_EQ(planned(text, to_string(chosen)).launches.at(0).schedule, chosen);
  }
}

TEST(Schedules, LetANumberedKnobWinInItsLaunch) {
  const Plan plan = planned(two_launches(), "2.threads=128," + only("threads=64"));
  ASSERT_EQ(plan.launches.size(), 2);
  EXPECT_EQ(plan.launches[0].schedule.threads, 64);
  EXPECT_EQ(plan.launches[1].schedule.threads, 128);
}

TEST(Schedules, KeepUnnumberedKnobsFromTheLaunchThatMergesParts) {
  const Plan plan = planned(sixty_sums(), only("threads=32,split=5"));
  ASSERT_EQ(plan.launches.size(), 2);
  EXPECT_EQ(plan.launches[1].domain.columns, 5);
  EXPECT_NE(plan.launches[1].schedule.split, 5);
}

TEST(Schedules, KeepMapFromElementwiseLaunches) {
  const std::string text = kernel_text("x: f32[16383]", "y = -x");
  EXPECT_EQ(generated(text, "map=thread").source, generated(text).source);
}

TEST(Schedules, LoopWhereAnElementwiseLaunchOutgrowsHipsGrid) {
  const std::string text = kernel_text("x: f16[1 << 34]", "y = cast(x, f64)");
  const Launch launch = generated(text, "", find_target("mi300x")).launches.at(0);
  EXPECT_LT(launch.grid.volume() * launch.block.volume(), std::uint64_t{1} << 32);
}

struct Refused {
  std::string text;
  std::string schedule;
  std::string reason;
  std::string target = "h100";
};

void expect_refusals(const std::vector<Refused>& cases) {
  for (const auto& [text, schedule, reason, target] : cases) {
    EXPECT_THAT(refusal(text, schedule, find_target(target)), HasSubstr(reason)) << schedule;
  }
}

TEST(Refusals, NameTheMistakeInTheText) {
  const std::string k = sixty_sums();
  expect_refusals({
      {k, "threads", "a list of key=value, but it holds 'threads'"},
      {k, "thread=4", "did you mean 'threads'"},
      {k, "threads=0", "threads must be a whole number from 1 to 1024, not '0'"},
      {k, "threads=4x", "not '4x'"},
      {k, "teams=1073741824", "teams must be a whole number from 1 to 1024"},
      {k, "vector=32", "vector must be a whole number from 1 to 16"},
      {k, "split=99999999999", "split must be a whole number"},
      {k, "finish=atomic", "must be one of cluster, ticket, launch, not 'atomic'"},
      {k, "0.threads=4", "must start with a launch's number"},
      {k, "9.threads=4", "sets threads for launch 9, but the last is launch"},
  });
}

TEST(Refusals, NameWhatABlockCannotBe) {
  const std::string k = sixty_sums();
  expect_refusals({
      {k, only("threads=64,teams=32"), "a block has at most 1024 threads"},
      {k, only("threads=1024,occupancy=3"), "an SM cannot hold occupancy=3"},
      {k, only("threads=16"), "shuffles need whole warps of 32"},
      {k, only("threads=32"), "shuffles need whole warps of 64", "gfx942"},
      {k, only("threads=48,teams=2"), "neither a power of two nor whole warps"},
      {k, only("overlap=true"), "a100 cannot overlap launches", "a100"},
      {two_launches(), only("2.threads=16"), "illegal schedule for launch 2"},
  });
}

TEST(Refusals, NameWhatAVectorCannotBe) {
  const std::string odd = kernel_text("x: f32[60, 101]", "y = sum(x, axis=1)");
  expect_refusals({
      {odd, only("vector=3"), "not a power of two"},
      {odd, only("vector=4,unroll=128"), "no thread's registers hold"},
      {odd, only("lanes=rows,vector=8"), "does not divide the 60 rows"},
      {odd, only("vector=4"), "columns at a row's ends, which takes threads=4"},
      {odd, only("vector=4,threads=32,row_unroll=2"), "the rows are not aligned"},
      {kernel_text("x: f32[60, 3]", "y = sum(x, axis=1)"), only("vector=4"),
       "longer than a row of 3"},
  });
}

TEST(Refusals, NameWhatASplitCannotBe) {
  const std::string k = sixty_sums();
  expect_refusals({
      {k, only("threads=32,split=1001"), "more than a row's 1000 columns"},
      {k, only("threads=32,split=64,finish=cluster"), "of a cluster on h100"},
      {k, only("threads=32,split=2,finish=cluster"), "more than the 1 of a cluster on a100",
       "a100"},
      {k, only("threads=8,teams=4,split=2,finish=cluster"), "at least a warp per row"},
      {long_softmax(), only("threads=32,split=2"), "needs finish=cluster or residency=launches"},
      {kernel_text("x: u8[1 << 50, 4]", "y = argmax(x, axis=1)"), "", "but a grid has at most"},
  });
}

TEST(Refusals, NameWhereARowCannotStay) {
  const std::string both =
      kernel_text("x: f32[4096, 64]", "y = sum(x, axis=1); z = sum(x, axis=0)", "y, z");
  expect_refusals({
      {long_softmax(), only("threads=32,residency=registers"), "to cover the 100000 columns"},
      {long_softmax(), only("threads=32,residency=shared"),
       "bytes of shared memory, but a block on h100"},
      {sixty_sums(), only("threads=32,tile=true"), "tile=true needs split x threads"},
      {sixty_sums(), only("threads=1024,tile=true,residency=shared"), "no residency=shared"},
      {sixty_sums(), only("halo=8"), "a halo needs lanes=rows"},
      {sixty_sums(), only("blocks=2"), "blocks is only for launches that also reduce across rows"},
      {both, only("threads=32,blocks=2"), "reducing across rows needs split x threads"},
      {both, only("threads=64"), "blocks above 0"},
      {both, only("threads=64,blocks=1073741824"), "more than the 4096 that the rows need"},
  });
}

}  // namespace
}  // namespace kw::test
