// What a GPU would be given, as far as the vendors' compilers can tell without one.

#include "ir/implementation.h"
#include "kernwright/kernwright.h"
#include "runtime/compile/compiler.h"
#include "runtime/compile/toolkit.h"
#include "tests/runtime/foreign/foreign_test.h"

namespace kw::test {
namespace {

using testing::HasSubstr;
using testing::Not;

class CudaToolkitTest : public ForeignTest {
 protected:
  void SetUp() override {
    const CompilerStatus status = compiler_status(find_target("sm_90"));
    if (!status.available) GTEST_SKIP() << status.reason;
    if (!find_cuda_tool("nvcc")) GTEST_SKIP() << "nvcc was not found";
  }
};

TEST_F(CudaToolkitTest, TakesFilesWithHostCode) {
  const Outcome outcome = shell(
      "kernwright compile \"$KW_KERNELS/styles.kw\" --target sm_90 "
      "--kernel view_sum,softmax_rows,norm,warp_tricks");
  EXPECT_THAT(outcome, Ends(0, "nn::softmax<float, 64, void>: "));
  EXPECT_THAT(outcome.out, AllOf(HasSubstr("4 compiled"), Not(HasSubstr("PASS"))));
}

TEST_F(CudaToolkitTest, NvccTakesWhatNvrtcCannot) {
  const std::string command =
      "kernwright compile \"$KW_KERNELS/styles.kw\" --target sm_90 --kernel pair_sums";
  EXPECT_THAT(shell("KW_NVCC=none " + command), Ends(3, "need nvcc"));
  EXPECT_THAT(shell(command), Ends(0, "pair_sums: "));
}

TEST_F(CudaToolkitTest, NvccIsGivenAwkwardPathsAsText) {
  ASSERT_EQ(shell("mkdir 'a $(touch made), `b`'").status, 0);
  write("a $(touch made), `b`/one.h", "#include <array>\nusing One = std::array<float, 1>;");
  write_twice("#include <one.h>\n__global__ void k(const One* x, One* y) { *y = *x; }",
              std::string("include \"a $(touch made), `b`\"\n") + kLaunch, "$k.cu");
  EXPECT_THAT(shell("kernwright compile k.kw --target sm_90 && test ! -e made"), Ends(0, "k: "));
}

TEST_F(CudaToolkitTest, ProductsAreFusedAndHeadersAreInTheKey) {
  write_twice("#include \"op.h\"\n__global__ void k(const float* x, float* y) { *y = OP; }");
  write("op.h", "#define OP x[0] * x[1] + x[2]");
  EXPECT_THAT(tool("emit k.kw --stage asm --target sm_90"), Ends(0, "fma.rn.f32"));
  write("op.h", "#define OP x[0] / x[1]");
  EXPECT_THAT(tool("emit k.kw --stage asm --target sm_90"), Ends(0, "div.rn.f32"));
}

TEST_F(CudaToolkitTest, WhatNvrtcMakesFromTheToolkitsHeadersIsCached) {
  const ForeignCode code = {
      .path = folder_ / "k.cu",
      .contents = std::string("#include <cuda_fp16.h>\n") + kTwice,
      .launches = {{.kernel = "k", .arguments = {"x", "y"}, .grid = {1}, .block = {32}}}};
  Builder builder("twice");
  builder.output("y", builder.input("x", DType::f32, {32}) * 2);
  const Program program =
      foreign_program(implement(builder.build(), code).graph(), find_target("sm_90"));
  EXPECT_FALSE(compile_program(program).binary.from_cache);
  EXPECT_TRUE(compile_program(program).binary.from_cache);
}

TEST_F(CudaToolkitTest, LaunchesAreCheckedAgainstPtxAndCubins) {
  ASSERT_THAT(tool("compile \"$KW_KERNELS/compiled.kw\" --target sm_90 --output ."),
              Ends(0, "scale_kernel: "));
  for (const std::string file : {"scale.cubin", "scale.ptx"}) {
    const std::string code =
        read_file(file == "scale.ptx" ? KW_KERNELS "/scale.ptx" : folder_ / file);
    const auto compile = [&](const std::string& rest) {
      write_twice(code, "launch scale_kernel(x, y, f32(2), " + rest, file);
      return tool("compile k.kw --target sm_90");
    };
    EXPECT_THAT(compile("i32(32), u64(0)) grid=[1] block=[128]"), Ends(0, "not run"));
    EXPECT_THAT(compile("i32(32)) grid=[1] block=[128]"), Ends(2, "pointer that Triton adds"));
    EXPECT_THAT(compile("i64(32), u64(0)) grid=[1] block=[128]"), Ends(2, "parameter 4 of"));
    EXPECT_THAT(compile("i32(32), u64(0)) grid=[1] block=[64]"),
                Ends(2, "compiled for block [128, 1, 1]"));
    write(file, code.substr(0, 100));
    EXPECT_THAT(tool("compile k.kw --target sm_90"), Ends(2, "error: "));
  }
}

TEST_F(CudaToolkitTest, TheEmulatorRunsThePtxInAFatbinOrACubin) {
  write("twice.cu", kTwice);
  const auto verify_built = [&](const std::string& file, const std::string& options) {
    write_twice("", kLaunch, file);
    EXPECT_THAT(shell(*find_cuda_tool("nvcc") + " -arch=sm_90 twice.cu -o " + file + " " + options),
                Ends(0, ""));
    return verify();
  };
  // NVIDIA's tools compress with zstd, or for speed with LZ4.
  EXPECT_THAT(verify_built("k.fatbin", "-fatbin"), Ends(0, "PASS"));
  EXPECT_THAT(verify_built("k.fatbin", "-fatbin -compress-mode=speed"), Ends(0, "PASS"));
  EXPECT_THAT(verify_built("k.cubin", "-cubin -lineinfo"), Ends(0, "PASS"));
  EXPECT_THAT(verify_built("k.cubin", "-cubin"), Ends(3, "only machine code"));
}

TEST_F(ForeignTest, HiprtcTakesFilesWithHostCode) {
  const CompilerStatus status = compiler_status(find_target("gfx942"));
  if (!status.available) GTEST_SKIP() << status.reason;
  EXPECT_THAT(tool("compile \"$KW_KERNELS/styles.kw\" --target sm_90 --kernel wavefront"),
              Ends(0, "compiled for gfx942"));
}

}  // namespace
}  // namespace kw::test
