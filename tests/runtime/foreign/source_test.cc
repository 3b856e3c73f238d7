#include "tests/runtime/foreign/foreign_test.h"

namespace kw::test {
namespace {

using testing::HasSubstr;
using testing::Not;

TEST_F(ForeignTest, KernelsInEveryStylePass) {
  const Outcome outcome = tool("verify \"$KW_KERNELS/styles.kw\" --device emulator");
  EXPECT_THAT(outcome, Ends(0, "taken as gfx942"));
  EXPECT_THAT(outcome.out, Not(HasSubstr("are wrong")));
}

TEST_F(ForeignTest, GeneratedCodeRunsOnRequest) {
  write_twice("__global__ void k(const float* x, float* y) { y[threadIdx.x] = x[threadIdx.x]; }");
  EXPECT_THAT(verify(), Ends(1, "mismatch"));
  EXPECT_THAT(verify("--generated"), Ends(0, "PASS twice"));
  EXPECT_THAT(tool("emit k.kw --target sm_90"), Ends(0, "void k(const float* x"));
  EXPECT_THAT(tool("emit k.kw --target sm_90 --generated"), Ends(0, "twice_kernel"));
}

TEST_F(ForeignTest, PrintedKernelRunsFromAnotherFolder) {
  write_twice(kTwice);
  EXPECT_THAT(shell("mkdir other && kernwright emit k.kw --stage ir >other/k.kw && cd other && "
                    "kernwright verify k.kw --quick --device emulator"),
              Ends(0, "PASS twice"));
}

TEST_F(ForeignTest, ReadsFilesAsEditorsSaveThem) {
  ASSERT_EQ(shell("mkdir 'my $HOME, `x`'").status, 0);
  write("my $HOME, `x`/two.h", "\xef\xbb\xbf#pragma once\r\n#define TWO \\\r\n  2");
  write_twice(
      "\xef\xbb\xbf#include <two.h>\r\nint main() {}\r\n"
      "__global__ void k(const float* x, float* y) { y[threadIdx.x] = TWO * x[threadIdx.x]; }",
      std::string("include \"my $HOME, `x`\"\n") + kLaunch, "caf\xc3\xa9 1.cu");
  EXPECT_THAT(verify(), Ends(0, "PASS twice"));
}

TEST_F(ForeignTest, ChangedHeaderIsCompiledAgain) {
  write_twice(
      "#include \"outer.h\"\n"
      "__global__ void k(const float* x, float* y) { y[threadIdx.x] = kFactor * x[threadIdx.x]; }");
  write("outer.h", "#define NEXT \"inner.h\"\n#include NEXT\n");
  write("inner.h", "constexpr int kFactor = 2;");
  EXPECT_EQ(verify().status, 0);
  write("inner.h", "constexpr int kFactor = 3;");
  EXPECT_THAT(verify(), Ends(1, "mismatch"));
}

TEST_F(ForeignTest, AHeaderThatAppearsIsCompiledToo) {
  ASSERT_EQ(shell("mkdir early late").status, 0);
  const std::string kernel =
      "\n__global__ void k(const float* x, float* y) { y[threadIdx.x] = TWO * x[threadIdx.x]; }";
  const std::string statements = std::string("options \"-Iearly -Ilate\"\n") + kLaunch;
  write("late/two.h", "#define TWO 2");
  write_twice("#include <two.h>" + kernel, statements);
  EXPECT_EQ(verify().status, 0);
  write("early/two.h", "#define TWO 3");
  EXPECT_THAT(verify(), Ends(1, "mismatch"));

  write_twice("#if __has_include(\"new.h\")\n#define TWO 3\n#else\n#define TWO 2\n#endif" + kernel);
  EXPECT_EQ(verify().status, 0);
  write("new.h", "");
  EXPECT_THAT(verify(), Ends(1, "mismatch"));

  write_twice("#include \"cuda_fp16.h\"\n#ifndef TWO\n#define TWO 2\n#endif" + kernel);
  EXPECT_EQ(verify().status, 0);
  write("cuda_fp16.h", "#define TWO 3");
  EXPECT_THAT(verify(), Ends(1, "mismatch"));
}

TEST_F(ForeignTest, MistakesInTheSourceAreBadInput) {
  write_twice("int main() {\n}\n__global__ void k(const float* x, float* y) { y[0] = z; }");
  EXPECT_THAT(verify(), Ends(2, "/k.cu(3): error: identifier \"z\" is undefined"));
  write("k.cu", "#include \"absent.h\"\n");
  EXPECT_THAT(verify(), Ends(2, "absent.h: No such file"));
  write("k.cu", std::string("#include <only_for/the_host.h>\n") + kTwice);
  EXPECT_THAT(verify(), Ends(2, "only_for/the_host.h: No such file"));
  write("k.cu", std::string("\xff\xfe/\0/\0", 6));
  EXPECT_THAT(verify(), Ends(2, "not text in UTF-8"));
  EXPECT_THAT(shell("rm k.cu; kernwright verify k.kw"), Ends(2, "k.kw:5:22: error: cannot read"));
}

TEST_F(ForeignTest, WhatIsNotEmulatedIsNamedAndNeverPasses) {
  write_twice(
      "__global__ void k(const float*, float*) {\n asm(\"tcgen05.fence::before_thread_sync;\"); }");
  EXPECT_THAT(verify(), Ends(3, "'tcgen05.fence::before_thread_sync', at k.cu:2"));
  write_twice(
      "#include <rocrand/rocrand_kernel.h>\n__global__ void k(const float*, float*) { "
      "rocrand_state s; }",
      kLaunch, "k.hip");
  EXPECT_THAT(verify(), Ends(2, "'rocrand/rocrand_kernel.h' file not found"));
}

TEST_F(ForeignTest, PtxRunsOnTheEmulator) {
  EXPECT_THAT(tool("verify \"$KW_KERNELS/compiled.kw\" --device emulator"), Ends(0, "PASS scale"));
}

TEST_F(ForeignTest, WhatOnlyOtherKernelsNeedMayBeLacking) {
  write_twice(
      std::string("__global__ void other() { asm(\"tcgen05.fence::before_thread_sync;\"); }\n") +
      kTwice);
  EXPECT_THAT(verify(), Ends(0, "PASS twice"));
}

TEST_F(ForeignTest, AssertWorksBesideTheSystemsLibrary) {
  const auto with = [&](const std::string& condition) {
    write_twice(
        "#include <array>\n#include <cassert>\n"
        "__global__ void k(const std::array<float, 1>* x, float* y) { assert(" +
        condition + "); y[threadIdx.x] = 2 * x[threadIdx.x][0]; }");
    return verify();
  };
  EXPECT_THAT(with("blockDim.x == 32"), Ends(0, "PASS twice"));
  EXPECT_THAT(with("blockDim.x == 64"), Ends(1, "the assertion 'blockDim.x == 64' failed"));
}

TEST_F(ForeignTest, AnAccumulatorThatIsNeverSetIsNotZero) {
  for (const std::string sum : {"float sum;", "float sums[2], &sum = sums[1];"}) {
    write_twice("__global__ void k(const float* x, float* y) { " + sum +
                "for (int i = 0; i < 2; ++i) sum += x[threadIdx.x]; y[threadIdx.x] = sum; }");
    EXPECT_THAT(verify(), Ends(1, "mismatch"));
  }
}

TEST_F(ForeignTest, AtomicsKeepTheirScope) {
  const auto add_with = [&](const std::string& statement) {
    write_twice(
        "#include <cuda/atomic>\n__global__ void k(const float* x, float* y) {\n"
        "x += threadIdx.x, y += threadIdx.x;\n" +
            statement + ";\n}",
        "fill y = 0\nlaunch k(x, y) grid=[2] block=[32]");
    return verify();
  };
  EXPECT_THAT(add_with("atomicAdd_system(y, *x)"), Ends(0, "PASS"));
  EXPECT_THAT(add_with("atomicAdd_block(y, *x)"), Ends(1, "race"));
  EXPECT_THAT(add_with("cuda::atomic_ref<float, cuda::thread_scope_device>(*y) += *x"),
              Ends(0, "PASS"));
  EXPECT_THAT(add_with("cuda::atomic_ref<float, cuda::thread_scope_block>(*y) += *x"),
              Ends(1, "race"));
}

TEST_F(ForeignTest, KnownFunctionPointersAreFollowed) {
  write_twice(
      "__device__ float twice(float x) { return x + x; }\n"
      "__device__ float apply(float (*f)(float), float x) { return f(x); }\n"
      "__global__ void k(const float* x, float* y) { y[threadIdx.x] = apply(twice, "
      "x[threadIdx.x]); }");
  EXPECT_THAT(verify(), Ends(0, "PASS"));
}

TEST_F(ForeignTest, FindingsNameTheLineInTheUsersFile) {
  write_twice(
      "int main() {\n}\n__global__ void k(const float* x, float* y) { y[threadIdx.x] = x[32]; }");
  EXPECT_THAT(verify(), Ends(1, "k.cu:3"));
}

TEST_F(ForeignTest, NarrowAccumulatorMustBeDeclared) {
  write("k.cu", R"(#include <cuda_fp16.h>
    __global__ void k(const half* x, half* y) {
      half sum = 0;
      for (int i = 0; i < 16; ++i) sum += x[threadIdx.x * 16 + i];
      y[threadIdx.x] = sum;
    })");
  const std::string head =
      "kernel s(x: f16[32, 16]) {\n y = sum(x, axis=1)\n return y\n}\nimplement s from \"k.cu\" "
      "{\n";
  write("k.kw", head + kLaunch + "}");
  EXPECT_THAT(verify(), Ends(1, "mismatch"));
  write("k.kw", head + "assume accumulate=f16\n" + kLaunch + "}");
  EXPECT_THAT(tool("verify k.kw --device emulator"), Ends(0, "PASS s"));
}

}  // namespace
}  // namespace kw::test
