#include <fmt/core.h>

#include <csignal>

#include "harness/database/database.h"
#include "tests/harness/bench/stand_in_test.h"

namespace kw::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

using TuneCommand = ReportTest;

TEST_F(TuneCommand, SaysThatTheEmulatorGivesNoTimings) {
  const Json row =
      results("kernwright tune k.kw --kernel twice --device emulator --db t.kwdb", 3)[0];
  EXPECT_THAT(row["findings"][0]["message"].get<std::string>(), HasSubstr("needs a GPU"));
  EXPECT_EQ(shell("ls").out, "k.kw\nt.kwdb\n");
}

TEST_F(TuneCommand, MistakesExitWith2) {
  expect_bad_input("tune k.kw --budget 0", "--budget");
  expect_bad_input("tune k.kw --strategy guidd", "guided");
  expect_bad_input("tune k.kw --axis 'unrol=[1,2]'", "unrol");
  expect_bad_input("tune k.kw --axis 'rows=[1,2]'", "changes what 'row_sums' computes");
  expect_bad_input("tune k.kw --db absent/t.kwdb", "absent/t.kwdb");
  expect_bad_input("tune k.kw --db k.kw", "it is not a tuning database");
  expect_bad_input("tune k.kw --shard 0/2", "i from 1 to n");
}

/// `paced.kw` has two kernels that take `us` + 2 microseconds on the stand-in GPU. A `us` under 8
/// plants a defect; see stand_ins/tuning.cc. With 7 the source does not compile.
class TuneOnStandIn : public StandInTest {
 protected:
  TuneOnStandIn() {
    write("paced.cu",
          "static_assert(!BROKEN, \"planted\");\n"
          "extern \"C\" __global__ void paced_triple(float*, float*, int, int) {}\n");
    std::string text = "param n = 100\nparam us = 48\nparam block = 32\n";
    for (const auto& [name, size] : {std::pair("first", "n"), {"second", "2 * n"}}) {
      text += fmt::format(
          "kernel {0}(x: f32[{1}]) {{\n  y = x * 3\n  return y\n}}\n"
          "implement {0} from \"paced.cu\" {{\n  define BROKEN = 7 // us * (us // 7)\n"
          "  launch paced_triple(x, y, i32({1}), i32(us)) grid=[1] block=[block]\n}}\n",
          name, size);
    }
    write("paced.kw", text);
  }

  static std::string tune(const std::string& flags) {
    return on_gpu("tune paced.kw --db t.kwdb --budget 600 --strategy exhaustive --jobs 1 " + flags);
  }
  std::vector<std::string> stored_choices(const std::string& name = "t.kwdb") const {
    std::vector<std::string> choices;
    for (const auto& [key, entry] : read_database(folder_ / name).entries) {
      choices.push_back(entry.choice);
    }
    return choices;
  }
};

TEST_F(TuneOnStandIn, SurvivesAndNamesEveryKindOfBadCandidate) {
  const Outcome outcome =
      shell(tune("--kernel first --axis 'us=[1,2,3,4,5,7,38,18,28]' --json r.json"));
  ASSERT_EQ(outcome.status, 0) << outcome.out << outcome.err;
  EXPECT_THAT(outcome.out, AllOf(HasSubstr("rejected us=1: mismatch"), HasSubstr("y[99]"),
                                 HasSubstr("planted")));
  EXPECT_THAT(outcome.err, HasSubstr("first: verifying us=18"));
  const Json row = Json::parse(read_file(folder_ / "r.json"))["results"][0];
  EXPECT_EQ(row["params"], "us=18");
  EXPECT_EQ(row["span_us"], 20);
  EXPECT_EQ(row["speedup"], 2.5);
  std::vector<std::string> outcomes;
  for (const Json& trial : row["trials"]) outcomes.push_back(trial["outcome"]);
  EXPECT_THAT(outcomes, ElementsAre("right", "mismatch", "out_of_bounds", "input_changed", "fault",
                                    "timeout", "rejected", "right", "right", "right"));
  EXPECT_THAT(stored_choices(), ElementsAre("us=18"));
}

TEST_F(TuneOnStandIn, TheSameCommandResumesAfterSigkill) {
  const std::string command = tune("--kernel first --axis 'us=[38,28,6,18]'");
  write("doomed.sh", "exec env KW_TEST_DOOMED_PID=$$ " + command);
  EXPECT_EQ(shell("sh doomed.sh; exit $?").status, 128 + SIGKILL);
  EXPECT_THAT(stored_choices(), ElementsAre());
  const Json row = results(command, 0)[0];
  EXPECT_EQ(row["resumed"], 3);
  EXPECT_EQ(row["checked"], 5);
  EXPECT_THAT(stored_choices(), ElementsAre("us=6"));
  EXPECT_EQ(shell("ls t.kwdb*").out, "t.kwdb\n");
}

TEST_F(TuneOnStandIn, OtherCommandsUseTheParamsUntilTheSourceChanges) {
  ASSERT_EQ(shell(tune("--kernel first --set n=64 --axis 'us=[18]'")).status, 0);
  const std::string kernel = " paced.kw --kernel first --set n=64 ";
  const auto bench = [&](const std::string& flags) {
    const Json row = results(on_gpu("bench" + kernel + "--db t.kwdb --stop count " + flags), 0)[0];
    return row["tuning"].get<std::string>() + ' ' + row["span_us"].dump();
  };
  EXPECT_EQ(bench(""), "used 20.0");
  EXPECT_EQ(bench("--set us=48"), "overridden 50.0");
  EXPECT_EQ(bench("--set block=64"), "overridden 50.0");
  EXPECT_EQ(results(on_gpu("compare" + kernel + "--new-db t.kwdb"), 0)[0]["verdict"], "faster");
  EXPECT_EQ(results(on_gpu("compare paced.kw" + kernel + "--db t.kwdb"), 0)[0]["new_us"], 20);
  EXPECT_EQ(tool("check-db paced.kw --db t.kwdb").status, 0);

  shell("echo '// edited' >> paced.cu");
  EXPECT_EQ(bench(""), "stale 50.0");
  EXPECT_THAT(tool("check-db paced.kw --db t.kwdb").out, HasSubstr("1 of 1 entries are stale"));
}

TEST_F(TuneOnStandIn, AForeignKernelNeedsAnAxis) {
  EXPECT_EQ(results(tune(""), 3)[0]["findings"][0]["kind"], "nothing_to_tune");
}

TEST_F(TuneOnStandIn, DatabasesMergeOnlyWithEveryShard) {
  for (const char* shard : {"1", "2"}) {
    ASSERT_EQ(shell(tune(fmt::format("--axis us=18 --shard {0}/2 --db {0}.kwdb", shard))).status,
              0);
  }
  expect_bad_input("merge 1.kwdb --db all.kwdb", "lacks shard 2/2");
  expect_bad_input("merge 1.kwdb 2.kwdb --json all.json", "merge those with --db");
  EXPECT_EQ(tool("merge 2.kwdb 1.kwdb --db all.kwdb").status, 0);
  EXPECT_THAT(stored_choices("all.kwdb"), ElementsAre("us=18", "us=18"));
}

TEST_F(TuneOnStandIn, RanksOfMpirunTakeAGpuEachAndShareADatabase) {
  if (shell("mpirun --version | grep 'Open MPI'").status != 0) {
    GTEST_SKIP() << "Open MPI is not installed";
  }
  // The isolated launcher needs no ssh, and starts nothing on another machine.
  const Outcome outcome = shell(
      "mpirun --allow-run-as-root --oversubscribe --bind-to none --mca plm isolated -n 2 env " +
      tune("--axis us=18 --json r.json"));
  ASSERT_EQ(outcome.status, 0) << outcome.out << outcome.err;
  EXPECT_THAT(stored_choices(), ElementsAre("us=18", "us=18"));
  EXPECT_THAT(read_file(folder_ / "t.kwdb"), Not(HasSubstr("finished_shard")));
  const Json rows = results("kernwright merge r.*-of-2.json", 0);
  ASSERT_EQ(rows.size(), 2U);
  EXPECT_EQ(rows[0]["kernel"], "first");
  EXPECT_EQ(rows[1]["device"]["id"], "cuda:1");
}

class Shards : public ReportTest {
 protected:
  static constexpr const char* kVerify = "kernwright verify k.kw --quick --device emulator ";

  std::vector<std::string> kernels_under(const std::string& environment,
                                         const std::string& flags = "") const {
    std::vector<std::string> names;
    for (const Json& row : results(fmt::format("{} {}{}", environment, kVerify, flags), 0)) {
      names.push_back(row["kernel"]);
    }
    return names;
  }
};

TEST_F(Shards, ComeFromTheFlagOrOpenMpiOrSlurm) {
  const std::string slurm = "SLURM_PROCID=0 SLURM_STEP_NUM_TASKS=2";
  const std::string mpi = " OMPI_COMM_WORLD_RANK=1 OMPI_COMM_WORLD_SIZE=2";
  EXPECT_THAT(kernels_under(slurm), ElementsAre("row_sums", "twice"));
  EXPECT_THAT(kernels_under(slurm + mpi), ElementsAre("row_max"));
  EXPECT_THAT(kernels_under(mpi, "--shard 3/3"), ElementsAre("twice"));
  EXPECT_THAT(kernels_under("", "--shard 4/4"), ElementsAre());
  EXPECT_EQ(kernels_under("SLURM_PROCID=0 SLURM_NTASKS=2").size(), 3U) << "a batch script";
  EXPECT_EQ(shell(std::string("SLURM_PROCID=2 SLURM_STEP_NUM_TASKS=2 ") + kVerify).status, 2);
}

TEST_F(Shards, MergeGivesTheWholeRunOrNamesWhatIsMissing) {
  const auto run = [&](const std::string& flags) { EXPECT_EQ(shell(kVerify + flags).status, 0); };
  run("--json whole.json");
  run("--shard 1/2 --json r.json");
  run("--shard 2/2 --json r.json");
  run("--shard 2/2 --seed 1 --json other.json");
  EXPECT_EQ(tool("merge r.2-of-2.json r.json --json all.json").status, 0);
  EXPECT_EQ(Json::parse(read_file(folder_ / "all.json")),
            Json::parse(read_file(folder_ / "whole.json")));
  expect_bad_input("merge r.json --json out.json", "lacks shard 2/2");
  expect_bad_input("merge r.json r.json r.2-of-2.json --json out.json", "twice");
  expect_bad_input("merge r.json other.json --json out.json", "another job");
  expect_bad_input("merge whole.json all.json --json out.json", "both hold");
  expect_bad_input("merge k.kw --json out.json", "cannot read 'k.kw'");
  EXPECT_FALSE(std::filesystem::exists(folder_ / "out.json"));
  shell("sed -i 's/\"pass\"/\"fail\"/' r.2-of-2.json");
  EXPECT_EQ(tool("merge r.json r.2-of-2.json --json out.json").status, 1);
}

TEST_F(Shards, OfASweepKeepTheirTablesApartAndMergeToItsStatus) {
  for (const std::string rank : {"0", "1"}) {
    EXPECT_EQ(shell("SLURM_STEP_NUM_TASKS=2 SLURM_PROCID=" + rank +
                    " kernwright bench k.kw --kernel twice --counts --no-verify "
                    "--axis 'vector=[1,3]' --json r.json --csv r.csv")
                  .status,
              0);
  }
  EXPECT_EQ(shell("ls *.csv").out, "r.1-of-2.csv\nr.2-of-2.csv\n");
  EXPECT_EQ(results("kernwright merge r.*-of-2.json", 0)[1]["status"], "skipped");
}

}  // namespace
}  // namespace kw::test
