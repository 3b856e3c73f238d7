#pragma once

#include <filesystem>
#include <nlohmann/json.hpp>

#include "runtime/compile/compiler.h"
#include "tests/support/tool_test.h"

namespace kw::test {

using Json = nlohmann::json;

class ReportTest : public ToolTest {
 protected:
  /// The results that a command prints as JSON.
  Json results(const std::string& command, int status) const {
    const Outcome outcome = shell(command + " --json -");
    EXPECT_EQ(outcome.status, status) << command << '\n' << outcome.err;
    return Json::parse(outcome.out).at("results");
  }
};

/// Runs the tool on the stand-in for NVIDIA's driver, where every launch takes 2 us and the kernel
/// `scale` works. `one.kw` launches that once, and `two.kw` twice.
class StandInTest : public ReportTest {
 protected:
  void SetUp() override {
    if (!std::filesystem::exists(KW_STAND_IN_GPU "/lib/libcupti.so.13")) {
      GTEST_SKIP() << "the stand-ins need CUDA's and CUPTI's headers";
    }
    if (const CompilerStatus nvrtc = compiler_status(Dialect::cuda); !nvrtc.available) {
      GTEST_SKIP() << nvrtc.reason;
    }
    write("scale.cu", "extern \"C\" __global__ void scale(const float*, float*, float, int) {}\n");
    const std::string start =
        "param n = 1000\nparam factor = 3\n"
        "kernel triple(x: f32[n]) {\n  y = x * 3\n  return y\n}\n"
        "implement triple from \"scale.cu\" {\n";
    const std::string launch = "  launch scale(x, y, f32(factor), i32(n)) grid=[1] block=[32]\n";
    write("one.kw", start + launch + "}\n");
    write("two.kw", start + launch + launch + "}\n");
  }

  static std::string on_gpu(const std::string& arguments) {
    return "KW_CUDA_ROOT='" KW_STAND_IN_GPU "' kernwright " + arguments + " --device cuda";
  }
};

}  // namespace kw::test
