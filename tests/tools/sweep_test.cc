#include "tests/support/tool_test.h"

namespace kw::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using Sweeps = ToolTest;

TEST_F(Sweeps, VerifyFindsTheStateThatFailsAndRepeatsIt) {
  write("f.kw",
        "param n = 4\nkernel copy(x: f32[n]) {\n  y = -x\n  return y\n}\n"
        "implement copy from \"copy.cu\" {\n  launch copy(x, y) grid=[1] block=[4]\n}\n");
  write("copy.cu",
        "__global__ void copy(const float* x, float* y) { y[threadIdx.x] = -x[threadIdx.x]; }\n");
  const Outcome outcome =
      tool("verify f.kw --device emulator --quick --axis 'n=[4,5,-1]' --save s");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.out,
              AllOf(HasSubstr("1 passed, 1 failed, 1 skipped"), HasSubstr("--set n=5")));
  EXPECT_EQ(shell("ls s/*/*").out, "x.npy\n");
  EXPECT_EQ(tool("verify f.kw --device emulator --set n=5 --inputs s/n=5/copy").status, 1);

  expect_bad_input("verify f.kw --device emulator --inputs s/n=5/copy --axis 'n=[5,4]'",
                   "must be f32[4]");
}

TEST_F(Sweeps, CompileExportsEachStateToItsOwnFolder) {
  const Outcome outcome =
      tool("compile k.kw --kernel twice --target sm_90 --axis 'rows=[1,2]' --output out");
  if (outcome.status == 3) GTEST_SKIP() << outcome.out;
  EXPECT_THAT(outcome.out, HasSubstr("2 compiled"));
  EXPECT_EQ(shell("ls out/*/*.h").out, "out/rows=1/twice.h\nout/rows=2/twice.h\n");
}

TEST_F(Sweeps, GoldenKeepsAFileForEachState) {
  const std::string golden =
      "golden k.kw --kernel twice --dir g --no-resources --axis 'unroll=[1,2]' ";
  EXPECT_EQ(tool(golden + "--axis rows=8 --update --verify-limit 0").status, 0);
  EXPECT_EQ(shell("ls g/sm_90/*.golden").out,
            "g/sm_90/twice@unroll=1,rows=8.golden\ng/sm_90/twice@unroll=2,rows=8.golden\n");
  EXPECT_EQ(tool(golden + "--axis rows=8").status, 0);
  const Outcome other = tool(golden + "--axis 'rows=[8,9]' --json -");
  EXPECT_EQ(other.status, 1);
  EXPECT_THAT(other.err, HasSubstr("2 missing, 2 matched"));
  EXPECT_THAT(other.out, HasSubstr("\"state\": \"unroll=2 rows=9\""));
}

}  // namespace
}  // namespace kw::test
