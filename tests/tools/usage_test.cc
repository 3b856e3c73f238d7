#include "tests/support/tool_test.h"

namespace kw::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

using Usage = ToolTest;

TEST_F(Usage, EachCommandHasHelpWithAnExample) {
  const Outcome general = tool("--help");
  EXPECT_EQ(general.status, 0);
  for (const std::string name : {"verify", "run", "emit", "compile", "bench", "devices"}) {
    EXPECT_THAT(general.out, HasSubstr("\n  " + name + " "));
    const Outcome help = tool(name + " --help");
    EXPECT_EQ(help.status, 0);
    EXPECT_THAT(help.out, AllOf(StartsWith("usage: kernwright " + name),
                                HasSubstr("\n  kernwright " + name), HasSubstr("\n  --json")));
    EXPECT_EQ(tool("help " + name).out, help.out);
  }
  EXPECT_THAT(tool("--version").out, testing::MatchesRegex("kernwright [0-9.]+\n"));
}

TEST_F(Usage, MistakesExitWith2AndNameTheCause) {
  expect_bad_input("", "name a command");
  expect_bad_input("verfy k.kw", "did you mean 'verify'?");
  expect_bad_input("verify", "name a .kw file");
  expect_bad_input("verify absent.kw", "absent.kw");
  expect_bad_input("verify k.kw --kernal twice", "did you mean --kernel?");
  expect_bad_input("verify k.kw --stage ir", "verify has no flag --stage");
  expect_bad_input("verify k.kw --flagfile k.kw", "verify has no flag --flagfile");
  expect_bad_input("verify k.kw --kernel", "--kernel needs a value");
  expect_bad_input("verify k.kw --json --quick", "--json needs a value");
  expect_bad_input("verify k.kw --seed -1", "--seed takes a whole number");
  expect_bad_input("verify k.kw --timeout -1", "--timeout");
  expect_bad_input("verify k.kw --math loose", "strict or fast");
  expect_bad_input("verify k.kw --set rows", "name=value");
  expect_bad_input("verify k.kw --set rowz=1", "rowz");
  expect_bad_input("verify k.kw --kernel twice,row_sum", "did you mean 'row_sums'?");
  expect_bad_input("verify k.kw --device tpu", "tpu");
  expect_bad_input("verify k.kw --device reference", "reference");
  expect_bad_input("verify k.kw --target sm_9", "unknown target");
  expect_bad_input("verify k.kw --json absent/out.json", "absent/out.json");
  expect_bad_input("verify k.kw --schedule no_such_knob=1", "no_such_knob");
  expect_bad_input("emit k.kw --schedule no_such_knob=1", "no_such_knob");
  expect_bad_input("emit k.kw --stage shedule", "did you mean 'schedule'?");
  expect_bad_input("emit k.kw --stage ir >/dev/full", "cannot write");
  expect_bad_input("compile k.kw k.kw --output out", "two outputs cannot both go");
  expect_bad_input("devices k.kw", "takes no file");
  write("empty.kw", "# Nothing yet.\n");
  expect_bad_input("verify empty.kw", "has no kernel");
}

TEST_F(Usage, AMistakeInAFileGivesItsPlaceAndACaret) {
  for (const std::string line : {"y = x +", "y = x + n", "y = x + w", "y = sum(x, axis=2)"}) {
    write("bad.kw", "kernel k(x: f32[4], n: i32[4], w: f32[5]) {\n  " + line + "\n  return y\n}\n");
    const Outcome outcome = tool("verify bad.kw");
    EXPECT_EQ(outcome.status, 2);
    EXPECT_EQ(outcome.out, "");
    EXPECT_THAT(outcome.err, AllOf(testing::ContainsRegex("^bad.kw:2:[0-9]+: error: "),
                                   HasSubstr(line + "\n"), HasSubstr("^")));
  }
}

TEST_F(Usage, FlagsGoAnywhereAndSetAddsUp) {
  const Outcome outcome = tool("--set rows=7 --stage=ir emit --set=cols=9 -- k.kw");
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(outcome.out, HasSubstr("f32[7, 9]"));
}

TEST_F(Usage, KernelTakesNamesAndGlobs) {
  EXPECT_THAT(tool("emit k.kw --stage ir --kernel 'row_*'").out,
              AllOf(HasSubstr("row_sums"), HasSubstr("row_max"), Not(HasSubstr("twice"))));
  EXPECT_THAT(tool("emit k.kw --stage ir --kernel 'twice, *max'").out,
              AllOf(Not(HasSubstr("row_sums")), HasSubstr("row_max"), HasSubstr("twice")));
}

}  // namespace
}  // namespace kw::test
