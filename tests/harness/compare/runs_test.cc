#include <gtest/gtest.h>

#include "harness/timing/bench/bench_result.h"
#include "harness/timing/compare/compare_runs.h"
#include "tests/harness/bench/synthetic_sampler.h"

namespace kw::test {
namespace {

using Runs = std::vector<RecordedRun>;

RecordedRun run(double us, double error = 0.01) {
  return {.file = "k.kw",
          .kernel = "k",
          .device = "H100",
          .timer = "cupti",
          .status = Status::pass,
          .us = Estimate{us, error, 9},
          .clock_mhz = 1980};
}

std::string verdict(const Runs& before, const Runs& after, const CompareOptions& options = {}) {
  return text_or_empty(compare_runs(before, after, options).results.at(0).details, "verdict");
}

TEST(CompareRuns, OneRunEachIsAllowedItsDrift) {
  EXPECT_EQ(verdict({run(100)}, {run(100.2)}), "same");
  EXPECT_EQ(verdict({run(100)}, {run(101.3)}), "cannot tell");
  EXPECT_EQ(verdict({run(100)}, {run(101.3)}, {.drift = 0}), "slower");
  EXPECT_EQ(verdict({run(100)}, {run(102)}), "slower");
  EXPECT_EQ(verdict({run(100)}, {run(98)}), "faster");
  EXPECT_EQ(verdict({run(100, 1)}, {run(102, 1)}), "cannot tell");
  EXPECT_EQ(verdict({run(2, 0)}, {run(2.032, 0)}), "cannot tell") << "one step of the timer";
}

TEST(CompareRuns, RepeatsShowTheDriftWhateverEachRunClaims) {
  int different = 0;
  for (int trial = 0; trial < 100; ++trial) {
    Noise drift(0.03, 0, trial);
    const auto side = [&] {
      return Runs{run(100 * drift()), run(100 * drift()), run(100 * drift())};
    };
    const std::string said = verdict(side(), side());
    different += said == "slower" || said == "faster" ? 1 : 0;
  }
  EXPECT_LE(different, 5);
  EXPECT_EQ(verdict({run(100), run(100.05), run(99.95)}, {run(101.3), run(101.35), run(101.25)}),
            "slower");
}

TEST(CompareRuns, AnotherClockOrTimerIsNotBlamedOnTheCode) {
  RecordedRun after = run(105);
  after.clock_mhz = 1880;
  EXPECT_EQ(verdict({run(100)}, {after}), "cannot tell");
  after = run(105);
  after.timer = "events";
  EXPECT_EQ(verdict({run(100)}, {after}), "cannot tell");
}

TEST(CompareRuns, MatchesMovedFilesAndAccountsForEveryRow) {
  const auto named = [](const char* file, const char* kernel, double us) {
    RecordedRun result = run(us);
    result.file = file;
    result.kernel = kernel;
    return result;
  };
  RecordedRun wrong = named("a", "broken", 1);
  wrong.status = Status::fail;
  wrong.finding = {"mismatch", "wrong"};
  const RunComparison comparison =
      compare_runs(Runs{named("a", "moved", 50), named("a", "twin", 10), named("b", "twin", 90),
                        named("a", "gone", 1), named("a", "broken", 1)},
                   Runs{named("b", "twin", 90), named("a", "twin", 10), named("c", "moved", 50),
                        named("a", "added", 1), wrong},
                   {});
  std::vector<Status> statuses;
  statuses.reserve(comparison.results.size());
  for (const StageResult& result : comparison.results) statuses.push_back(result.status);
  EXPECT_EQ(statuses, (std::vector{Status::pass, Status::pass, Status::pass, Status::inconclusive,
                                   Status::fail}));
  EXPECT_EQ(comparison.added, std::vector<std::string>{"added"});
}

}  // namespace
}  // namespace kw::test
