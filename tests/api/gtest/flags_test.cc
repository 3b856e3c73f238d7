#include "tests/support/tool_test.h"

namespace kw::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;

class SampleSuite : public ToolTest {
 protected:
  std::string run(const std::string& filter, const std::string& flags, int status) const {
    const Outcome outcome = shell("sample_suite '--gtest_filter=" + filter + "' " + flags);
    EXPECT_EQ(outcome.status, status) << flags << '\n' << outcome.out << outcome.err;
    return outcome.out + outcome.err;
  }
};

std::string line_after(const std::string& text, const std::string& start) {
  const std::string rest = text.substr(text.find(start)).substr(start.size());
  return rest.substr(0, rest.find('\n'));
}

TEST_F(SampleSuite, AFailureGivesTheFindingsAndCommandsThatRepeatThem) {
  write("wrong.cu", "__global__ void k(const float* x, float* y) { *y = *x * 3; }\n");
  write("wrong.kw",
        "kernel k(x: f32[1]) {\n  y = x * 2\n  return y\n}\n"
        "implement k from \"wrong.cu\" {\n  launch k(x, y) grid=[1] block=[1]\n}\n");
  const std::string output = run("*.Wrong", "--kw_seed 7 --kw_device=emulator", 1);
  EXPECT_THAT(output, AllOf(HasSubstr("mismatch"), HasSubstr("--seed=7")));
  const std::string finding = line_after(output, "mismatch");
  for (const char* start : {"repeat with: ", "repeat this test with: "}) {
    const Outcome again = shell(line_after(output, start));
    EXPECT_EQ(again.status, 1) << start << again.err;
    EXPECT_THAT(again.out, HasSubstr(finding));
  }
}

TEST_F(SampleSuite, ASkipHasItsReasonAndAFlagForbidsIt) {
  EXPECT_THAT(run("*.Timed", "", 0), AllOf(HasSubstr("SKIPPED"), HasSubstr("no timings")));
  EXPECT_THAT(run("*.Timed", "--kw_fail_skips", 1), HasSubstr("forbids a skip"));
}

TEST_F(SampleSuite, FlagsUpdateGoldensAndRemoveOrphans) {
  EXPECT_THAT(run("*.Golden", "", 1), HasSubstr("MISSING"));
  run("*.Golden", "--kw_update_goldens --kw_target=gfx942", 0);
  run("*.Golden", "--kw_target=gfx942", 0);
  write("g/gfx942/old.golden", "//kw: golden 1\n");
  EXPECT_THAT(run("*.Golden", "--kw_target=gfx942", 1), HasSubstr("ORPHANED"));
  run("*.Golden", "--kw_target=gfx942 --kw_remove_orphans", 0);
}

TEST_F(SampleSuite, AnUpdateRefusesTwoKernelsForOneGolden) {
  EXPECT_THAT(run("*.SharedGolden", "--kw_update_goldens", 1),
              HasSubstr("two different kernels named 'expression'"));
  EXPECT_EQ(shell("ls g/sm_90").out, "expression.golden\nhelpers\nother.golden\n");
}

TEST_F(SampleSuite, FlagsCoexistAndMistakesAreNamed) {
  run("*.OwnFlag", "--kw_seed=1 --answer=42", 0);
  EXPECT_THAT(run("*.OwnFlag", "--kw_sed=1", 2), HasSubstr("no flag --kw_sed"));
  EXPECT_THAT(run("*.OwnFlag", "--kw_seed=x", 2), HasSubstr("cannot be 'x'"));
}

TEST_F(SampleSuite, AFolderBecomesTestsAndABadFileFailsAlone) {
  ASSERT_EQ(shell("mkdir -p 'kernels/a b'").status, 0);
  EXPECT_THAT(run("Files.*", "", 1), HasSubstr("there is no .kw file"));
  write("kernels/a b/one.kw", "kernel k(x: f32[4]) {\n  y = x + x\n  return y\n}\n");
  write("kernels/bad.kw", "kernel (\n");
  EXPECT_THAT(run("Files.*", "", 1),
              AllOf(HasSubstr("OK ] Files.Passes/a_b_one_k"),
                    HasSubstr("FAILED  ] Files.Passes/bad_unreadable"), HasSubstr("bad.kw:1:")));
}

}  // namespace
}  // namespace kw::test
