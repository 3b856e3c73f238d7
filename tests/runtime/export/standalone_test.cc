#include <filesystem>

#include "tests/support/manual.h"
#include "tests/support/tool_test.h"

namespace kw::test {
namespace {

using testing::HasSubstr;

class Standalone : public ToolTest {
 protected:
  Standalone() {
    write("sgd.kw", manual_example("export.md", "kw"));
    std::filesystem::create_directory_symlink(
        std::filesystem::absolute("tests/runtime/export/host_hip"), folder_ / "hip");
  }

  /// Builds the HIP file for the CPU, after `edit`, and runs it.
  Outcome run_on_host(const std::string& flags, const std::string& edit = "cat") const {
    return shell("kernwright emit sgd.kw --standalone --target gfx942 " + flags + " | " + edit +
                 " >sgd.cc && clang-19 --driver-mode=g++ -std=c++17 -Wall -Werror "
                 "-ffp-contract=off -Ihip sgd.cc "
                 "-o sgd && ./sgd");
  }
};

TEST_F(Standalone, PassesARightKernelAndFailsAWrongOne) {
  const Outcome right = run_on_host("");
  EXPECT_EQ(right.out, "p: 0 wrong, of 1000 checked, of 1000 elements\nPASS\n") << right.err;
  EXPECT_EQ(right.status, 0);
  EXPECT_EQ(shell("NO_DEVICE=1 ./sgd").status, 3);

  const Outcome wrong = run_on_host("", "sed 's/= lr_arg \\*/= 1.000001f * lr_arg */'");
  EXPECT_THAT(wrong.out, testing::AllOf(HasSubstr("got the bits"), testing::EndsWith("FAIL\n")))
      << wrong.err;
  EXPECT_EQ(wrong.status, 1);
}

TEST_F(Standalone, StaysSmallForLargeTensors) {
  const Outcome outcome = run_on_host("--set n=1000003 --seed 5");
  EXPECT_EQ(outcome.out, "p: 0 wrong, of 4096 checked, of 1000003 elements\nPASS\n") << outcome.err;
  EXPECT_LT(std::filesystem::file_size(folder_ / "sgd.cc"), 200'000);
}

TEST_F(Standalone, HoldsTheGivenInputsWhole) {
  write("make.kw",
        "kernel make() {\n  p = iota([5000], dtype=f32)\n  g = -p\n  lr = cast(3, f32)\n"
        "  return p, g, lr\n}\n");
  ASSERT_EQ(tool("run make.kw --device reference --outputs in").status, 0);
  EXPECT_THAT(run_on_host("--set n=5000 --inputs in").out, HasSubstr("0 wrong, of 5000 checked"));
  // 4999 + 3 * 4999.
  EXPECT_THAT(read_file(folder_ / "sgd.cc"), HasSubstr("{4999, 0x469c3800, 0x469c3800}"));
  expect_bad_input("emit sgd.kw --standalone --target sm_90 --set n=2000000 --inputs in",
                   "holds at most");
}

TEST_F(Standalone, TakesOneGeneratedKernel) {
  expect_bad_input("emit k.kw --standalone --target sm_90", "takes one kernel, not 3");
  expect_bad_input("emit sgd.kw --standalone --stage asm", "takes no --stage");
  expect_bad_input("emit sgd.kw --inputs in", "only with --standalone");
  write("f.cu", "");
  write("f.kw", manual_example("export.md", "kw") +
                    "implement sgd from \"f.cu\" {\n launch f(p) grid=1 block=1\n}\n");
  expect_bad_input("emit f.kw --standalone --target sm_90", "--generated");
}

TEST_F(Standalone, BuildsWithNvccAsTheManualSays) {
  if (shell("command -v nvcc").status != 0) GTEST_SKIP() << "nvcc is not on the path";
  write("build.sh", manual_example("export.md", "sh", "--standalone"));
  const Outcome built = shell("sh -e build.sh");
  EXPECT_EQ(built.status, 0) << built.err;
  EXPECT_EQ(built.err, "");
  EXPECT_THAT(shell("./sgd").out,
              testing::AnyOf(testing::EndsWith("PASS\n"), testing::StartsWith("NOT RUN")));
}

}  // namespace
}  // namespace kw::test
