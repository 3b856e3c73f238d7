#include "tests/support/manual.h"
#include "tests/support/tool_test.h"

namespace kw::test {
namespace {

using testing::HasSubstr;

class CheckCommand : public ToolTest {
 protected:
  static constexpr const char* kSum =
      "kernel k(x: f32[8, 100]) {\n  y = sum(x, axis=1)\n  return y\n}\n";

  void expect(const std::string& text, int status, const std::string& message = "") const {
    write("c.kw", text);
    const Outcome outcome = tool("check c.kw");
    EXPECT_EQ(outcome.status, status) << text << outcome.out << outcome.err;
    EXPECT_THAT(outcome.out + outcome.err, HasSubstr(message)) << text;
  }
  void expect_of_sum(const std::string& comments, int status,
                     const std::string& message = "") const {
    expect(comments + "\n" + kSum, status, message);
  }
};

TEST_F(CheckCommand, TheManualsExamplePassesHoweverItIsSaved) {
  expect(manual_example("goldens.md", "kw"), 0, "no_such_axis");
  EXPECT_EQ(shell(R"(sed -i 's/$/\r/; 1s/^/\xef\xbb\xbf/' c.kw && kernwright check c.kw)").status,
            0);
}

TEST_F(CheckCommand, AMissNamesItsLine) {
  expect_of_sum("# CHECK: __global__\n# CHECK: atomicAdd", 1, "c.kw:2:");
  expect_of_sum("# CHECK-NOT: __global__", 1, "excluded string");
  expect_of_sum("# EMIT: --stage ir\n# CHECK: __global__", 1, "<ir of k");
}

TEST_F(CheckCommand, VariablesCarryOver) {
  expect_of_sum("# EMIT: --stage ir\n# CHECK: [[R:[a-z]+]] = sum(\n# CHECK-NEXT: return [[R]]", 0);
  expect_of_sum("# EMIT: --stage ir\n# CHECK: k([[R:[a-z]+]]:\n# CHECK: return [[R]]", 1);
  expect_of_sum("# CHECK: [[UNSET]]", 1, "UNSET");
}

TEST_F(CheckCommand, ACommentBelongsToTheKernelThatItTouches) {
  const std::string other = "kernel other(x: f32[8]) {\n  y = x + x\n  return y\n}\n";
  expect(kSum + ("# CHECK: k_kernel\n\n# CHECK: other_kernel\n" + other), 0);
  expect(kSum + ("\n# CHECK: k_kernel\n" + other), 1);
  expect(kSum + ("# CHECK: k_kernel\n" + other), 2, "touches two kernels");
}

TEST_F(CheckCommand, AnExpectedErrorMustBeThereAndSayThat) {
  const auto kernel = [](const std::string& body) {
    return "kernel k(x: f32[8]) {\n" + body + "\n  return y\n}\n";
  };
  expect(kernel("# expected-error@+1 {{axis 3}}\ny = sum(x, axis=3)"), 0);
  expect(kernel("y = sum(x, axis=0) # expected-error {{axis}}"), 1, "there is none");
  expect(kernel("y = sum(x, axis=3) # expected-error {{dtype}}"), 1, "but got");
  expect(kernel("z = x + x # expected-error {{axis 3}}\ny = sum(z, axis=3)"), 1, "but got");
  expect_of_sum("# EMIT: --schedule vector=3 # expected-error {{vector}}", 0);
}

TEST_F(CheckCommand, NothingIsPassedOverInSilence) {
  expect_of_sum("", 2, "no CHECK line");
  expect_of_sum("# CHECK-NXT: x", 2, "not a directive");
  expect_of_sum("# EMIT --stage ir\n# CHECK: x", 2, "not a directive");
  expect_of_sum("# expect-error {{x}}\n# CHECK: x", 2, "write this as");
  expect_of_sum("# CHECK:", 2, "empty");
  expect_of_sum("# EMIT: --stage ir", 2, "needs either");
  expect_of_sum("# EMIT: --stge ir\n# CHECK: x", 2, "--stge");
  expect_of_sum("# expected-error axis", 2, "write this as");
}

}  // namespace
}  // namespace kw::test
