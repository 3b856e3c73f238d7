#include "tests/emulator/emulated.h"
#include "tests/emulator/expressions.h"

namespace kw {
namespace {

/// `one` and `nan` are floats whose values the compiler cannot see.
void expect_values(const std::string& target, std::vector<ExpectedValue> cases) {
  for (ExpectedValue& one : cases) {
    one.code = "const float one = t + 1, nan = t / (float)t; const auto v = " + one.code +
               "; memcpy(&r, &v, sizeof v < 4 ? sizeof v : 4)";
  }
  expect_results(target, cases);
}

TEST_P(EveryTarget, IntegerIntrinsics) {
  expect_values(GetParam(), {
                                {"__byte_perm(0x83221100, 0x77665544, 0xb371 + t)", 0x83837711},
                                {"__funnelshift_r(0x11223344, 0x55667788, 40 + t)", 0x88112233},
                                {"__funnelshift_lc(1, 2, 99 + t)", 1},
                                {"__clz(t) * 100 + __ffs(t + 8) * 10 + __popc(t + 7)", 3243},
                                {"__umulhi(0x80000000, 6 + t)", 3},
                                {"__umul64hi(1ull << 63, 6 + t)", 3},
                                {"min(~0U, t) + max(-1, 2)", 2},
                            });
}

TEST_P(EveryTarget, ConversionsRoundAndSaturate) {
  expect_values(GetParam(), {
                                {"__float2int_rz(one * 3e9f)", 0x7fffffff},
                                {"__float2int_rz(nan)", 0},
                                {"__float2uint_rz(-one)", 0},
                                {"__float2int_rn(one * 2.5f)", 2},
                                {"__float2int_rd(one * -0.5f)", 0xffffffff},
                                {"__float2ll_rz(nan) >> 32", is_hip() ? 0 : 0x80000000},
                                {"__double2ull_rz(one * 1e30) >> 32", 0xffffffff},
                                {"__double2float_rz(one * 0.1)", 0x3dcccccc},
                                {"__double2float_ru(one * 1e-300)", 1},
                                {"__ll2float_rz(-0x1ffffffll - t)", 0xcbffffff},
                            });
}

TEST_P(EveryTarget, FloatArithmetic) {
  expect_values(
      GetParam(),
      {
          {"(one + 0x1p-23f) * (one + 0x1p-23f) - 0x1.000004p0f", 0},
          {"__fmaf_rn(one + 0x1p-23f, one + 0x1p-23f, -0x1.000004p0f)", 0x28800000},
          {is_hip() ? "__ocml_add_rtn_f32(one, -1e-30f)" : "__fadd_rd(one, -1e-30f)", 0x3f7fffff},
          {"__fmul_rn(one, 0x1p-149f)", 1},
          {"__frcp_rn(one * 3)", 0x3eaaaaab},
          {"__saturatef(one * -2)", 0},
          {"__fdividef(0x1p127f, one * 0x1p127f)", is_hip() ? 0x3f800000U : 0},
          {"fmaxf(nan, one)", 0x3f800000},
          {"rsqrtf(one * 4)", 0x3f000000},
          {"roundf(one * 2.5f) + rintf(one * 2.5f)", 0x40a00000},
          {"(int)(1e5f * expf(one))", 271828},
          {"(int)(1e5f * (__logf(one * 2) + __expf(one * -200)))", 69314},
          {"(int)(1e6 * (sin((double)one) + cos((double)one)))", 1381773},
          {"(int)(1e4f * (erff(one) + tanhf(one) + log1pf(one)))", 22974},
          {"powf(one * 2, 10) + exp2f((int)one)", 0x44804000},
      });
}

TEST(Emulator, HipHasHalfFloatsAndUndefinedBehaviour) {
  expect_values("gfx942", {{"(_Float16)(one * 0x1.0020000000001p0)", 0x3c01},
                           {"(float)(_Float16)(one * 65520)", 0x7f800000}});
  EXPECT_THAT(fault_of("gfx942", "__builtin_unreachable();", shape(1, 1)),
              testing::HasSubstr("undefined behaviour"));
}

TEST(Emulator, HipNontemporalAccessesAreChecked) {
  const std::string body = R"(
    using Vector = unsigned __attribute__((ext_vector_type(4)));
    __builtin_nontemporal_store(__builtin_nontemporal_load((Vector*)x) + 1, (Vector*)(x + 4 + t));)";
  EXPECT_THAT(run("gfx942", body, shape(1, 1), 8), testing::ElementsAre(0, 0, 0, 0, 1, 1, 1, 1));
  EXPECT_THAT(fault_of("gfx942", body, shape(1, 2)), testing::HasSubstr("misaligned"));
}

}  // namespace
}  // namespace kw
