#include "tests/emulator/verdicts.h"

namespace kw {
namespace {

/// The garbage of a first run is a large number, so it passes for the identity of a minimum.
std::vector<VerdictCase> unset_local_cases(const char* target) {
  const auto one = [&](const char* name, const char* verdict, const char* body) {
    return VerdictCase{name, verdict, shape(1, 4), body, target};
  };
  return {
      one("Array", "uninitialized_read",
          "int a[4]; for (int i = 0; i < in[3]; ++i) a[in[i]] = 9; x[t] = min(a[in[t]], 7);"),
      one("WholeArray", "clean",
          "int a[4]; for (int i = 0; i < in[4]; ++i) a[in[i]] = 9; x[t] = min(a[in[t]], 7);"),
      one("ArrayWithValuesLikeGarbage", "clean",
          "int a[4]; for (int i = 0; i < in[4]; ++i) a[in[i]] = 0x7a7a7a7a; x[t] = a[in[t]];"),
      one("DroppedElement", "clean",
          "int a[4]; for (int i = 0; i < in[3]; ++i) a[in[i]] = 9; x[t] = a[in[t]] * (in[t] != "
          "3);"),
      one("ByteOfAWord", "uninitialized_read",
          "alignas(4) unsigned char a[8]; for (int i = 0; i < in[3]; ++i) a[in[i]] = 1;"
          "x[t] = reinterpret_cast<unsigned*>(a)[in[0]] != 0x00010101;"),
      one("CopiedStructure", "uninitialized_read",
          "uint2 a[2]; for (int i = 0; i < in[2]; ++i) a[i].x = 1; a[in[0]].y = 9;"
          "const uint2 copy = a[in[t] % 2]; x[t] = min(copy.y, 7u);"),
      one("ThroughAPointer", "uninitialized_read",
          "int a[2], c[2]; a[in[0]] = 1; int* p[2] = {a, c}; x[t] = min(p[in[t] % 2][0], 7);"),
  };
}

INSTANTIATE_TEST_SUITE_P(UnsetLocals, Verdict, testing::ValuesIn(unset_local_cases("sm_90")),
                         case_name);
INSTANTIATE_TEST_SUITE_P(UnsetHipLocals, Verdict, testing::ValuesIn(unset_local_cases("gfx942")),
                         case_name);

/// `r` and `q` are set only in the threads below 3.
std::string finding_for_registers(const std::string& use) {
  const CheckReport report = Emulated("sm_90", R"(.version 8.0 .target sm_90 .address_size 64
    .entry k(.param .u64 px, .param .u64 py, .param .u64 pin) {
    .reg .b64 x; .reg .b32 t, r, v; .reg .pred p, q; ld.param.u64 x, [px]; mov.u32 t, %tid.x;
    mad.wide.u32 x, t, 4, x; setp.lt.u32 p, t, 3; @p mov.b32 r, 9; @p setp.eq.u32 q, t, 1;
    )" + use + "\nst.global.b32 [x], v; }")
                                 .check({shape(1, 4)});
  return verdict_of(report) + ": " + messages_of(report);
}

TEST(UnsetLocals, ARegisterFailsWhereItIsUsedAndMatters) {
  using testing::StartsWith;
  EXPECT_THAT(finding_for_registers("min.s32 v, r, 7;"),
              testing::AllOf(StartsWith("uninitialized_read"), testing::HasSubstr(":5 (kernel"),
                             testing::HasSubstr("thread [3, 0, 0]")));
  EXPECT_THAT(finding_for_registers("selp.b32 v, 1, 0, q;"), StartsWith("uninitialized_read"));
  EXPECT_THAT(finding_for_registers("min.s32 v, r, t; selp.b32 v, v, 0, p;"), StartsWith("clean"));
}

TEST(UnsetLocals, AHipVariableFailsWhereItMatters) {
  const auto verdict = [](const char* body) {
    return verdict_of(Emulated("gfx942", checked_kernel(body)).check({shape(1, 4)}));
  };
  EXPECT_EQ(verdict("float m; for (int i = 0; i < 4; ++i) m = fminf(m, in[i + 1]); x[t] = m;"),
            "uninitialized_read");
  EXPECT_EQ(
      verdict("float m; for (int i = 0; i < 4; ++i) m = i ? fminf(m, in[i + 1]) : 5; x[t] = m;"),
      "clean");
}

}  // namespace
}  // namespace kw
