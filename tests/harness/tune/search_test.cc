#include <gmock/gmock.h>

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <random>
#include <thread>

#include "harness/timing/tune/finals.h"
#include "harness/timing/tune/tune_kernel.h"
#include "ir/syntax/parser.h"
#include "kernwright/error.h"
#include "ops/registry.h"
#include "support/files.h"
#include "tests/harness/tune/synthetic_runner.h"
#include "tests/harness/verify/temporary_folder.h"
#include "tests/support/kernels.h"

namespace kw::test {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

const Target& h100() { return find_target("h100"); }

Graph row_sums() {
  return parse_kernel("kernel k(x: f32[4096, 4096]) {\n y = sum(x, axis=1)\n return y\n}");
}

int number(const Settings& settings, const char* name, int otherwise) {
  return settings.contains(name) ? std::stoi(settings.at(name)) : otherwise;
}

/// Two axes of 0 to `side` - 1. Only strategies use it, so it builds nothing.
class Grid final : public SearchSpace {
 public:
  explicit Grid(int side) : axes_{{"a", {}}, {"b", {}}} {
    for (SearchAxis& axis : axes_) {
      for (int i = 0; i < side; ++i) axis.values.push_back(std::to_string(i));
    }
  }
  Candidate baseline() const override { return {}; }
  Candidate build(const Settings& settings) const override { return {settings, ""}; }
  const std::vector<SearchAxis>& axes() const override { return axes_; }
  void describe(const Candidate&, TuningEntry&) const override {}

 private:
  std::vector<SearchAxis> axes_;
};

std::vector<std::string> proposals(Strategy& strategy) {
  std::vector<std::string> all;
  while (const auto settings = strategy.next()) all.push_back(to_string(*settings));
  return all;
}

TEST(Strategy, ExhaustiveChangesFewAxesFirst) {
  EXPECT_THAT(proposals(*exhaustive_strategy(Grid(3))),
              ElementsAre("a=0,b=0", "a=1,b=0", "a=2,b=0", "a=0,b=1", "a=0,b=2", "a=1,b=1",
                          "a=2,b=1", "a=1,b=2", "a=2,b=2"));
}

TEST(Strategy, RandomDrawsEachPointOnceInTheOrderOfItsSeed) {
  const Grid grid(5);
  const std::vector<std::string> drawn = proposals(*random_strategy(grid, 1));
  EXPECT_THAT(drawn, testing::UnorderedElementsAreArray(proposals(*exhaustive_strategy(grid))));
  EXPECT_EQ(drawn, proposals(*random_strategy(grid, 1)));
  EXPECT_NE(drawn, proposals(*random_strategy(grid, 2)));
}

TEST(Strategy, GuidedDescendsASlopeFarSoonerThanRandom) {
  const Grid grid(40);
  const auto steps_to_bottom = [&](std::string_view name, int seed) {
    const auto strategy = make_strategy(name, grid, seed);
    int steps = 0;
    for (Settings settings; to_string(settings) != "a=13,b=9"; ++steps) {
      strategy->observe(settings, 100 + std::abs(number(settings, "a", 0) - 13) +
                                      std::abs(number(settings, "b", 0) - 9));
      settings = strategy->next().value();
    }
    return steps;
  };
  int random = 0;
  for (int seed = 0; seed < 10; ++seed) random += steps_to_bottom("random", seed);
  EXPECT_LT(5 * steps_to_bottom("guided", 0), random / 10);
}

TEST(ScheduleSpace, EachWorkloadHasManyMovesThatPinToTheSameCode) {
  constexpr std::size_t kWanted = 30;
  for (const Graph& graph : parse_file("benchmarks/workloads.kw", builtin_ops())) {
    const auto space = schedule_space(graph, {{h100()}});
    const auto strategy = guided_strategy(*space, 0);
    strategy->observe({}, 1);
    std::set<std::string> distinct{space->baseline().fingerprint};
    while (distinct.size() < kWanted) {
      const std::optional<Settings> settings = strategy->next();
      ASSERT_TRUE(settings) << graph.name << " has only " << distinct.size();
      Candidate candidate;
      try {
        candidate = space->build(*settings);
      } catch (const InputError&) {
        continue;
      }
      if (!distinct.insert(candidate.fingerprint).second) continue;
      strategy->observe(candidate.settings, 1);
      if (distinct.size() % 10 != 0) continue;
      TuningEntry entry;
      space->describe(candidate, entry);
      EXPECT_EQ(space->build(parse_settings(entry.choice)).fingerprint, candidate.fingerprint)
          << graph.name << ": " << entry.choice;
    }
  }
}

TEST(ScheduleSpace, SameBitsKeepsTheOrderOfSummation) {
  const auto space = schedule_space(row_sums(), {.codegen = {h100()}, .same_bits = true});
  EXPECT_NO_THROW(space->build({{"streaming", "false"}, {"occupancy", "2"}}));
  EXPECT_THROW(space->build({{"threads", "32"}}), InputError);
  EXPECT_THROW(space->build({{"split", "2"}}), InputError);
  const Graph maxima =
      parse_kernel("kernel k(x: f32[4096, 4096]) {\n y = max(x, axis=1)\n return y\n}");
  EXPECT_NO_THROW(
      schedule_space(maxima, {.codegen = {h100()}, .same_bits = true})->build({{"threads", "32"}}));
}

TEST(Finals, NoiseIsSeldomAGainAndTwoPercentIs) {
  std::mt19937_64 bits(1);
  std::normal_distribution<double> noise(100, 0.5);
  const auto wins = [&](double factor) {
    int count = 0;
    for (int trial = 0; trial < 1000; ++trial) {
      std::vector<double> us(8);
      std::vector<double> default_us(8);
      std::ranges::generate(us, [&] { return factor * noise(bits); });
      std::ranges::generate(default_us, [&] { return noise(bits); });
      count += is_clearly_faster(us, default_us) ? 1 : 0;
    }
    return count;
  };
  EXPECT_LE(wins(1), 10);
  EXPECT_GE(wins(0.98), 990);
}

/// The default takes 100 us, and each of five others as long as `times_` says.
class Tuning : public testing::Test {
 protected:
  Tuning() {
    options_.space.axes = {{"threads", {"8", "16", "32", "64", "1024"}}};
    options_.search = {.strategy = "exhaustive", .budget_seconds = 600};
    runner_.on_measure = [this](const Settings& settings) { return usual_result(settings); };
  }

  TrialResult usual_result(const Settings& settings) const {
    return takes(times_.at(number(settings, "threads", 0)));
  }
  void plant(int threads, const TrialResult& result) {
    runner_.on_measure = [=, rest = runner_.on_measure](const Settings& settings) {
      return number(settings, "threads", 0) == threads ? result : rest(settings);
    };
  }
  void use_database() {
    options_.database = folder_ / "t.kwdb";
    write_file_atomically(options_.database, "");
  }
  StageResult tune() { return tune_kernel(graph_, runner_, options_); }
  static std::string winner(const StageResult& result) {
    return result.detail<std::string>("settings");
  }

  struct Killed {};
  /// Ends the run without warning at its `count`th measurement.
  void tune_until_killed(std::size_t count) {
    SyntheticRunner doomed;
    doomed.on_measure = [&](const Settings& settings) {
      if (doomed.measured.size() == count) throw Killed{};
      return usual_result(settings);
    };
    EXPECT_THROW(tune_kernel(graph_, doomed, options_), Killed);
  }

  std::map<int, double> times_{{0, 100}, {8, 300}, {16, 120}, {32, 90}, {64, 80}, {1024, 95}};
  Graph graph_ = row_sums();
  SyntheticRunner runner_;
  TuneOptions options_{.space = {{h100()}}};
  TemporaryFolder folder_;
};

TEST_F(Tuning, EveryStrategyFindsTheFastestAndVerifiesIt) {
  for (const char* strategy : {"exhaustive", "random", "guided"}) {
    options_.search.strategy = strategy;
    const StageResult result = tune();
    EXPECT_EQ(winner(result), "threads=64") << strategy;
    EXPECT_EQ(result.detail<double>("speedup"), 1.25);
    EXPECT_EQ(result.detail<std::int64_t>("checked"), 6);
    EXPECT_TRUE(result.detail<bool>("exhausted"));
    EXPECT_THAT(std::exchange(runner_.verified, {}), ElementsAre("threads=64"));
  }
}

TEST_F(Tuning, ALuckyFirstTimeDoesNotBeatTheDefault) {
  runner_.on_measure = [&](const Settings& settings) {
    if (settings.empty()) return takes(100);
    return takes(std::ranges::count(runner_.measured, to_string(settings)) == 1 ? 50 : 101);
  };
  const StageResult result = tune();
  EXPECT_EQ(winner(result), "");
  EXPECT_EQ(result.detail<double>("span_us"), 100);
  EXPECT_THAT(runner_.verified, ElementsAre(""));
}

TEST_F(Tuning, FinalistsThatFailVerifyAreNamedAndGiveWay) {
  times_[16] = 97;
  times_[8] = 98;
  runner_.fail_verify = {"threads=64", "threads=32", "threads=1024", "threads=16"};
  const StageResult result = tune();
  EXPECT_EQ(winner(result), "threads=8");
  EXPECT_THAT(result.notes, Contains("rejected threads=64: mismatch: in verify, on the NaNs"));
}

TEST_F(Tuning, NothingIsStoredIfTheDefaultIsWrong) {
  use_database();
  runner_.fail_verify = {"threads=64", ""};
  EXPECT_EQ(tune().status, Status::fail);
  plant(0, {"mismatch", "y[0]"});
  EXPECT_EQ(tune().findings.at(0).message, "y[0]");
  EXPECT_TRUE(read_database(options_.database).entries.empty());
}

TEST_F(Tuning, ACandidateThatDoesNotCompileIsNamedAndNeverRun) {
  runner_.on_compile = [](const Settings& settings, double) {
    return settings.at("threads") == "64" ? TrialResult{"rejected", "it failed:\nk.cu: error: no"}
                                          : TrialResult{};
  };
  const StageResult result = tune();
  EXPECT_EQ(winner(result), "threads=32");
  EXPECT_THAT(result.notes, Contains("rejected threads=64: rejected: k.cu: error: no"));
  EXPECT_THAT(runner_.measured, Not(Contains("threads=64")));
}

TEST_F(Tuning, CompilersRunAtOnce) {
  std::mutex mutex;
  std::condition_variable arrived;
  int compiling = 0;
  runner_.compiler_count = 3;
  runner_.on_compile = [&](const Settings&, double) {
    std::unique_lock lock(mutex);
    ++compiling;
    arrived.notify_all();
    const bool met =
        arrived.wait_for(lock, std::chrono::minutes(1), [&] { return compiling >= 3; });
    return TrialResult{met ? "" : "alone"};
  };
  EXPECT_EQ(tune().detail<std::int64_t>("rejected"), 0);
}

TEST_F(Tuning, TheBudgetEndsTheSearchAndItsCompilers) {
  options_.search.budget_seconds = 0.05;
  runner_.on_compile = [](const Settings&, double seconds) {
    EXPECT_GT(seconds, 0);
    EXPECT_LT(seconds, 2);
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
    return TrialResult{};
  };
  const StageResult result = tune();
  EXPECT_TRUE(result.passed());
  EXPECT_FALSE(result.detail<bool>("exhausted"));
}

TEST_F(Tuning, SameBitsAlsoComparesTheOutputs) {
  graph_ = parse_kernel("kernel k(x: f32[4096, 4096]) {\n y = max(x, axis=1)\n return y\n}");
  plant(64, takes(80, "other"));
  EXPECT_EQ(winner(tune()), "threads=64");
  options_.search.same_bits = true;
  const StageResult result = tune();
  EXPECT_EQ(winner(result), "threads=32");
  EXPECT_THAT(result.notes, Contains(HasSubstr("rejected threads=64: other_bits")));
}

TEST_F(Tuning, ResumesWhereverItWasKilled) {
  // In the first trial, in the search, and in the finals.
  for (const std::size_t count : {1, 4, 12}) {
    use_database();
    tune_until_killed(count);
    runner_.measured.clear();
    const StageResult result = tune();
    EXPECT_EQ(result.detail<std::int64_t>("resumed"), std::min<std::int64_t>(count - 1, 6));
    EXPECT_EQ(std::ranges::count(runner_.measured, "threads=8"), count == 1 ? 1 : 0);
    EXPECT_EQ(winner(result), "threads=64");
    discard_journal(journal_path(graph_, options_));
  }
}

TEST_F(Tuning, AFinishedKernelIsNotTunedAgainUntilItsJournalGoes) {
  use_database();
  tune();
  runner_.measured.clear();
  EXPECT_EQ(winner(tune()), "threads=64");
  EXPECT_TRUE(runner_.measured.empty());
}

TEST_F(Tuning, AnotherSearchDoesNotTakeUpTheJournal) {
  use_database();
  tune_until_killed(4);
  options_.conditions = "another GPU";
  EXPECT_EQ(tune().detail<std::int64_t>("resumed"), 0);
}

TEST_F(Tuning, AnEarlierWinnerCompetesAgain) {
  use_database();
  ASSERT_EQ(winner(tune()), "threads=64");
  const TuningDatabase first = read_database(options_.database);
  discard_journal(journal_path(graph_, options_));

  options_.space.axes = {{"threads", {"32"}}};
  runner_.on_measure = [](const Settings& settings) {
    return takes(settings.empty() ? 100 : to_string(settings) == "threads=32" ? 90 : 80);
  };
  tune();
  EXPECT_EQ(read_database(options_.database), first);
}

TEST(Journal, KeepsWhatComesBeforeADamagedLine) {
  const TemporaryFolder folder;
  const std::string path = folder / "journal";
  {
    Journal journal(path, "search");
    journal.record({{}, "default", takes(100)});
    journal.record({{{"a", "1"}}, "one", {"mismatch", "line\n\"two\" \xff"}, 0.5});
    journal.record({{{"a", "2"}}, "two", takes(90), 1});
    EXPECT_TRUE(Journal(path, "search").trials().empty()) << "a second process keeps out";
  }
  const std::string whole = read_file(path);
  write_file_atomically(path, whole.substr(0, whole.size() - 9));
  {
    Journal journal(path, "search");
    ASSERT_EQ(journal.trials().size(), 2U);
    EXPECT_EQ(journal.trials()[1].result.failure, "mismatch");
    EXPECT_EQ(journal.trials()[1].seconds, 0.5);
    journal.record({{{"a", "3"}}, "three", takes(80), 2});
  }
  EXPECT_EQ(Journal(path, "search").trials().at(2).result.span_us, 80);
  EXPECT_TRUE(Journal(path, "another search").trials().empty());
}

}  // namespace
}  // namespace kw::test
