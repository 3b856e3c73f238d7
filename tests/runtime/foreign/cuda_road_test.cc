// CUDA source is compiled as its own build compiles it.

#include "tests/runtime/foreign/foreign_test.h"

namespace kw::test {
namespace {

class CudaRoad : public ForeignTest {
 protected:
  /// The kernel multiplies by FACTOR. With host code, only nvcc takes it.
  void write_scale(const std::string& before, const std::string& statements,
                   bool has_host_code) const {
    write_twice(before +
                    "\n__global__ void k(const float* x, float* y) { y[threadIdx.x] = FACTOR * "
                    "x[threadIdx.x]; }\n" +
                    (has_host_code ? "void host() { k<<<1, 1>>>(0, 0); }\n" : ""),
                statements + "\n" + kLaunch);
  }
};

TEST_F(CudaRoad, AHeaderThatAppearsOrChangesIsSeen) {
  for (const bool has_host_code : {false, true}) {
    ASSERT_EQ(shell("rm -f factor.def").status, 0);
    write_scale(
        "#define NAME \"factor.def\"\n#if __has_include(NAME)\n#include NAME\n#else\n#define "
        "FACTOR 2\n#endif",
        "", has_host_code);
    EXPECT_THAT(verify(), Ends(0, "PASS"));
    write("factor.def", "#define FACTOR 3");
    EXPECT_THAT(verify(), Ends(1, "mismatch"));
    write("factor.def", "#define FACTOR 2");
    EXPECT_THAT(verify(), Ends(0, "PASS"));
  }
}

TEST_F(CudaRoad, OnlyHostCodeNeedsNvcc) {
  write_scale("", "define FACTOR = 2", false);
  EXPECT_THAT(shell("KW_NVCC=none kernwright verify k.kw --quick --device emulator"),
              Ends(0, "PASS"));
  write_scale("#include <vector>", "define FACTOR = 2", true);
  EXPECT_THAT(shell("KW_NVCC=none kernwright verify k.kw --quick --device emulator"),
              Ends(3, "need nvcc"));
}

TEST_F(CudaRoad, OptionsReachBothCompilers) {
  ASSERT_EQ(shell("mkdir 'my, headers'").status, 0);
  write("my, headers/second.h", "#define SECOND(a, b) b\nstatic_assert(__cplusplus == 201703);");
  for (const bool has_host_code : {false, true}) {
    write_scale("#include <second.h>",
                R"(options "-I'my, headers' -std=c++17 -arch sm_80 '-DFACTOR=SECOND(1, 2)'")",
                has_host_code);
    EXPECT_THAT(verify(), Ends(0, "PASS"));
  }
  EXPECT_THAT(shell("mkdir other && kernwright emit k.kw --stage ir >other/k.kw && cd other && "
                    "kernwright verify k.kw --quick --device emulator"),
              Ends(0, "PASS"));
  write_scale("", "options \"-Xptxas=$(false)\"", true);
  EXPECT_THAT(verify(), Ends(2, "to a shell"));
}

TEST_F(CudaRoad, FastMathIsNotWithinTheStrictBounds) {
  write("k.cu",
        "__global__ void k(const float* x, float* y) { y[threadIdx.x] = tanhf(x[threadIdx.x]) + 0 "
        "* expf(0); }");
  const auto with = [&](const std::string& statements) {
    write("k.kw",
          "kernel t(x: f32[1024]) {\n y = tanh(x)\n return y\n}\nimplement t from \"k.cu\" {\n" +
              statements + "\nlaunch k(x, y) grid=[1] block=[1024]\n}");
    return verify();
  };
  EXPECT_THAT(with(""), Ends(0, "PASS"));
  EXPECT_THAT(with("options \"--use_fast_math\""), Ends(1, "mismatch"));
  EXPECT_THAT(with("options \"--use_fast_math\"\nassume math=fast"), Ends(0, "PASS"));
}

TEST_F(CudaRoad, ABuildGivesTheOptions) {
  ASSERT_EQ(shell("mkdir -p out headers").status, 0);
  write("headers/one.h", "#define ONE 1");
  write("out/includes.rsp", "-I../headers");
  write("out/compile_commands.json", R"([
    {"directory": ".", "file": "../other.cu", "arguments": ["nvcc", "-DFACTOR=3"]},
    {"directory": ".", "file": "../k.cu", "command": "ccache /bin/nvcc -forward-unknown-to-host-compiler -DFACTOR=\"(ONE + 1)\" --options-file includes.rsp -O3 \"--generate-code=arch=compute_80,code=[compute_80,sm_80]\" -Xcompiler -fPIC -MD -MT k.o -MF k.d -x cu -c ../k.cu -o k.o"}])");
  write_scale("#include <one.h>", "build \"out/compile_commands.json\"", true);
  EXPECT_THAT(verify(), Ends(0, "PASS"));
  write("out/compile_commands.json", "[]");
  EXPECT_THAT(verify(), Ends(2, "has no command for"));
  write("out/compile_commands.json", "[");
  EXPECT_THAT(verify(), Ends(2, "is not a compile_commands.json"));
}

TEST_F(CudaRoad, EachOfSeveralFilesKeepsItsOwnNames) {
  const auto write_file = [&](const std::string& name, const std::string& factor,
                              const std::string& index) {
    write(name + ".cu",
          "__constant__ float factor = " + factor +
              ";\n__device__ __noinline__ float scaled(float x) { return factor * x; }\n"
              "__global__ void " +
              name + "(const float* x, float* y) { y[threadIdx.x] = scaled(x[" + index + "]); }");
  };
  write_file("first", "1", "threadIdx.x");
  write_file("second", "2", "threadIdx.x");
  write("k.kw",
        "kernel twice(x: f32[32]) {\n y = x + x\n return y\n}\n"
        "implement twice from \"first.cu\", \"second.cu\" {\n buffer b: f32[32]\n"
        "launch first(x, b) grid=[1] block=[32]\nlaunch second(b, y) grid=[1] block=[32]\n}");
  EXPECT_THAT(verify(), Ends(0, "PASS"));
  EXPECT_THAT(tool("compile k.kw --target sm_90"), Ends(0, "second: "));
  write_file("second", "2", "32");
  EXPECT_THAT(verify(), Ends(1, "second.cu:3"));
  write("second.cu",
        "static __global__ void first(const float*, float*) {}\n__global__ void second(const "
        "float*, float*) {}");
  EXPECT_THAT(verify(), Ends(2, "more than one of the files defines 'first'"));
}

TEST_F(CudaRoad, TheCheckersSeeWhatAnOptimiserWouldDrop) {
  const auto with = [&](const std::string& statements) {
    write_twice(
        "__device__ __forceinline__ float at(const float* p, int i) { return p[i]; }\n"
        "__global__ void k(const float* x, float* y) { const int t = threadIdx.x;\n" +
        statements + "\ny[t] = 2 * x[t]; }");
    return verify();
  };
  EXPECT_THAT(with("float unused = at(x, t + 1);"), Ends(1, "k.cu:1, called from line 3"));
  EXPECT_THAT(with("float a[4] = {}, b[4] = {}; a[t % 5] = at(b, t % 4);"),
              Ends(1, "of a local array (16 bytes)"));
  EXPECT_THAT(with("__shared__ float a[32], b[32]; b[t] = 0; a[t + 1] = 0;"),
              Ends(1, "shared array 'a'"));
  EXPECT_THAT(with("if (t < 16) __syncthreads(); else __syncthreads();"),
              Ends(1, "divergent_barrier"));
}

TEST_F(CudaRoad, AStoreThatOnlyTheOptimiserWidensMustBeAligned) {
  const auto at = [&](const std::string& offset) {
    write_twice(
        "__global__ void k(const float* x, float* y, float* b) { const int t = threadIdx.x; y[t] = "
        "2 * x[t];\n"
        "((float4*)(b + " +
            offset + "))[t] = make_float4(x[t], 1, 2, 3); }",
        "buffer b: f32[256]\nlaunch k(x, y, b) grid=[1] block=[32]");
    return verify();
  };
  EXPECT_THAT(at("4"), Ends(0, "PASS"));
  EXPECT_THAT(at("2"), testing::AllOf(Ends(1, "misaligned"), Ends(1, "k.cu:2")));
}

TEST_F(CudaRoad, StaticSharedMemoryEndsAt48KiB) {
  const auto with = [&](const std::string& floats) {
    write_twice(
        "__global__ void k(const float* x, float* y) { __shared__ float s[" + floats +
        "]; const int t = threadIdx.x; s[t] = x[t ^ 1]; __syncthreads(); y[t] = 2 * s[t ^ 1]; }");
    return verify();
  };
  EXPECT_THAT(with("12288"), Ends(0, "PASS"));
  EXPECT_THAT(with("12289"), Ends(2, "49156 bytes of static shared memory"));
}

}  // namespace
}  // namespace kw::test
