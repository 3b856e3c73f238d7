// HIP source, with HIP's own headers in each of the settings that it is written for.

#include "runtime/compile/compiler.h"
#include "tests/runtime/foreign/foreign_test.h"

namespace kw::test {
namespace {

class HipRoad : public ForeignTest {
 protected:
  Outcome verify_hip(const std::string& source, const std::string& statements = kLaunch) const {
    write_twice(source, statements, "k.hip");
    return verify();
  }

  /// As a code generator writes it, with a type that HIP's headers define too.
  static constexpr const char* kBare = R"(
    typedef float float2 __attribute__((ext_vector_type(2)));
    extern "C" __attribute__((device, const)) unsigned long __ockl_get_global_id(unsigned);
    extern "C" __attribute__((device, pure)) _Float16 __ocml_exp2_f16(_Float16);
    extern "C" __attribute__((global)) void k(const float2* x, float2* y) {
      const int i = __ockl_get_global_id(0) + 4 * __ockl_get_global_id(1);
      y[i] = (float)__ocml_exp2_f16(1) * x[i];
    })";
  static constexpr const char* kBareLaunch = "launch k(x, y) grid=[2, 2] block=[2, 2]";
};

TEST_F(HipRoad, SourceMayStandWithoutAnyHeader) {
  EXPECT_THAT(verify_hip(kBare, kBareLaunch), Ends(0, "PASS twice"));
  const CompilerStatus status = compiler_status(find_target("gfx942"));
  if (!status.available) GTEST_SKIP() << status.reason;
  EXPECT_THAT(tool("compile k.kw --target gfx942"), Ends(0, "compiled for gfx942"));
}

TEST_F(HipRoad, AMissingHeaderIsBadInputEvenIfOnlyTheHostNeedsIt) {
  EXPECT_THAT(verify_hip(std::string("#include <only_for/the_host.h>\n") + kTwice),
              Ends(2, "k.hip:1:10: fatal error: 'only_for/the_host.h' file not found"));
}

TEST_F(HipRoad, TheStandardLibraryAndNarrowFloatsAreTheRealOnes) {
  const auto with = [&](const std::string& condition) {
    return verify_hip(R"(#include <hip/hip_bf16.h>
      #include <hip/hip_fp16.h>
      #include <array>
      #include <cassert>
      #include <vector>
      int main() { return std::vector<int>().size(); }
      __global__ void k(const std::array<float, 1>* x, float* y) {
        const float two = __bfloat162float(__float2bfloat16(1.001f)) + __half2float(hexp(__half(0)));
        assert()" + condition +
                      R"();
        y[threadIdx.x] = __shfl_xor_sync(0xffffffffULL, two * x[threadIdx.x ^ 1][0], 1);
      })");
  };
  EXPECT_THAT(with("blockDim.x == 32"), Ends(0, "PASS twice"));
  EXPECT_THAT(with("blockDim.x == 64"), Ends(1, "the assertion 'blockDim.x == 64' failed"));
}

TEST_F(HipRoad, TheCacheSeesEveryHeader) {
  write("outer.h", "#define NEXT \"inner.h\"\n#include NEXT\n");
  write("inner.h", "#define TWO 2");
  const std::string source =
      "#include \"outer.h\"\n"
      "__global__ void k(const float* x, float* y) { y[threadIdx.x] = TWO * x[threadIdx.x]; }";
  EXPECT_THAT(verify_hip(source), Ends(0, "PASS twice"));
  write("inner.h", "#define TWO 3");
  EXPECT_THAT(verify_hip(source), Ends(1, "mismatch"));
}

TEST_F(HipRoad, OptionsAndBuildsAreHonoured) {
  ASSERT_EQ(shell("mkdir inc").status, 0);
  write("inc/add.h", "#define ADD(a, b) ((a) + (b))");
  const std::string source =
      "#include <add.h>\n__global__ void k(const float* x, float* y) {\n"
      "y[threadIdx.x] = ADD(ONE, 1) * x[threadIdx.x]; }";
  const auto with = [&](const std::string& statement) {
    return verify_hip(source, statement + "\n" + kLaunch);
  };
  EXPECT_THAT(with("options \"-O3 -Iinc -DONE=1\""), Ends(0, "PASS twice"));
  write("compile_commands.json", R"([{"directory": ".", "file": "k.hip", "command":
    "hipcc -Iinc -DONE=2 --offload-arch=gfx90a -x hip -MD -MF k.d -o k.o -c k.hip"}])");
  EXPECT_THAT(with("build \"compile_commands.json\""), Ends(1, "mismatch"));
  EXPECT_THAT(with("options \"--no-such-option\""), Ends(3, "--no-such-option"));
  write_twice(kTwice, std::string("options \"-mwavefrontsize64\"\n") + kLaunch, "k.hip");
  EXPECT_THAT(verify("--target gfx1100"), Ends(3, "another width"));
}

}  // namespace
}  // namespace kw::test
