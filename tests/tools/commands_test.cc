#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "harness/oracle/tensor_files/npy.h"
#include "harness/oracle/tensor_files/tensor_files.h"
#include "runtime/compile/compiler.h"
#include "tests/support/kernels.h"
#include "tests/support/tool_test.h"

namespace kw::test {
namespace {

using Json = nlohmann::json;
using testing::AllOf;
using testing::HasSubstr;

class Commands : public ToolTest {
 protected:
  Json report(const std::string& arguments, int status) const {
    const Outcome outcome = tool(arguments + " --json -");
    EXPECT_EQ(outcome.status, status) << outcome.err;
    Json json = Json::parse(outcome.out);
    EXPECT_EQ(json.at("schema"), 1);
    return json;
  }
};

TEST_F(Commands, VerifySaysWhereItRanAndWhatPassed) {
  const Outcome outcome = tool("verify k.kw --device emulator --target gfx942 --json out.json");
  EXPECT_EQ(outcome.status, 0) << outcome.out << outcome.err;
  EXPECT_THAT(outcome.out, AllOf(HasSubstr("On the emulator, as gfx942"), HasSubstr("PASS row_max"),
                                 HasSubstr("3 passed")));
  const Json json = Json::parse(read_file(folder_ / "out.json"));
  EXPECT_EQ(json.at("device").at("warp_width"), 64);
  ASSERT_EQ(json.at("results").size(), 3U);
  const Json& result = json.at("results").at(0);
  EXPECT_EQ(result.at("kernel"), "row_sums");
  EXPECT_EQ(result.at("stage"), "verify");
  EXPECT_EQ(result.at("status"), "pass");
  EXPECT_EQ(result.at("ran_on"), "emulator");
  EXPECT_EQ(result.at("findings"), Json::array());
}

TEST_F(Commands, AnUndecidedKernelExitsWith3) {
  write("noise.kw",
        "kernel noise(x: f32[8]) {\n y = (exp(x) * 1e9 + x) - exp(x) * 1e9\n return y\n}");
  EXPECT_EQ(report("verify noise.kw", 3).at("results").at(0).at("status"), "inconclusive");
}

TEST_F(Commands, AnAbsentDeviceExitsWith3) {
  const Outcome outcome = tool("verify k.kw --device cuda:99");
  EXPECT_EQ(outcome.status, 3);
  EXPECT_THAT(outcome.err, testing::StartsWith("kernwright: error: "));
}

TEST_F(Commands, AFailureExitsWith1AndItsCommandRepeatsIt) {
  write("it's $HOME.kw", read_file(folder_ / "k.kw"));
  const Json results = report(
      R"(verify "it's \$HOME.kw" --set rows=5 --seed 9 --quick --timeout 1e-9)", 1)["results"];
  ASSERT_EQ(results.size(), 3U);
  EXPECT_EQ(results[2].at("status"), "fail");
  EXPECT_EQ(results[2].at("findings").at(0).at("kind"), "timeout");
  const std::string repeat = results[2].at("repeat");
  EXPECT_THAT(repeat, AllOf(HasSubstr("--set rows=5"), HasSubstr("--seed 9 --quick")));
  const Outcome repeated = shell(repeat);
  EXPECT_EQ(repeated.status, 0) << repeat << repeated.err;
  EXPECT_THAT(repeated.out, AllOf(HasSubstr("PASS twice"), testing::Not(HasSubstr("row_sums"))));
}

TEST_F(Commands, RunReadsAndWritesBothFormatsOnADeviceAndOnTheReference) {
  HostTensor x({DType::f32, {2, 3}});
  Values{1, 2, 3, 4, 5, 6}.write(x);
  write_npy(folder_ / "x.npy", x);
  const Graph reader = parse_kernel("kernel k(y: f32[2]) {\n return y\n}");
  for (const std::string device : {"emulator", "reference"}) {
    for (const std::string& out : {device, device + ".safetensors"}) {
      const Json json =
          report(fmt::format("run k.kw --kernel row_sums --inputs . --outputs {} --device {}", out,
                             device),
                 0);
      EXPECT_EQ(json.at("device").at("kind"), device);
      EXPECT_TRUE(holds(read_inputs(reader, folder_ / out).at(0), {6, 15}));
    }
  }
  expect_bad_input("run k.kw --inputs . --outputs out", "--kernel row_sums");
  expect_bad_input("run k.kw --kernel twice --outputs out", "--inputs");
  expect_bad_input("run k.kw --kernel twice --inputs .", "--outputs");
  expect_bad_input("run k.kw --kernel twice --inputs absent --outputs out", "absent/x.npy");
  expect_bad_input("run k.kw --kernel twice --inputs . --outputs out --set rows=4",
                   "must be f32[4, 3], but the file holds f32[2, 3]");
  EXPECT_FALSE(std::filesystem::exists(folder_ / "out"));
}

TEST_F(Commands, EmittedIrParsesBackToItself) {
  const std::string ir = tool("emit k.kw --stage ir").out;
  EXPECT_THAT(ir, HasSubstr("kernel twice"));
  write("again.kw", ir);
  EXPECT_EQ(tool("emit again.kw --stage ir").out, ir);
}

TEST_F(Commands, EmitPrintsEachStage) {
  const auto text = [&](const std::string& flags) {
    return report("emit k.kw --kernel row_sums --target sm_90 " + flags, 0)["results"][0]
        .at("text")
        .get<std::string>();
  };
  EXPECT_THAT(text(""), HasSubstr("__global__"));
  EXPECT_EQ(text(""), tool("emit k.kw --kernel row_sums --target sm_90").out);
  EXPECT_THAT(text("--stage host"), HasSubstr("define "));
  EXPECT_THAT(text("--stage schedule"), HasSubstr("row_sums"));
  EXPECT_THAT(text("--stage kernel"), HasSubstr("row_sums"));
}

TEST_F(Commands, CompileNeedsNoGpu) {
  if (const CompilerStatus nvrtc = compiler_status(Dialect::cuda); !nvrtc.available) {
    GTEST_SKIP() << nvrtc.reason;
  }
  const Json json = report("compile k.kw --kernel twice --target sm_80 --output out", 0);
  EXPECT_EQ(json.at("device").at("kind"), "none");
  const Json& result = json.at("results").at(0);
  EXPECT_EQ(result.at("ran_on"), "none");
  EXPECT_GT(result.at("kernels").at(0).at("registers"), 0);
  EXPECT_THAT(read_file(folder_ / "out/twice.cubin"), testing::StartsWith("\177ELF"));
  EXPECT_THAT(tool("emit k.kw --stage asm --target sm_80").out, HasSubstr(".target sm_80"));
}

TEST_F(Commands, BenchOnTheEmulatorIsSkippedNotPassed) {
  const Json result = report("bench k.kw --device emulator", 3).at("results").at(0);
  EXPECT_EQ(result.at("status"), "skipped");
  EXPECT_EQ(result.at("ran_on"), "none");
  EXPECT_FALSE(result.contains("kernel_us"));
}

TEST_F(Commands, DevicesAccountsForEveryKind) {
  const Json json = report("devices", 0);
  EXPECT_EQ(json.at("devices").back().at("id"), "emulator");
  EXPECT_GE(json.at("devices").size() + json.at("absent").size(), 3U);
  EXPECT_EQ(json.at("compilers").size(), 2U);
  EXPECT_EQ(json.at("targets").size(), known_targets().size());
}

}  // namespace
}  // namespace kw::test
