#pragma once

#include <gmock/gmock.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <ostream>
#include <string>
#include <utility>
#include <vector>

#include "kernwright/kernwright.h"
#include "kernwright/stages.h"

// Kernwright in a GoogleTest suite. Link `kernwright::gtest`, and see docs/gtest.md.
//
//   EXPECT_THAT(expression("x: f32[64, 1000]", "sum(x, axis=1)"), Verifies().then(NoSpills()));
//
// A relative path that is not in the working directory is looked for beside `caller`, the test's
// own source file.
//
// All that calls GoogleTest is inline here, so it is compiled against your version of it.
namespace kw::gtest {

/// Where a kernel runs. An empty field follows --kw_device or --kw_target.
struct Place {
  /// As for `Device::open`, or "gpu": any GPU, and never the emulator.
  std::string device = {};
  std::string target = {};
};

/// The emulator with 32 and with 64 lanes, and a GPU.
std::vector<Place> every_place();

/// What is under test: one kernel or several, with how to build them and where to run them.
struct Subject {
  Subject(const Kernel& kernel);
  explicit Subject(std::string subject_name) : name(std::move(subject_name)) {}

  // Each of these returns a changed copy.
  Subject on(Place where) const;
  Subject scheduled(std::string schedule) const;
  Subject tuned(const std::string& database, const char* caller = __builtin_FILE()) const;
  Subject with_math(MathMode math) const;
  /// Runs `source`, which is CUDA or HIP, with the subject's one kernel as its specification.
  Subject implemented_by(std::string source, ForeignLaunch launch) const;
  Subject implemented_by(const ForeignCode& code) const;

  std::string name;
  std::vector<FileEntry> entries;
  /// The `.kw` file that they are from, if any.
  std::string path;
  Params params;
  Place place;
  KernelOptions codegen;
  /// Why it could not be read. Every check then fails.
  std::string error;
};

/// Prints a name that GoogleTest accepts, such as "emulator_sm_90_row_sums".
std::ostream& operator<<(std::ostream& stream, const Subject& subject);

/// A kernel whose output is `y`: `expression("x: f32[4, 8]", "sum(x, axis=1)")`. Its golden goes by
/// `name`.
Subject expression(const std::string& inputs, const std::string& value,
                   const std::string& name = "expression");
/// Every kernel of `.kw` text. CHECK lines work only in files.
Subject kw_text(const std::string& text, const Params& params = {});
/// Every kernel of a `.kw` file, or the one with that name.
Subject kw_file(const std::string& path, const std::string& kernel = {}, const Params& params = {},
                const char* caller = __builtin_FILE());
/// A subject for each place and each kernel of a `.kw` file, or of all those under a folder.
std::vector<Subject> kernels_in(const std::string& path, const std::vector<Place>& places = {{}},
                                const char* caller = __builtin_FILE());

struct Grid {
  std::vector<Shape> shapes;
  /// Left empty, every point takes all axes.
  std::vector<std::vector<std::int64_t>> axes = {};
  std::vector<DType> dtypes = {DType::f32};
  std::vector<std::string> schedules = {""};
  std::vector<Place> places = {{}};
};

struct GridPoint {
  Shape shape;
  std::optional<std::vector<std::int64_t>> axes;
  DType dtype = DType::f32;
  std::string schedule;
  Place place;

  /// The kernel `y = compute(x, axes)`, named for this point.
  Subject subject(const std::function<Tensor(const Tensor& x, const Axes& axes)>& compute) const;
};

/// Such as "emulator_sm_90_f32_8x16_over_1_map_warp".
std::ostream& operator<<(std::ostream& stream, const GridPoint& point);

/// Every combination, but for axes that a shape does not have.
std::vector<GridPoint> points_of(const Grid& grid);

using SubjectTest = ::testing::TestWithParam<Subject>;
using GridTest = ::testing::TestWithParam<GridPoint>;

/// What a stage found. Anything but a pass has a message that says why.
struct Verdict {
  Status status = Status::pass;
  std::string message = {};
};

/// A chain of stages, and a matcher for a Subject or a Kernel. The first failure ends the chain.
/// A stage that cannot run here marks the test as skipped, and the rest go on.
class Check {
 public:
  using is_gtest_matcher = void;
  using Stage = std::function<Verdict(const Subject&)>;

  /// `description` is a verb phrase, such as "verifies".
  Check(std::string description, Stage stage);
  Check then(const Check& next) const;

  /// Reports nothing to GoogleTest. The status is `pass`, `fail` or `skipped`.
  Verdict run(const Subject& subject) const;

  bool MatchAndExplain(const Subject& subject, std::ostream* explanation) const {
    const Verdict verdict = run_or_recall(subject, explanation != nullptr);
    if (verdict.status == Status::skipped) skip(verdict.message);
    if (verdict.status != Status::fail) return true;
    if (explanation != nullptr) {
      const ::testing::TestInfo* test = ::testing::UnitTest::GetInstance()->current_test_info();
      *explanation << "which fails:\n" << verdict.message;
      if (test != nullptr) *explanation << repeat_test(test->test_suite_name(), test->name());
    }
    return false;
  }
  void DescribeTo(std::ostream* stream) const { *stream << description_; }
  void DescribeNegationTo(std::ostream* stream) const { *stream << "not: " << description_; }

 private:
  struct LastFailure;

  static void skip(const std::string& reason) { GTEST_SKIP() << reason; }
  static std::string repeat_test(const std::string& suite, const std::string& test);
  Verdict run_or_recall(const Subject& subject, bool explains) const;

  std::string description_;
  std::vector<Stage> stages_;
  std::shared_ptr<LastFailure> last_failure_;
};

struct VerifyDepth {
  bool quick = false;
  bool thorough = false;
  /// Input families to leave out, such as "nans,infinities".
  std::string without = {};
};

Check Verifies(const VerifyDepth& depth = {});
/// What `launch` does passes `verify`, with the subject as its specification.
Check Verifies(const Callable& launch, const VerifyDepth& depth = {},
               const Assumptions& assume = {});
/// `verify` fails with a finding of that kind, such as "race".
Check IsCaughtAs(std::string kind);

/// The text of a stage of `kernwright emit` satisfies `accepts`.
Check EmitsSuchThat(std::string stage, std::string description,
                    std::function<bool(const std::string&)> accepts);
inline Check Emits(std::string stage, const ::testing::Matcher<const std::string&>& matcher) {
  return EmitsSuchThat(std::move(stage), ::testing::DescribeMatcher<const std::string&>(matcher),
                       [matcher](const std::string& text) { return matcher.Matches(text); });
}
inline Check HasSchedule(const ::testing::Matcher<const std::string&>& matcher) {
  return Emits("schedule", matcher);
}
inline Check HasSource(const ::testing::Matcher<const std::string&>& matcher) {
  return Emits("source", matcher);
}
/// The CHECK lines and expected errors in the subject's file hold. There must be some.
Check PassesCheckLines();
/// What a file says of each kernel: its comments hold, and it verifies unless it expects an error.
Check PassesAsWritten();

Check NoSpills();
Check UsesAtMostRegisters(std::int64_t registers);
Check UsesAtMostSharedBytes(std::int64_t bytes);

Check ReachesBandwidth(double gb_per_s);
/// `efficiency` as `kernwright bench` gives it: 1 is the speed of memory.
Check ReachesEfficiency(double efficiency);

/// Expectations as for `kernwright profile --expect`: "dram_ratio < 1.1, limit != spills".
Check HasProfile(std::string expectations);

/// For each target, or by default the subject's. Other files in the folder do not matter.
Check MatchesGolden(const std::string& folder, std::vector<std::string> targets = {},
                    const char* caller = __builtin_FILE());
/// The same, and any other golden of those targets is an orphan.
Check MatchesAllGoldens(const std::string& folder, std::vector<std::string> targets = {},
                        const char* caller = __builtin_FILE());

/// The kernels of several subjects as one. They must have the same place and options.
Subject together(const std::vector<Subject>& subjects);

/// A check as an assertion, for EXPECT_TRUE.
inline ::testing::AssertionResult passes(const Subject& subject, const Check& check = Verifies()) {
  ::testing::StringMatchResultListener listener;
  if (check.MatchAndExplain(subject, listener.stream())) return ::testing::AssertionSuccess();
  return ::testing::AssertionFailure() << subject << ", " << listener.str();
}

}  // namespace kw::gtest

/// Makes each kernel of a `.kw` file, or of all those under a folder, a test that it passes as
/// written. The arguments after the suite's name are those of `kernels_in`.
#define KW_TEST_FILES(Suite, ...)                                                              \
  using Suite = ::kw::gtest::SubjectTest;                                                      \
  TEST_P(Suite, Passes) { EXPECT_THAT(GetParam(), ::kw::gtest::PassesAsWritten()); }           \
  INSTANTIATE_TEST_SUITE_P(, Suite, ::testing::ValuesIn(::kw::gtest::kernels_in(__VA_ARGS__)), \
                           ::testing::PrintToStringParamName())
