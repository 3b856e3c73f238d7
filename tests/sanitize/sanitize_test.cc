#include <fmt/core.h>

#include <filesystem>
#include <nlohmann/json.hpp>

#include "support/command_line.h"
#include "support/text_lines.h"
#include "tests/support/tool_test.h"

namespace kw::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

std::string program(const std::string& name) { return shell_quoted(KW_PROGRAMS "/" + name); }

/// Such as "cases.cu:12", for the line that ends with that comment.
std::string line_of(const std::string& comment) {
  const std::string source = read_file("tests/sanitize/programs/cases.cu");
  const std::vector<std::string_view> lines = lines_of(source);
  const auto found = std::ranges::find_if(
      lines, [&](std::string_view line) { return line.ends_with("// " + comment); });
  EXPECT_NE(found, lines.end()) << comment;
  return fmt::format("cases.cu:{}", found - lines.begin() + 1);
}

class Sanitize : public ToolTest {
 protected:
  Outcome sanitize(const std::string& command, const std::string& flags = "") const {
    return tool(fmt::format("sanitize --json r.json {} -- {}", flags, command));
  }
  nlohmann::json result() const {
    return nlohmann::json::parse(read_file(folder_ / "r.json")).at("results").at(0);
  }
};

struct Mistake {
  std::string name;
  std::string kind;
  /// The comments of the lines that the finding names.
  std::vector<std::string> lines;
  /// What the right program prints.
  std::string output = {};

  friend std::ostream& operator<<(std::ostream& out, const Mistake& mistake) {
    return out << mistake.name;
  }
};

class Mistakes : public Sanitize, public testing::WithParamInterface<Mistake> {};

TEST_P(Mistakes, AreFoundAtTheirLines) {
  const Outcome outcome = sanitize(program("cases") + " " + GetParam().name);
  EXPECT_EQ(outcome.status, 1);
  const nlohmann::json findings = result().at("findings");
  ASSERT_EQ(findings.size(), 1) << outcome.err;
  EXPECT_EQ(findings[0].at("kind"), GetParam().kind);
  for (const std::string& comment : GetParam().lines)
    EXPECT_THAT(findings[0].at("message").get<std::string>(), HasSubstr(line_of(comment)));
  EXPECT_EQ(result().at("exit_status"), 0) << "the program goes on";
}

TEST_P(Mistakes, AreNotFoundOnceMended) {
  const Outcome outcome = sanitize(program("cases") + " " + GetParam().name + " right");
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(outcome.err, Not(HasSubstr("warning")));
  EXPECT_EQ(outcome.out, GetParam().output);
}

INSTANTIATE_TEST_SUITE_P(
    , Mistakes,
    testing::ValuesIn(std::vector<Mistake>{
        {"barrier", "race", {"barrier"}},
        {"overrun", "out_of_bounds", {"fill", "allocate"}},
        {"table", "out_of_bounds", {"follow", "allocate"}},
        {"use_after_free", "use_after_free", {"fill", "allocate", "use_after_free"}},
        {"double_free", "double_free", {"allocate", "double_free"}},
        {"uninitialized", "uninitialized_read", {"copy", "allocate"}},
        {"printed", "uninitialized_read", {"show"}, "0\n"},
        {"padding", "uninitialized_read", {"copy"}},
        {"local_array", "uninitialized_read", {"local_array"}},
        {"register", "uninitialized_read", {"register"}},
        {"register_as_padding", "uninitialized_read", {"copy"}},
        {"heap_source", "out_of_bounds", {"heap_source"}},
        {"heap_target", "out_of_bounds", {"heap_target"}},
        {"wait_in_capture", "refused", {"wait_in_capture"}},
        {"unjoined_capture", "refused", {"capture"}},
        {"endless_capture", "refused", {}},
        {"constant", "race", {"constant"}},
        {"file", "race", {"file"}, "32\n"},
        {"dead_stream", "use_after_free", {"dead_stream"}},
        {"overlapping_copy", "race", {"overlapping_copy"}},
        {"long_copy", "out_of_bounds", {"long_copy", "allocate"}},
        {"host_pointer", "host_pointer", {"fill"}},
        {"device_pointer", "device_pointer", {"device_pointer", "allocate"}, "5\n"},
        {"streams", "race", {"fill", "copy", "allocate"}},
        {"legacy_stream", "race", {"legacy_stream", "copy"}},
        {"interleaved", "race", {"allocate"}},
        {"pinned", "race", {"pinned"}, "5\n"},
        {"managed", "race", {"copy", "managed"}},
        {"free_in_order", "race", {"fill", "free_in_order"}},
        {"graph", "race", {"fill", "copy"}, "5\n"},
        {"thread_streams", "race", {"fill", "copy"}},
        {"overlap", "race", {"fill", "overlap"}},
        {"grid_barrier", "race", {"grid_barrier"}},
        {"pretest", "race", {"pretest"}},
        {"lock", "race", {"lock"}},
        {"volatile_store", "race", {"volatile_store"}},
        {"assertion", "assertion", {}, "cudaSuccess\n"}}),
    testing::PrintToStringParamName());

TEST_F(Sanitize, ALeakAndARefusedLaunchAreWarnings) {
  Outcome outcome = sanitize(program("cases") + " leak");
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.err,
              AllOf(HasSubstr("warning: leak: 256 bytes"), HasSubstr(line_of("allocate"))));
  EXPECT_EQ(sanitize(program("cases") + " refused").status, 1) << "unless its error is never read";
  outcome = sanitize(program("cases") + " refused right");
  EXPECT_THAT(outcome.err,
              AllOf(HasSubstr("UNCHECKED"), HasSubstr("warning: refused: the launch of 'fill")));
}

TEST_F(Sanitize, AFindingIsReportedOnceWithItsCountInEveryForm) {
  EXPECT_EQ(sanitize(program("cases") + " overrun", "--junit r.xml --html r.html").status, 1);
  EXPECT_EQ(result().at("findings").at(0).at("count"), 3);
  EXPECT_THAT(read_file(folder_ / "r.xml"),
              AllOf(HasSubstr("<failure"), HasSubstr("seen 3 times")));
  EXPECT_THAT(read_file(folder_ / "r.html"), HasSubstr("x[threadIdx.x] = value;"));
}

TEST_F(Sanitize, SuppressionsSilenceOnlyWhatTheyName) {
  const std::string overrun = program("cases") + " overrun";
  write("known", "\xEF\xBB\xBF# known\r\n\r\nrace:fill\r\nout_of_bounds:cases.cu:1\r\n");
  EXPECT_EQ(sanitize(overrun, "--suppressions known").status, 1);
  write("known", "out_*: kernel 'fill\n");
  EXPECT_EQ(sanitize(overrun, "--suppressions known").status, 0);
  EXPECT_EQ(result().at("suppressed"), 1);
  EXPECT_THAT(result().at("notes").dump(), HasSubstr("may hide others"));
  write("known", "\nraces:fill\n");
  expect_bad_input("sanitize --suppressions known -- true",
                   "known:2:1: error: unknown kind 'races'");
}

TEST_F(Sanitize, WhatIsLackingEndsWithStatus3AndIsNamed) {
  for (const auto& [command, advice] : std::map<std::string, std::string>{
           {program("cases") + " texture", "lacks cudaDestroyTextureObject at cases.cu"},
           {program("static_runtime"), "-cudart shared"},
           {program("only_cubin"), "code=compute_90"}}) {
    const Outcome outcome = sanitize(command);
    EXPECT_EQ(outcome.status, 3) << command;
    EXPECT_THAT(outcome.err, HasSubstr(advice));
  }
}

TEST_F(Sanitize, TheProgramKeepsItsStreamsAndItsFailure) {
  const Outcome outcome = shell("echo in | kernwright sanitize -- sh -c 'cat; exit 7'");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_EQ(outcome.out, "in\n");
  EXPECT_THAT(outcome.err, HasSubstr("exited with status 7"));
  expect_bad_input("sanitize -- ./absent", "cannot run './absent'");
}

TEST_F(Sanitize, FindingsOfAChildProcessCountThoughItsParentPasses) {
  EXPECT_EQ(sanitize("sh -c \"" + program("cases") + " barrier; true\"").status, 1);
}

TEST_F(Sanitize, CallsReturnWhatTheyDidOnAnH100) {
  EXPECT_EQ(sanitize(program("probe")).out, read_file("tests/sanitize/programs/probe.txt"));
}

TEST_F(Sanitize, Im2colCopiesMoveWhatTheyDidOnAnH100) {
  const Outcome outcome = sanitize(program("im2col"));
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_EQ(outcome.out, read_file("tests/sanitize/programs/im2col.txt"));
}

TEST_F(Sanitize, AFunctionPointerPassesThroughTheHost) {
  EXPECT_EQ(sanitize(program("cases") + " function_pointer").out, "-7\n");
}

TEST_F(Sanitize, ARepeatedLaunchFollowsItsInputs) {
  EXPECT_EQ(sanitize(program("cases") + " repeats").out, "1 1 1 1 1010102 1 ");
}

TEST_F(Sanitize, CubAndThrustAreRightAndHaveNoFinding) {
  const Outcome outcome = sanitize(program("libraries"));
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(outcome.out, AllOf(HasSubstr("sort of 100003 is right"), Not(HasSubstr("wrong"))));
}

TEST_F(Sanitize, ACompilersSuitePassesUntilItLosesABarrier) {
  EXPECT_EQ(sanitize(program("compiler_test")).status, 0);
  EXPECT_EQ(result().at("launches"), 2);
  const Outcome outcome = sanitize(program("compiler_test_without_barrier"));
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, AllOf(HasSubstr("at reduce.cu:9"), HasSubstr("at reduce.cu:6"),
                                 HasSubstr("seen 2 times, in Reduce.Maxima, Reduce.Sums")));
}

TEST_F(Sanitize, VerifiesTakesACallable) {
  const Outcome outcome = sanitize(program("callable_suite") + " --kw_fail_skips");
  EXPECT_EQ(outcome.status, 0) << outcome.out << outcome.err;
  EXPECT_THAT(outcome.out, HasSubstr("[  PASSED  ] 2 tests"));
}

TEST_F(Sanitize, AHipProgramCompilesWithHiprtc) {
  if (!std::filesystem::exists(KW_PROGRAMS "/hip_program"))
    GTEST_SKIP() << "no HIP to build it with";
  Outcome outcome = sanitize(program("hip_program"), "--target gfx90a");
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_EQ(outcome.out,
            "gfx90a 9.0, 110 units, 64 and 64 lanes, 1024 threads, 65536 bytes\n"
            "265 after 1 launch; hipErrorInvalidDevice\n");
  outcome = sanitize(program("hip_program") + " -DNO_BARRIER");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, AllOf(HasSubstr("at reverse.hip:5"), HasSubstr("at reverse.hip:9")));
  EXPECT_THAT(sanitize(program("hip_program") + " -Dtile=+").out, HasSubstr("reverse.hip:4"));
}

}  // namespace
}  // namespace kw::test
