// `health` from end to end: on emulated devices, and on the cards of stand_ins/node.h.

#include <fmt/core.h>

#include <set>

#include "kernwright/health.h"
#include "tests/harness/bench/stand_in_test.h"

namespace kw::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::SizeIs;
using Lines = std::vector<std::string>;

/// Such as "all_to_all 0>1 slow", for each result that did not pass.
Lines troubles(const Json& results) {
  Lines lines;
  for (const Json& result : results) {
    if (result["status"] == "pass") continue;
    lines.push_back(fmt::format("{} {}{} {}", result["kernel"].get<std::string>(),
                                result["gpu"].get<int>(),
                                result.contains("peer") ? ">" + result["peer"].dump() : "",
                                result["findings"][0]["kind"].get<std::string>()));
  }
  return lines;
}

std::string limits_file(const std::string& model, const std::string& figures) {
  return fmt::format(R"({{"format": "kernwright-limits", "version": 1, "models": [{{{}, {}}}]}})",
                     model, figures);
}

constexpr const char* kHopper = R"("target": "sm_90", "sm_count": 132)";

using HealthOnEmulator = ReportTest;

TEST_F(HealthOnEmulator, VerifiesEveryCheckAndPassesNone) {
  const HealthReport report =
      check_health({.device = "emulator", .targets = {"h100", "gfx942", "h100"}});
  EXPECT_EQ(report.status, Status::skipped);
  ASSERT_THAT(report.results, SizeIs(7 * 3 + 6)) << report.text;
  std::set<std::pair<int, int>> pairs;
  for (const HealthResult& result : report.results) {
    EXPECT_EQ(result.status, Status::skipped) << report.text;
    EXPECT_EQ(result.ran_on, RanOn::emulator);
    EXPECT_EQ(result.findings.at(0).kind, "not_timed");
    EXPECT_EQ(result.gb_per_s, 0);
    EXPECT_EQ(result.model, result.gpu == 1 ? "mi300x" : "h100");
    if (result.peer) pairs.emplace(result.gpu, *result.peer);
  }
  EXPECT_THAT(pairs, SizeIs(6));
}

TEST_F(HealthOnEmulator, RecordsNoBaseline) {
  const Outcome outcome = tool("health --device emulator --checks both_ways --record node.json");
  EXPECT_EQ(outcome.status, 3);
  EXPECT_THAT(outcome.out, HasSubstr("nothing was timed"));
  EXPECT_FALSE(std::filesystem::exists(folder_ / "node.json"));
}

TEST_F(HealthOnEmulator, StreamsStoresOfNarrowTypesToo) {
  write("half.kw", "kernel k(x: f16[4099]) {\n  y = x + x\n  return y\n}\n");
  const std::string flags = " half.kw --schedule streaming_stores=true --target sm_90";
  EXPECT_THAT(tool("emit" + flags).out, HasSubstr("kw_store_once<8>"));
  EXPECT_EQ(tool("verify --quick --device emulator" + flags).status, 0);
}

TEST_F(HealthOnEmulator, RefusesBadInput) {
  expect_bad_input("health k.kw", "takes no file");
  expect_bad_input("health --checks raed", "did you mean 'read'?");
  expect_bad_input("health --limits absent.json", "absent.json");
  expect_bad_input("health --limits k.kw", "k.kw is not JSON");
  expect_bad_input("health --record absent/node.json", "absent/node.json");
  expect_bad_input("health --record a.json --json a.json", "both go to");
  expect_bad_input("health --device cuda:0,tpu", "tpu");
  expect_bad_input("health --device cuda:0,emulator", "list of targets");
  expect_bad_input("health --target h100", "'emulator'");
  expect_bad_input("health --device emulator --target h100,h101", "unknown target");
}

TEST(HealthOfAnAbsentGpu, IsSkipped) {
  const HealthReport report = check_health({.device = "cuda:99"});
  EXPECT_EQ(report.status, Status::skipped);
  EXPECT_THAT(report.text, HasSubstr("there is no device cuda:99"));
}

class HealthOnStandIn : public StandInTest {
 protected:
  static std::string health(const std::string& cards, const std::string& flags) {
    return fmt::format("KW_TEST_NODE={} {}", cards, on_gpu("health " + flags));
  }
};

TEST_F(HealthOnStandIn, PassesOneHealthyCard) {
  const Json all = results(health("h100", ""), 0);
  EXPECT_THAT(troubles(all), ElementsAre("all_to_all 0 not_applicable"));
  ASSERT_THAT(all, SizeIs(8));
  for (int i = 0; i < 7; ++i) {
    const double speed = i < 4 ? 3250 : 50;
    EXPECT_NEAR(all[i]["gb_per_s"], speed, speed / 200) << all[i];
    EXPECT_EQ(all[i]["stage"], "health");
    EXPECT_EQ(all[i]["model"], "h100");
  }
  EXPECT_DOUBLE_EQ(all[1]["limit_gb_per_s"], 0.97 * 3295);
  EXPECT_THAT(all[4]["limit_source"].get<std::string>(), HasSubstr("PCIe 32 GT/s x16"));
  EXPECT_EQ(shell(health("h100", "--checks all_to_all")).status, 3);
}

TEST_F(HealthOnStandIn, FailsARaisedLimit) {
  write("raised.json", limits_file(kHopper, R"("add": {"gb_per_s": 3400},
      "host_to_device": {"gb_per_s": 52})"));
  EXPECT_THAT(
      troubles(results(health("h100", "--limits raised.json --checks read,add,host_to_device"), 1)),
      ElementsAre("add 0 slow", "host_to_device 0 slow"));
  write("other.json", limits_file(R"("target": "sm_90", "sm_count": 133)", R"("source": "")"));
  const Outcome other = shell(health("h100", "--limits other.json"));
  EXPECT_EQ(other.status, 2);
  EXPECT_THAT(other.err, HasSubstr("none of these GPUs"));
}

TEST_F(HealthOnStandIn, JudgesEachCardOfAMixedNodeAndFindsTheSlowOne) {
  const Json all =
      results(health("h100,h200,h100+slow", "--checks copy,device_to_host,all_to_all"), 1);
  EXPECT_THAT(troubles(all), ElementsAre("copy 2 slow", "device_to_host 2 slow"));
  ASSERT_THAT(all, SizeIs(12));
  EXPECT_EQ(all[1]["model"], "h200");
  EXPECT_DOUBLE_EQ(all[1]["limit_gb_per_s"], 0.7 * 4800);
  EXPECT_NEAR(all[6]["gb_per_s"], 100, 1);
  EXPECT_NEAR(all[11]["gb_per_s"], 50, 1);
}

TEST_F(HealthOnStandIn, HoldsANodeToItsOwnBaseline) {
  const std::string checks = "--checks write,both_ways,all_to_all ";
  EXPECT_EQ(shell(health("h100,h200", checks + "--record node.json")).status, 0);
  const std::string flags = checks + "--limits node.json";
  EXPECT_THAT(troubles(results(health("h100,h200", flags), 0)), IsEmpty());
  EXPECT_THAT(troubles(results(health("h100,h200+slow", flags), 1)),
              ElementsAre("write 1 slow", "both_ways 1 slow", "all_to_all 1>0 slow"));
  EXPECT_THAT(troubles(results(health("h100,h200+isolated", flags), 1)),
              ElementsAre("all_to_all 0>1 no_peer_access", "all_to_all 1>0 no_peer_access"));
}

TEST_F(HealthOnStandIn, FindsAFlippedBitAndDataThatNeverMoved) {
  const Lines each_check = {"read 1 mismatch",           "write 1 mismatch",
                            "copy 1 mismatch",           "add 1 mismatch",
                            "host_to_device 1 mismatch", "device_to_host 1 mismatch",
                            "both_ways 1 mismatch"};
  for (const auto& [trait, pair] : {std::pair{"corrupt", "0>1"}, {"idle", "1>0"}}) {
    Lines expected = each_check;
    expected.push_back(fmt::format("all_to_all {} mismatch", pair));
    const std::string command = health(fmt::format("h100,h100+{}", trait), "--record node.json");
    EXPECT_EQ(troubles(results(command, 1)), expected);
    EXPECT_FALSE(std::filesystem::exists(folder_ / "node.json"));
  }
}

TEST_F(HealthOnStandIn, GoesOnAfterAFaultAndAHang) {
  EXPECT_THAT(troubles(results(health("h100+faults", "--checks copy,host_to_device"), 1)),
              ElementsAre("copy 0 fault"));
  EXPECT_THAT(troubles(results(health("h100+hangs", "--checks device_to_host --timeout 2"), 1)),
              ElementsAre("device_to_host 0 timeout"));
}

TEST_F(HealthOnStandIn, ChecksOnlyTheGpusThatAreNamed) {
  const Json all = results("KW_TEST_NODE=h100,h100+corrupt,h100 KW_CUDA_ROOT='" KW_STAND_IN_GPU
                           "' kernwright health --device cuda:2,cuda:0 --checks all_to_all",
                           0);
  ASSERT_THAT(all, SizeIs(2));
  EXPECT_EQ(all[0]["gpu"], 2);
  EXPECT_EQ(all[0]["peer"], 0);
}

using HealthOnHipStandIn = ReportTest;

TEST_F(HealthOnHipStandIn, TimesAndVerifiesMemoryAndLinks) {
  if (!std::filesystem::exists(KW_STAND_IN_GPU "/lib/libamdhip64.so.7")) {
    GTEST_SKIP() << "the stand-in needs HIP's headers";
  }
  if (const CompilerStatus hiprtc = compiler_status(Dialect::hip); !hiprtc.available) {
    GTEST_SKIP() << hiprtc.reason;
  }
  write("amd.json", limits_file(R"("target": "gfx90a", "sm_count": 104)", R"(
      "copy": {"gb_per_s": 3250, "block": 320, "unroll": 8, "non_temporal": "both"},
      "both_ways": {"gb_per_s": 50}, "all_to_all": {"gb_per_s": 100})"));
  const Json all = results("KW_TEST_NODE=a,b+corrupt KW_HIP_ROOT='" KW_STAND_IN_GPU
                           "' kernwright health --device hip --limits amd.json "
                           "--checks copy,both_ways,all_to_all",
                           1);
  EXPECT_THAT(troubles(all),
              ElementsAre("copy 1 mismatch", "both_ways 1 mismatch", "all_to_all 0>1 mismatch"));
  EXPECT_EQ(all[0]["block"], 320);
}

}  // namespace
}  // namespace kw::test
