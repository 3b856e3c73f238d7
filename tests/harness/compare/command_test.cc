#include <fmt/core.h>

#include "tests/harness/bench/stand_in_test.h"

namespace kw::test {
namespace {

using testing::HasSubstr;

class CompareFiles : public ReportTest {
 protected:
  void record(const std::string& name, double us) const {
    const Json times{{"typical", us}, {"standard_error", 0.01}, {"degrees_of_freedom", 9}};
    const Json result{{"kernel", "k"},   {"stage", "bench"}, {"status", "pass"},
                      {"ran_on", "gpu"}, {"span_us", us},    {"span_times", times}};
    write(name, Json{{"schema", 1}, {"results", Json::array({result})}}.dump());
  }
};

TEST_F(CompareFiles, TheExitStatusServesCiAndBisect) {
  record("old.json", 100);
  const std::tuple<double, int, int> cases[] = {
      {100, 0, 0}, {90, 0, 0}, {103, 1, 1}, {101, 3, 125}};
  for (const auto& [us, status, bisect_status] : cases) {
    record("new.json", us);
    EXPECT_EQ(tool("compare old.json new.json").status, status) << us;
    EXPECT_EQ(tool("compare old.json new.json --bisect").status, bisect_status) << us;
  }
  EXPECT_EQ(tool("compare old.json new.json --threshold 5").status, 0);
  EXPECT_EQ(tool("compare old.json absent.json --bisect").status, 125);
}

TEST_F(CompareFiles, AFolderHoldsRepeats) {
  shell("mkdir old new");
  for (const int i : {0, 1, 2}) {
    record("old/" + std::to_string(i) + ".json", 100 + i * 0.01);
    record("new/" + std::to_string(i) + ".json", 101.2 + i * 0.01);
  }
  const Json row = results("kernwright compare old new", 1).at(0);
  EXPECT_EQ(row.at("new_runs"), 3);
  EXPECT_NEAR(row.at("change").get<double>(), 0.012, 1e-4);
}

TEST_F(CompareFiles, MistakesExitWith2) {
  record("old.json", 100);
  write("later.json", R"({"schema": 2, "results": []})");
  write("cut.json", read_file(folder_ / "old.json").substr(0, 40));
  write("empty.json", R"({"schema": 1, "results": []})");
  expect_bad_input("compare old.json later.json", "schema 2");
  expect_bad_input("compare old.json cut.json", "cannot read 'cut.json'");
  expect_bad_input("compare old.json empty.json", "holds no results");
  expect_bad_input("compare old.json", "two result files");
  expect_bad_input("compare old.json k.kw", "two result files");
  expect_bad_input("compare old.json old.json --threshold -1", "--threshold");
  expect_bad_input("compare old.json old.json --samples 9", "is for .kw files");
  expect_bad_input("compare k.kw", "say what is new");
  expect_bad_input("compare k.kw --new-schedule unrol=2", "unrol");
  EXPECT_EQ(tool("compare k.kw k.kw --device emulator --kernel twice").status, 3);
}

using CompareOnStandIn = StandInTest;

TEST_F(CompareOnStandIn, InterleavesTwoSources) {
  const Json slower = results(on_gpu("compare one.kw two.kw --axis n=64"), 1).at(0);
  EXPECT_EQ(slower.at("stage"), "compare");
  EXPECT_EQ(slower.at("state"), "n=64");
  EXPECT_EQ(slower.at("verdict"), "slower");
  EXPECT_NEAR(slower.at("change").get<double>(), 1, 1e-9);
  EXPECT_EQ(
      shell("KW_CUDA_ROOT='" KW_STAND_IN_GPU "' " + slower.at("repeat").get<std::string>()).status,
      1);
  EXPECT_EQ(results(on_gpu("compare two.kw two.kw"), 0).at(0).at("verdict"), "same");
}

TEST_F(CompareOnStandIn, BothSidesMustBeRightAndShareTheirTensors) {
  const Json wrong = results(on_gpu("compare one.kw --new-set factor=2"), 1).at(0);
  EXPECT_EQ(wrong.at("findings").at(0).at("kind"), "mismatch");
  EXPECT_FALSE(wrong.contains("verdict"));
  const Outcome resized = shell(on_gpu("compare one.kw --new-set n=8"));
  EXPECT_EQ(resized.status, 2);
  EXPECT_THAT(resized.err, HasSubstr("share their tensors"));
}

TEST_F(CompareOnStandIn, ReadsWhatBenchWrites) {
  for (const std::string name : {"one", "two"}) {
    ASSERT_EQ(shell(on_gpu(fmt::format("bench {0}.kw --axis n=8 --json {0}.json", name))).status,
              0);
  }
  const Outcome outcome = tool("compare two.json one.json --markdown -");
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.out, testing::StartsWith("| kernel |   n | old us | new us |"));
  EXPECT_THAT(outcome.out, HasSubstr("-50.00%"));
}

}  // namespace
}  // namespace kw::test
