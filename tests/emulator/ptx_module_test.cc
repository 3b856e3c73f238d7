#include <fmt/core.h>

#include "tests/emulator/verdicts.h"

namespace kw {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

/// `before` is line 2, and `body` starts on line 4. In it `x` is the first buffer, `t` the thread
/// and `own` the address of x[t], and `r0` to `r7`, `w0` to `w3`, `p` and `q` are registers.
std::string ptx_module(const std::string& body, const std::string& before = "") {
  return ".version 8.0 .target sm_90 .address_size 64\n" + before +
         "\n.visible .entry k(.param .u64 first) { .reg .b64 x, own, w<4>; .reg .b32 t, r<8>; "
         ".reg .pred p, q; ld.param.u64 x, [first]; mov.u32 t, %tid.x; mad.wide.u32 own, t, 4, "
         "x;\n" +
         body + "\n}\n";
}

Words run_ptx(const std::string& body, std::uint32_t threads, const std::string& before = "") {
  return Emulated("sm_90", ptx_module(body, before)).run(shape(1, threads), Words(threads));
}

/// What the checkers say, or the error in loading it.
std::string complaints(const std::string& body, const std::string& before = "",
                       std::uint32_t threads = 64) {
  try {
    const CheckReport report =
        Emulated("sm_90", ptx_module(body, before)).check({shape(1, threads)});
    return verdict_of(report) + ": " + messages_of(report);
  } catch (const InputError& error) {
    return std::string("bad input: ") + error.what();
  } catch (const UnavailableError& error) {
    return std::string("lacking: ") + error.what();
  }
}

TEST(PtxModule, BranchesAndScopesItsLabels) {
  EXPECT_THAT(run_ptx(R"(
    mov.u32 r0, 0; mov.u32 r1, t;
    { again: add.u32 r0, r0, 10; setp.ne.u32 p, r1, 0; sub.u32 r1, r1, 1; @p bra again; }
    { .reg .b32 r1; bra again; mov.u32 r0, 0; again: }
    table: .branchtargets one, two, done;
    brx.idx t, table;
    two: add.u32 r0, r0, (1 << 3) - 3 * 2; bra.uni done;
    one: add.u32 r0, r0, 1;
    done: st.u32 [own], r0;)",
                      3),
              ElementsAre(11, 22, 30));
}

TEST(PtxModule, ABlockMayOnlySetARegister) {
  EXPECT_THAT(run_ptx(R"(
    setp.eq.u32 p, t, 0; @p bra other; mov.u32 r0, 5; bra done;
    other: mov.u32 r0, 6;
    done: st.u32 [own], r0;)",
                      2),
              ElementsAre(6, 5));
}

TEST(PtxModule, CallsDirectlyAndThroughPointers) {
  const std::string functions = R"(
    .func (.param .b32 y) twice(.param .b32 a);
    .func (.reg .b32 y, .reg .pred odd) half(.reg .b32 a) {
      shr.u32 y, a, 1; .reg .b32 low; and.b32 low, a, 1; setp.ne.u32 odd, low, 0; }
    .func (.param .b32 y) quit(.param .b32 a) { exit; }
    .func (.param .b32 y) twice(.param .b32 a) {
      .reg .b32 v; ld.param.b32 v, [a]; add.u32 v, v, v; st.param.b32 [y + 0], v; ret; }
    .global .u64 table[] = {twice, quit};)";
  EXPECT_THAT(run_ptx(R"(
    call.uni (r0, p), half, (t); st.u32 [own], 7;
    selp.b64 w0, 8, 0, p; mov.u64 w1, table; add.u64 w0, w0, w1; ld.global.u64 w0, [w0];
    { .param .b32 a; .param .b32 y; st.param.b32 [a], t;
      proto: .callprototype (.param .b32 _) _ (.param .b32 _);
      call (y), w0, (a), proto; ld.param.b32 r1, [y]; }
    add.u32 r0, r0, r1; st.u32 [own], r0;)",
                      5, functions),
              ElementsAre(0, 7, 5, 7, 10));
}

TEST(PtxModule, InitialisesVariablesAndReachesEverySpace) {
  const std::string variables = R"(
    .const .f32 grid[2][3] = {{1.5}, {0f40000000, -2.0}};
    .global .u32 words[4] = {5, 6, 7};
    .global .u64 second = generic(words) + 4;
    .global .align 8 .u8 packed[9] = {0xFF(words), 0xFF00(words), 0xFF0000(words), 0xFF000000(words),
      0xFF00000000(words), 0xFF0000000000(words), 0xFF000000000000(words),
      0xFF00000000000000(words), 9};
    .shared .b32 s;)";
  const std::string body = R"(
    .local .align 4 .b8 stack[8];
    mov.u32 r0, grid; ld.const.b32 r1, [r0 + 16]; st.u32 [x], r1;
    ld.global.u64 w0, [second]; ld.u32 r1, [w0]; st.u32 [x + 4], r1;
    ld.global.u64 w0, [packed]; ld.u32 r1, [w0 + 8]; ld.global.u32 r2, words[3]; st.v2.u32 [x + 8], {r1, r2};
    mov.u32 r0, stack; st.local.u32 [r0 + 4], 11; cvta.local.u64 w1, stack; ld.u32 r1, [w1 + 4];
    cvta.shared.u64 w2, s; st.u32 [w2], r1; ld.shared.u32 r1, [s]; st.u32 [x + 16], r1;
    isspacep.local p, w1; isspacep.shared q, w2; and.pred p, p, q; isspacep.global q, w2;
    selp.u32 r0, 1, 0, p; selp.u32 r1, 2, r0, q; st.u32 [x + 20], r1;)";
  EXPECT_THAT(Emulated("sm_90", ptx_module(body, variables)).run({}, Words(6)),
              ElementsAre(0xc0000000, 6, 7, 0, 11, 1));
}

TEST(PtxModule, ARegisterThatIsNotWrittenHoldsGarbage) {
  EXPECT_THAT(run_ptx("setp.eq.u32 p, t, 0; @p mov.u32 r0, 1; st.u32 [own], r0;", 2),
              ElementsAre(1, 0x7a7a7a7a));
}

TEST(PtxModule, Prints) {
  std::string printed;
  const std::string before = R"(
    .extern .func (.param .b32 n) vprintf(.param .b64 format, .param .b64 arguments);
    .global .b8 format[] = {37, 48, 51, 100, 37, 37, 37, 46, 49, 102, 37, 46, 50, 115, 37, 108, 120, 0};)";
  Emulated emulated("sm_90",
                    ptx_module(R"(
    .local .align 8 .b8 list[32];
    cvta.global.u64 w0, format; cvta.local.u64 w1, list;
    st.u32 [w1], -7; st.f64 [w1 + 8], 2.5; st.u64 [w1 + 16], w0; st.u64 [w1 + 24], 0xabc00000000;
    call (r0), vprintf, (w0, w1); st.u32 [x], r0;)",
                               before),
                    {.print = [&](std::string_view text) { printed += text; }});
  // The format is "%03d%%%.1f%.2s%lx".
  EXPECT_THAT(emulated.run({}, Words(1)), ElementsAre(4));
  EXPECT_EQ(printed, "-07%2.5%0abc00000000");
  EXPECT_THAT(complaints("cvta.global.u64 w0, format; call (r0), vprintf, (w0, 0);", before),
              HasSubstr("out_of_bounds"));
}

TEST(PtxModule, MatchesReducesAndElects) {
  EXPECT_THAT(run_ptx(R"(
    and.b32 r0, t, 1; match.any.sync.b32 r1, r0, 15; match.all.sync.b32 r2|p, r0, 15;
    sub.s32 r0, t, 2; redux.sync.min.s32 r3, r0, 15; redux.sync.max.u32 r4, r0, 15;
    mad.lo.u32 r1, r3, r4, r1; add.u32 r1, r1, r2; elect.sync _|p, 15; @p add.u32 r1, r1, 100;
    st.u32 [own], r1;)",
                      4),
              ElementsAre(107, 12, 7, 12));
}

TEST(PtxModule, BarriersCountVotes) {
  const Words x = run_ptx(R"(
    setp.lt.u32 p, t, 40; bar.red.popc.u32 r0, 0, p; setp.lt.u32 q, t, 64;
    @q barrier.red.popc.aligned.u32 r1, 1, 64, !p; @!q mov.u32 r1, 0;
    mad.lo.u32 r0, r0, 100, r1; bar.red.and.pred q, 0, p; @q mov.u32 r0, 0; st.u32 [own], r0;)",
                          96);
  EXPECT_THAT((Words{x[0], x[63], x[64]}), ElementsAre(4024, 4024, 4000));
}

TEST(PtxModule, MovesMatrices) {
  // Element (row, column) of matrix m is 64m + 8 row + column, and rows lie in reverse order.
  const std::string fill = R"(
    .shared .align 16 .b16 s[128]; mov.u32 r7, s; sub.u32 r6, 15, t; mad.lo.u32 r7, r6, 16, r7;
    mad.lo.u32 r0, t, 0x20002, 0x10000; add.u32 r1, r0, 0x400040;
    stmatrix.sync.aligned.m8n8.x2.shared.b16 [r7], {r0, r1}; bar.warp.sync -1;)";
  const auto lanes = [&](const std::string& rest) {
    const Words x = run_ptx(fill + rest + "st.u32 [own], r3;", 32);
    return Words{x[0], x[6]};
  };
  EXPECT_THAT(lanes("ld.shared.u32 r3, [s + 4];"), ElementsAre(0x7b007a, 0x7b007a));
  EXPECT_THAT(lanes("ldmatrix.sync.aligned.m8n8.x2.shared.b16 {r2, r3}, [r7];"),
              ElementsAre(0x410040, 0x4d004c));
  EXPECT_THAT(lanes("ldmatrix.sync.aligned.m8n8.x2.trans.shared.b16 {r2, r3}, [r7];"),
              ElementsAre(0x480040, 0x690061));
  EXPECT_THAT(lanes("movmatrix.sync.aligned.m8n8.trans.b16 r3, r1;"),
              ElementsAre(0x480040, 0x690061));
  EXPECT_THAT(complaints(fill + "ldmatrix.sync.aligned.m8n8.x1.shared.b16 {r2}, [r7 + 8];", "", 32),
              HasSubstr("misaligned"));
}

TEST(PtxModule, FindingsGiveSourceLinesOrElsePtxLines) {
  const std::string race = ".shared .b32 s; st.shared.u32 [s], t;\n";
  EXPECT_THAT(complaints(race), AllOf(HasSubstr("race"), HasSubstr("module.ptx:4 ")));
  EXPECT_THAT(complaints(".loc 1 30 1\n.loc 1 20 1, function_name f, inlined_at 1 30 1\n"
                         ".loc 2 7 1, function_name g + 4, inlined_at 1 20 1\n" +
                             race,
                         R"(.file 1 "/work/k.py" .file 2 "lib.py", 0, 0)"),
              HasSubstr("lib.py:7, called from k.py:20, called from line 30 "));
}

TEST(PtxModule, KeepsTheVariablesOfADepotApart) {
  const auto write_at = [](int index) {
    return complaints(fmt::format(R"(
      .local .align 4 .b8 __local_depot0[32]; .reg .b64 %SP, %SPL;
      mov.u64 %SPL, __local_depot0; cvta.local.u64 %SP, %SPL;
      add.u64 w0, %SP, 0; add.u64 w1, %SPL, 16; st.u32 [%SP + 20], 1;
      mad.wide.u32 w0, t, {}, w0; st.u32 [w0], 2; ld.local.u32 r0, [w1 + 4]; st.u32 [own], r0;)",
                                  4 * index),
                      "", 2);
  };
  EXPECT_EQ(write_at(3), "clean: ");
  EXPECT_THAT(write_at(4), HasSubstr("offset 16 of a local array (16 bytes)"));
}

TEST(PtxModule, OnlyAnAlignedBarrierMustBeTheSameInstruction) {
  const auto in_branches = [](const std::string& first, const std::string& second) {
    return complaints(fmt::format("setp.lt.u32 p, t, 32; @p {}; @!p {};", first, second));
  };
  EXPECT_THAT(in_branches("bar.sync 0", "bar.sync 0"), HasSubstr("divergent_barrier"));
  EXPECT_THAT(in_branches("barrier.sync 0", "barrier.sync 1"), HasSubstr("divergent_barrier"));
  EXPECT_EQ(in_branches("barrier.sync 0", "barrier.sync 0"), "clean: ");
}

TEST(PtxModule, TheLayoutOfBlocksDoesNotDecideWhoPassedABarrier) {
  EXPECT_EQ(
      complaints("setp.lt.u32 p, t, 32; @p bra early; bar.sync 0; ret; early: st.u32 [own], t;"),
      "clean: ");
  EXPECT_THAT(complaints("setp.lt.u32 p, t, 32; @p bra wait; last: st.u32 [own], t; ret; wait: "
                         "bar.sync 0; bra last;"),
              HasSubstr("divergent_barrier"));
}

TEST(PtxModule, NamesWhatALaunchedKernelLacks) {
  const std::string other =
      ".global .texref image; .entry other() { tex.1d.v4.f32.s32 {a}, [image, {b}]; }";
  EXPECT_EQ(complaints("", other), "clean: ");
  EXPECT_THAT(complaints("mma.sync.aligned  r0,\nr1;"),
              AllOf(HasSubstr("lacking"), HasSubstr("'mma.sync.aligned r0, r1', at module.ptx:4")));
  EXPECT_THAT(complaints("add.later.u32 r0, t, t;"), HasSubstr("lacking"));
  EXPECT_THAT(complaints("call f;", ".extern .func f();"),
              HasSubstr("lacking: the emulator does not support the function 'f'"));
}

TEST(PtxModule, RejectsWhatIsNotPtx) {
  EXPECT_THAT(complaints("mov.u32 r8, 0;"),
              HasSubstr("bad input: line 4 of the PTX: 'r8' is not declared"));
  EXPECT_THAT(complaints("bra nowhere;"), HasSubstr("no label 'nowhere'"));
  EXPECT_THAT(complaints("\nmov.u32 r0 1;"),
              HasSubstr("line 5 of the PTX: expected ';' before '1;'"));
  EXPECT_THAT(complaints("{"), HasSubstr("expected '}', but the text ends"));
  EXPECT_THAT(complaints("ld.u32 r0, [a];", ".global .u32 a[1] = {1, 2};"),
              HasSubstr("does not fit"));
}

}  // namespace
}  // namespace kw
