#include "tests/harness/bench/stand_in_test.h"

namespace kw::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::StartsWith;

using BenchCommand = ReportTest;

TEST_F(BenchCommand, SweepsParamsDtypesAndKnobs) {
  write("t.kw", "param n = 8\nparam T = f32\nkernel k(x: T[n]) {\n y = x + x\n return y\n}");
  const Json rows = results(
      "kernwright bench t.kw --counts --no-verify --axis 'n[pow2]=[6:8:2]' --axis "
      "'T=[f16,F64],vector=1'",
      0);
  ASSERT_EQ(rows.size(), 4U);
  EXPECT_EQ(rows[1].at("state"), "n=64 T=f64 vector=1");
  EXPECT_EQ(rows[2].at("axes").at(0).at("value"), 256);
  EXPECT_EQ(rows[2].at("ran_on"), "emulator");
  EXPECT_EQ(rows[2].at("emulated_counts").at("global_bytes_read"), 512);
  EXPECT_EQ(rows[3].at("emulated_counts").at("global_sectors_written"), 64);
  EXPECT_FALSE(rows[3].contains("kernel_us"));
}

TEST_F(BenchCommand, AnIllegalStateIsSkippedWithItsReason) {
  const std::string command = "kernwright bench k.kw --kernel row_sums --counts ";
  const Json rows = results(command + "--axis 'rows=[2,-1]' --axis 'vector=[1,3]'", 0);
  ASSERT_EQ(rows.size(), 4U);
  EXPECT_EQ(rows[0].at("verified"), true);
  for (const int row : {1, 2, 3}) EXPECT_EQ(rows[row].at("status"), "skipped");
  EXPECT_THAT(rows[1].at("findings").at(0).at("message").get<std::string>(), HasSubstr("vector"));
  EXPECT_EQ(shell(command + "--axis vector=3").status, 3);
}

TEST_F(BenchCommand, MistakesExitWith2) {
  expect_bad_input("bench k.kw --axis 'row=[1]'", "there are: rows, cols");
  expect_bad_input("bench k.kw --axis 'rows=[1,x]'", "not 'x'");
  expect_bad_input("bench k.kw --axis 'rows=[f16]'", "not a 64-bit integer");
  expect_bad_input("bench k.kw --axis 'map=[warp,wrap]'", "not 'wrap'");
  expect_bad_input("bench k.kw --axis rows=1 --axis rows=2", "given twice");
  expect_bad_input("bench k.kw --stop soon", "noise, entropy, count");
  expect_bad_input("bench k.kw --samples 0", "--samples");
  expect_bad_input("bench k.kw --max-time nan", "--max-time");
  expect_bad_input("bench k.kw --counts --device cuda", "from the emulator");
  expect_bad_input("bench k.kw --csv absent/k.csv", "absent/k.csv");
  expect_bad_input("bench k.kw --csv - --json -", "two outputs");
}

TEST_F(BenchCommand, TheExamplesListTheirStates) {
  EXPECT_THAT(
      shell("bench_examples --list").out,
      AllOf(HasSubstr("sleep_1ms: 1 "), HasSubstr("sleep_sweep: 11 "), HasSubstr("copy_grid: 15 "),
            HasSubstr("copy_types: 6 "), HasSubstr("convert: 36 "),
            HasSubstr("block (type): 64, 128, 196, 256, 320, 512")));
  const Json rows = results(
      "bench_examples --benchmark convert --axis In=i16 --axis 'Out=[i8,i16,F32]' "
      "--axis elements=1000 --counts",
      0);
  EXPECT_EQ(rows.at(0).at("findings").at(0).at("message"), "narrowing");
  EXPECT_EQ(rows.at(1).at("status"), "skipped");
  EXPECT_EQ(rows.at(2).at("emulated_counts").at("global_bytes_written"), 4000);
}

using BenchOnStandIn = StandInTest;

TEST_F(BenchOnStandIn, GivesEveryFigureInEveryFormat) {
  const Json row = results(on_gpu("bench two.kw --axis 'n[pow2]=10' --stop count --csv r.csv "
                                  "--markdown r.md --nvbench-json nv.json"),
                           0)
                       .at(0);
  EXPECT_EQ(row.at("verified"), true);
  EXPECT_EQ(row.at("timer"), "cupti");
  EXPECT_EQ(row.at("kernel_us"), 4);
  EXPECT_EQ(row.at("activities").size(), 2U);
  EXPECT_EQ(row.at("samples"), 15);
  EXPECT_EQ(row.at("bytes"), 8192);
  EXPECT_EQ(row.at("sm_clock_mhz"), 1800);
  EXPECT_NEAR(row.at("batch_us").get<double>(), 4, 1e-3);
  EXPECT_GT(row.at("load_ms"), 0);
  EXPECT_THAT(read_file(folder_ / "r.csv"), StartsWith("file,kernel,axis_n,samples,kernel_us,"));
  EXPECT_THAT(read_file(folder_ / "r.md"), HasSubstr("| triple | 1024 |      15 |      4.00 |"));

  const Json state = Json::parse(read_file(folder_ / "nv.json"))["benchmarks"][0]["states"][0];
  EXPECT_EQ(state.at("name"), "Device=0 n=2^10");
  EXPECT_EQ(state.at("summaries").at(3).at("tag"), "nv/cold/time/gpu/mean");
  EXPECT_EQ(state.at("summaries").at(3).at("data").at(0).at("value"), "4e-06");
}

TEST_F(BenchOnStandIn, VerifyingDoesNotWarmTheCacheForLoadTime) {
  const std::string command =
      "KW_CACHE_DIR=\"$PWD/cache\" " + on_gpu("bench one.kw --timer events");
  const Json row = results(command, 0).at(0);
  EXPECT_EQ(row.at("from_cache"), false);
  EXPECT_NEAR(row.at("kernel_us").get<double>(), 2, 1e-3);
}

TEST_F(BenchOnStandIn, AWrongKernelIsNotTimedUnlessAsked) {
  const Json row = results(on_gpu("bench one.kw --axis factor=4 --stop count"), 1).at(0);
  EXPECT_EQ(row.at("findings").at(0).at("kind"), "mismatch");
  EXPECT_FALSE(row.contains("kernel_us"));
  EXPECT_THAT(row.at("repeat").get<std::string>(),
              AllOf(HasSubstr("--set factor=4"), HasSubstr("--stop count")));
  const Json unchecked = results(on_gpu("bench one.kw --set factor=4 --no-verify"), 0).at(0);
  EXPECT_EQ(unchecked.at("verified"), false);
  EXPECT_EQ(unchecked.at("kernel_us"), 2);
}

}  // namespace
}  // namespace kw::test
