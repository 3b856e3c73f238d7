// The AMDGPU intrinsics and device libraries, through the functions of HIP's header.

#include "tests/emulator/emulated.h"
#include "tests/emulator/expressions.h"

namespace kw {
namespace {

TEST(Amdgpu, InstructionsOnIntegers) {
  expect_results(
      "gfx942",
      std::vector<ExpectedValue>{
          {"r = __builtin_amdgcn_perm(0x80776655, 0x44332211, 0x0c0b0d05 + t)", 0x00ffff66},
          {"r = __builtin_amdgcn_ubfe(0xabcd + t, 4, 8)", 0xbc},
          {"r = __builtin_amdgcn_sbfe(0xabcd + t, 4, 8)", 0xffffffbc},
          {"r = __builtin_amdgcn_alignbyte(0x11223344, 0x55667788, 1 + t)", 0x44556677},
          {"r = __builtin_amdgcn_sdot4(0xff020304 + t, 0x05010101, 10, false)", 14},
          {"r = __builtin_amdgcn_udot4(0xff + t, 0xff, ~0U - 1, true)", 0xffffffff},
          {"r = __mul24(0x1ffffff + t, 3) + __usad(2, 9 + t, 1)", 5},
      });
}

TEST(Amdgpu, FunctionsOnFloats) {
  expect_results("gfx942",
                 std::vector<ExpectedValue>{
                     {"r = __float_as_uint(cospif(t + 2.5f) + sinpif(t - 1.5f))", 0x3f800000},
                     {"int e; r = frexpf(t + 48.f, &e) * 100 + e", 81},
                     {"float whole; r = modff(t + 3.25f, &whole) * 100 + whole", 28},
                     {"float s, c; sincosf(t, &s, &c); r = 2 * s + c", 1},
                     {"r = norm3df(t + 2.f, 3, 6) + ilogbf(t + 1024.f)", 17},
                     {"r = __half_as_ushort(__float2half_ru(t + 1.0001f))", 0x3c01},
                     {"r = __builtin_amdgcn_fmed3f(t + 9.f, 1, 4)", 4},
                 });
}

TEST(Amdgpu, APermuteSendsAndTheHighestSenderWins) {
  const Words x =
      run("gfx942", "x[t] = __builtin_amdgcn_ds_permute(t / 2 * 4, t + 100);", shape(1, 64), 64);
  for (std::uint32_t lane = 0; lane < 64; ++lane)
    EXPECT_EQ(x[lane], lane < 32 ? 2 * lane + 101 : 0) << lane;
}

TEST(Amdgpu, ABlocksReductionsTakeWholeWords) {
  const Words x = run("gfx942", R"(
    const int sum = __ockl_wgred_add_i32(t), common = __ockl_wgred_and_i32(t | 256);
    const int count = __syncthreads_count(t % 4 == 0);
    if (t == 0) x[0] = sum, x[1] = common, x[2] = count;)",
                      shape(1, 128), 3);
  EXPECT_THAT(x, testing::ElementsAre(127 * 64, 256, 32));
}

TEST(Amdgpu, PrintfReadsItsArguments) {
  const std::string body = R"(printf("%d %f %s\n", t, 1.5f, (char*)x + (t << 20));)";
  EXPECT_THAT(fault_of("gfx942", body, shape(1, 2)), testing::HasSubstr("thread [1, 0, 0]"));
}

}  // namespace
}  // namespace kw
