#include "tests/support/tool_test.h"

namespace kw::test {
namespace {

using testing::HasSubstr;
using testing::Not;
using VerifyCommand = ToolTest;

TEST_F(VerifyCommand, SaysWhatItLeftOut) {
  const Outcome outcome = tool(
      "verify k.kw --device emulator --kernel row_max --without nans --without all-negative --json "
      "-");
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.err, HasSubstr("not checked: these inputs: NaNs, all negative"));
  EXPECT_THAT(outcome.out, HasSubstr("\"not_checked\""));
  EXPECT_THAT(outcome.out, Not(HasSubstr("\"name\": \"NaNs\"")));
}

TEST_F(VerifyCommand, NamesARacesLinesAndWhatItCannotModel) {
  write("copy.kw", R"(kernel copy(x: f32[64]) {
    y = -x
    return y
  }
  implement copy from "copy.cu" {
    launch copy(x, y) grid=[1] block=[64]
  })");
  write("copy.cu", R"(__global__ void copy(const float* x, float* y) {
    __shared__ float s[64];
    s[threadIdx.x ^ 32] = x[threadIdx.x ^ 32];
    y[threadIdx.x] = -s[threadIdx.x];
  })");
  const Outcome race = tool("verify copy.kw --device emulator --json -");
  EXPECT_EQ(race.status, 1);
  EXPECT_THAT(race.out, testing::ContainsRegex("\"race\"[^}]*copy.cu:4.*copy.cu:3"));

  write("copy.cu", R"(__global__ void copy(const float*, float*) {
    asm("multimem.st.f32 [0], 0f00000000;");
  })");
  const Outcome unknown = tool("verify copy.kw --device emulator --json -");
  EXPECT_EQ(unknown.status, 3);
  EXPECT_THAT(unknown.out, testing::ContainsRegex("\"inconclusive\".*\"unsupported\".*multimem"));
}

TEST_F(VerifyCommand, RefusesFlagsThatMakeNoSense) {
  expect_bad_input("verify k.kw --without spiks", "did you mean 'spikes'");
  expect_bad_input("verify k.kw --without random", "cannot be left out");
  expect_bad_input("verify k.kw --quick --thorough", "exclude each other");
  expect_bad_input("verify k.kw --quick --inputs in", "--inputs replaces");
  expect_bad_input("verify k.kw --device emulator --kernel twice --inputs absent", "absent/x.npy");
}

TEST_F(VerifyCommand, TakesTheUsersTensors) {
  write("make.kw", "kernel make() {\n  x = iota([2, 3], axis=1, dtype=f32)\n  return x\n}\n");
  ASSERT_EQ(tool("run make.kw --device reference --outputs in.safetensors").status, 0);
  const Outcome outcome = tool("verify k.kw --device emulator --inputs in.safetensors");
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(outcome.out, HasSubstr("not checked: any inputs but the given ones"));
}

}  // namespace
}  // namespace kw::test
