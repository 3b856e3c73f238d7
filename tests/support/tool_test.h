#pragma once

#include <gmock/gmock.h>
#include <sys/wait.h>

#include <cstdlib>
#include <string>

#include "support/files.h"
#include "tests/harness/verify/temporary_folder.h"

namespace kw::test {

struct Outcome {
  int status = 0;
  std::string out;
  std::string err;
};

/// Runs the real tool in a folder of its own, which holds `k.kw`.
class ToolTest : public testing::Test {
 protected:
  ToolTest() {
    write("k.kw",
          "param rows = 2\nparam cols = 3\n"
          "kernel row_sums(x: f32[rows, cols]) {\n  y = sum(x, axis=1)\n  return y\n}\n"
          "kernel row_max(x: f32[rows, cols]) {\n  y = max(x, axis=1)\n  return y\n}\n"
          "kernel twice(x: f32[rows, cols]) {\n  y = x + x\n  return y\n}\n");
  }

  void write(const std::string& name, const std::string& text) const {
    write_file_atomically(folder_ / name, text);
  }

  Outcome shell(const std::string& command) const {
    setenv("KW_TEST_FOLDER", folder_.path().c_str(), 1);
    setenv("KW_TOOL_FOLDER", KW_TOOL_FOLDER, 1);
    const std::string script =
        R"(cd "$KW_TEST_FOLDER" && PATH="$KW_TOOL_FOLDER:$PATH" && ()" + command + ") >.out 2>.err";
    const int status = std::system(script.c_str());
    return {WEXITSTATUS(status), read_file(folder_ / ".out"), read_file(folder_ / ".err")};
  }

  Outcome tool(const std::string& arguments) const { return shell("kernwright " + arguments); }

  void expect_bad_input(const std::string& arguments, const std::string& message) const {
    const Outcome outcome = tool(arguments);
    EXPECT_EQ(outcome.status, 2) << arguments;
    EXPECT_THAT(outcome.err, testing::HasSubstr(message)) << arguments;
  }

  TemporaryFolder folder_;
};

}  // namespace kw::test
