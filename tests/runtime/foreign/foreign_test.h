#pragma once

#include <string>

#include "tests/support/tool_test.h"

namespace kw::test {

class ForeignTest : public ToolTest {
 protected:
  ForeignTest() { setenv("KW_KERNELS", KW_KERNELS, 1); }

  /// Writes `k.cu`, and a `k.kw` that doubles 32 floats, with `statements` from line 6 on.
  void write_twice(const std::string& source, const std::string& statements = kLaunch,
                   const std::string& file = "k.cu") const {
    write(file, source);
    write("k.kw",
          "kernel twice(x: f32[32]) {\n  y = x + x\n  return y\n}\nimplement twice from \"" + file +
              "\" {\n" + statements + "\n}\n");
  }

  Outcome verify(const std::string& flags = "") const {
    return tool("verify k.kw --quick --device emulator " + flags);
  }

  static constexpr const char* kLaunch = "launch k(x, y) grid=[1] block=[32]";
  static constexpr const char* kTwice =
      "__global__ void k(const float* x, float* y) { y[threadIdx.x] = 2 * x[threadIdx.x]; }\n";
};

MATCHER_P2(Ends, status, text, "") {
  *result_listener << "status " << arg.status << "\n" << arg.out << arg.err;
  return arg.status == status && (arg.out + arg.err).find(text) != std::string::npos;
}

}  // namespace kw::test
