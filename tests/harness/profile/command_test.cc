#include "harness/hardware/profile/evidence.h"
#include "kernwright/profile.h"
#include "runtime/cuda/cupti_counters.h"
#include "tests/harness/bench/stand_in_test.h"

namespace kw::test {
namespace {

using testing::HasSubstr;

constexpr const char* kDadd = "smsp__sass_thread_inst_executed_op_dadd_pred_on.sum";

using ProfileCommand = ReportTest;

TEST_F(ProfileCommand, SaysThatCountsAreEmulated) {
  const Json result = results("kernwright profile k.kw --kernel twice --device emulator", 0).at(0);
  EXPECT_EQ(result.at("emulated"), true);
  EXPECT_EQ(result.at("diagnosis").at("needed_bytes"), 48);
  EXPECT_FALSE(result.at("diagnosis").contains("dram_bytes"));
  EXPECT_EQ(result.at("ranges").at(0).at("metrics").at("global_bytes_written"), 24);
  EXPECT_THAT(tool("profile k.kw --device emulator").out, HasSubstr("emulated: "));
  EXPECT_EQ(tool("profile k.kw --device emulator --sample").status, 3);
}

TEST_F(ProfileCommand, NamesMistakes) {
  expect_bad_input("profile k.kw --device emulator --metrics f32_add", "did you mean 'f32_adds'");
  expect_bad_input("profile k.kw --device emulator --expect 'ocupancy>1'", "mean 'occupancy'");
  expect_bad_input("profile k.kw --expect warps", "an expectation is");
  expect_bad_input("profile k.kw --trace t.json", "--trace needs --sample");
  expect_bad_input("profile --passes --device emulator", "at least one metric");
}

TEST_F(ProfileCommand, ListsMetricsAndCountsPassesWithNoGpu) {
  std::unique_ptr<MetricCatalog> catalog;
  try {
    catalog = cupti_catalog(find_target("sm_90"), CounterMode::ranges);
    catalog->passes({kDadd});
  } catch (const UnavailableError& error) {
    GTEST_SKIP() << error.what();
  }
  EXPECT_EQ(diagnostic_metrics(*catalog, {.kind = DeviceKind::cuda}).size(), 11);
  const std::string h100 = "profile --target h100 ";
  EXPECT_THAT(tool(h100 + "--list DRAM bytes read").out, HasSubstr("dram__bytes_read  "));
  EXPECT_EQ(tool(h100 + "--passes --metrics dram__bytes_read.sum,dram__bytes_write.sum").out,
            "1 pass\n");
  EXPECT_EQ(count_passes({"smsp__warps_launched.avg", kDadd, "sm__inst_executed_pipe_tensor.sum"},
                         {.target = "h100"}),
            2);
  for (const char* near : {"dram__bytes_read", "dram__byte_read.sum", "dram__bytes_read.sun"}) {
    expect_bad_input(h100 + "--passes --metrics " + near, "did you mean 'dram__bytes_read.sum'?");
  }
  expect_bad_input(h100 + "--passes --sample --metrics " + kDadd, "but not sampled");

  // What the emulator offers under a GPU's name must be a GPU's name.
  for (const MetricInfo& metric : find_metrics({"__"}, {.device = "emulator"})) {
    EXPECT_GE(catalog->passes({metric.name}), 1) << metric.name;
  }
}

class ProfileOnStandIn : public StandInTest {
 protected:
  void SetUp() override {
    StandInTest::SetUp();
    if (!IsSkipped() && shell(on_gpu("profile --list")).status != 0) {
      GTEST_SKIP() << "built without CUPTI's range profiler";
    }
  }
};

TEST_F(ProfileOnStandIn, GivesARangeForEachLaunchOrForTheCall) {
  const std::string both =
      on_gpu(std::string("profile two.kw --metrics dram__bytes_read.sum --metrics ") + kDadd);
  const Json each = results(both, 0).at(0).at("ranges");
  ASSERT_EQ(each.size(), 2);
  EXPECT_EQ(each[1],
            Json({{"name", "scale"}, {"metrics", {{"dram__bytes_read.sum", 128}, {kDadd, 32}}}}));
  const Json whole = results(both + " --whole-call", 0).at(0).at("ranges");
  EXPECT_EQ(whole.at(0).at("metrics").at(kDadd), 64);

  const Json failed = results(both + " --expect 'dram__bytes_write.sum<100'", 1).at(0);
  EXPECT_EQ(failed.at("findings").size(), 2);
  EXPECT_EQ(
      shell("KW_CUDA_ROOT='" KW_STAND_IN_GPU "' " + failed.at("repeat").get<std::string>()).status,
      1);
}

TEST_F(ProfileOnStandIn, SetsDramTrafficAgainstTheNeededBytes) {
  const Json small = results(on_gpu("profile two.kw --set n=32"), 0).at(0).at("diagnosis");
  EXPECT_EQ(small.at("needed_bytes"), 256);
  EXPECT_EQ(small.at("dram_ratio"), 2);
  EXPECT_EQ(small.at("kernel_us"), 4);
  EXPECT_EQ(small.at("limit"), "too_small");
  shell("sed 's/grid=.1./grid=[n \\/\\/ 32]/' two.kw >large.kw");
  const Json large = results(on_gpu("profile large.kw --set n=131072"), 0).at(0).at("diagnosis");
  EXPECT_EQ(large.at("limit"), "repeated_reads");
}

TEST_F(ProfileOnStandIn, SamplesIntoATimelineAndATrace) {
  const Json result = results(on_gpu("profile one.kw --set n=32 --sample --trace t.json"), 0).at(0);
  EXPECT_EQ(result.at("total_needed_bytes"), 20 * 256);
  EXPECT_EQ(result.at("totals").at("dram__bytes_read.sum"), 20 * 128);
  ASSERT_EQ(result.at("samples").size(), 20);
  EXPECT_EQ(result.at("kernels").at(19).at("end_us"), result.at("samples").at(19).at("end_us"));

  std::map<std::string, int> phases;
  const Json trace = Json::parse(read_file(folder_ / "t.json"));
  for (const Json& event : trace.at("traceEvents")) ++phases[event.at("ph")];
  EXPECT_EQ(phases, (std::map<std::string, int>{{"M", 1}, {"X", 20}, {"C", 40}}));

  EXPECT_EQ(shell(on_gpu("profile one.kw --sample --expect 'dram__bytes_read.sum<9'")).status, 1);
  const Json lost = results(on_gpu("profile one.kw --sample --buffer 1 --calls 1000"), 3).at(0);
  EXPECT_EQ(lost.at("findings").at(0).at("kind"), "overflow");
  const Outcome two_passes =
      shell(on_gpu(std::string("profile one.kw --sample --metrics dram__bytes_read.sum,") + kDadd));
  EXPECT_EQ(two_passes.status, 2);
  EXPECT_THAT(two_passes.err, HasSubstr("sample fewer"));
}

TEST_F(ProfileOnStandIn, SaysHowToGetPermissionOrTheLibrary) {
  for (const char* mode : {"", " --sample"}) {
    const Outcome denied = shell("KW_STAND_IN_DENIED=1 " + on_gpu("profile one.kw") + mode);
    EXPECT_EQ(denied.status, 3);
    EXPECT_THAT(denied.out, HasSubstr("NVreg_RestrictProfilingToAdminUsers=0"));
  }
  const Outcome broken = shell(
      "mkdir -p old/lib && echo >old/lib/libcupti.so.13 && KW_CUDA_ROOT=old kernwright profile "
      "--list --target h100");
  EXPECT_EQ(broken.status, 3);
  EXPECT_THAT(broken.err, HasSubstr("need CUPTI 12.6 or later: set KW_CUDA_ROOT"));
}

using ProfileOnGpu = ReportTest;

TEST_F(ProfileOnGpu, SampledDramBytesAreThoseMoved) {
  write("add.kw", "kernel add(a: f32[67108864], b: f32[67108864]) {\n  c = a + b\n  return c\n}\n");
  const Outcome outcome = tool("profile add.kw --device cuda --sample --json -");
  if (outcome.status == 3 && outcome.out.empty()) GTEST_SKIP() << outcome.err;
  const Json result = Json::parse(outcome.out).at("results").at(0);
  ASSERT_EQ(result.at("status"), "pass") << outcome.err;
  double sampled = 0;
  for (const Json& total : result.at("totals")) sampled += total.get<double>();
  EXPECT_NEAR(sampled / result.at("total_needed_bytes").get<double>(), 1, 0.1);
}

}  // namespace
}  // namespace kw::test
