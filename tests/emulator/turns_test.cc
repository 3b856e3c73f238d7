#include "emulator/check/checker.h"
#include "emulator/execute/grid.h"
#include "tests/emulator/verdicts.h"

// What the executor's quick ways must not lose: values that live across stops, checks of accesses
// that are cached, and findings of runs on several host threads.
namespace kw {
namespace {

using testing::HasSubstr;

TEST_P(EveryTarget, LocalsAndLoopsOutliveBarriersAndLongTurns) {
  const Words x = run(GetParam(), R"(
    unsigned own[7], spent = 0;
    for (int i = 0; i < 7; ++i) own[(i + t) % 7] = t * i;
    for (unsigned trip = 0; trip < 3; ++trip) {
      // Some lanes use up their fuel, in the middle of their warp's turn.
      if (t % 5 == trip) for (volatile int i = 0; i < 5000; i = i + 1) ++spent;
      spent += __syncthreads_count(t <= trip);
    }
    x[t] = own[(x[t] + t + 3) % 7] + spent;)",
                      shape(1, 70), 70);
  for (std::uint32_t t = 0; t < 70; ++t) EXPECT_EQ(x[t], 3 * t + (t % 5 < 3 ? 5000 : 0) + 6) << t;
}

TEST_P(EveryTarget, AnAccessIsStillCheckedAfterManyThatWereRight) {
  const auto fault = [](const std::string& offset) {
    return fault_of(GetParam(), "*(unsigned*)((char*)x + (t == 63 ? " + offset + " : 4 * t)) = t;",
                    shape(1, 64));
  };
  EXPECT_EQ(fault("252"), "no fault");
  EXPECT_THAT(fault("256"), HasSubstr("out of bounds"));
  EXPECT_THAT(fault("-4"), HasSubstr("out of bounds"));
  EXPECT_THAT(fault("250"), HasSubstr("misaligned"));
}

TEST(WidenedLoads, MayPassTheEndOfASharedArrayOnlyWithAValueThatIsNotUsed) {
  const auto sum_with = [](const std::string& last, const std::string& add = "add.u32") {
    return Emulated("sm_90", R"(.version 8.0
      .target sm_90
      .address_size 64
      .visible .entry k(.param .u64 x) {
        .shared .align 16 .u32 s[3];
        .reg .b32 %r<4>; .reg .u64 %x;
        st.shared.v2.u32 [s], {1, 2}; st.shared.u32 [s + 8], 4;
        ld.shared.v4.u32 {%r0, %r1, %r2, %r3}, [s];
        )" + add + " %r0, %r0, %r1; " +
                                 add + " %r0, %r0, " + last + R"(;
        ld.param.u64 %x, [x]; st.global.u32 [%x], %r0;
        ret;
      })")
        .run(shape(1, 1), {0});
  };
  EXPECT_EQ(sum_with("%r2"), Words{7});
  EXPECT_EQ(sum_with("%r2", "add.f32"), Words{7}) << "subnormals add as their bits do";
  EXPECT_THAT([&] { sum_with("%r3"); },
              testing::ThrowsMessage<ExecutionError>(HasSubstr("out of bounds")));
}

TEST(OptimisedCode, IsRunForItsAccumulatorsThoughNoAccessIsWider) {
  const auto report_with = [](const std::string& pending) {
    Emulated emulated("sm_90", checked_kernel("constexpr int PENDING = " + pending + R"(;
      __shared__ alignas(1024) float tile[512];
      for (int i = t; i < 512; i += 128) tile[i] = 1;
      asm volatile("fence.proxy.async;" ::: "memory");
      __syncthreads();
      const unsigned long long matrix = __cvta_generic_to_shared(tile) / 16 | 8 << 16 | 16ull << 32;
      float d0 = 0, d1 = 0, d2 = 0, d3 = 0;
      asm volatile("wgmma.fence.sync.aligned;"
        "wgmma.mma_async.sync.aligned.m64n8k8.f32.tf32.tf32 {%0, %1, %2, %3}, %4, %4, 1, 1, 1;"
        "wgmma.commit_group.sync.aligned;" : "+f"(d0), "+f"(d1), "+f"(d2), "+f"(d3) : "l"(matrix));
      asm volatile("wgmma.wait_group.sync.aligned %1;" : "+f"(d0) : "n"(PENDING) : "memory");
      x[t] = d0;
      asm volatile("wgmma.wait_group.sync.aligned 0;" ::: "memory");)"));
    return emulated.check({shape(1, 128)});
  };
  EXPECT_EQ(verdict_of(report_with("0")), "clean");
  EXPECT_THAT(messages_of(report_with("1")), HasSubstr("while wgmma owns"));
}

TEST(HostThreads, ReportTheLowestBlockThatFaults) {
  Emulated emulated("sm_90", kernel("if (blockIdx.x >= 127) x[64 + t] = 1;"));
  for (int repeat = 0; repeat < 5; ++repeat) {
    EXPECT_THAT([&] { emulated.run(shape(2048, 256), Words(64)); },
                testing::ThrowsMessage<ExecutionError>(HasSubstr("block [127, 0, 0]")));
  }
}

TEST(HostThreads, NameTheSamePairOfARaceEachTime) {
  Emulated emulated("sm_90", checked_kernel("if (t == 0 && b % 500 == 499) *x = b;"));
  const std::string first = messages_of(emulated.check({shape(2048, 128)}));
  EXPECT_THAT(first, testing::AllOf(HasSubstr("block [499,"), HasSubstr("block [999,")));
  for (int repeat = 0; repeat < 5; ++repeat)
    EXPECT_EQ(messages_of(emulated.check({shape(2048, 128)})), first);
}

TEST(HostThreads, EachFindTheRacesOfTheirOwnBlocks) {
  Emulated emulated("sm_90", checked_kernel(R"(__shared__ unsigned s[128]; s[t] = t;
    if (b != gridDim.y * 100 + 50 || blockIdx.y != 0) __syncthreads();
    if (blockIdx.y == 0 && t == 0) x[b] = s[127];)"));
  // Which host thread has that block varies with the grid.
  for (std::uint32_t rows = 1; rows <= 6; ++rows) {
    EXPECT_EQ(verdict_of(emulated.check({{.grid = {700, rows}, .block = {128}}})), "race") << rows;
  }
  EXPECT_EQ(verdict_of(emulated.check({{.grid = {700, 7}, .block = {128}}})), "clean");
}

TEST(Clock, StopsBeforeItWrapsAndSaysSo) {
  Emulated emulated("sm_90", kernel(R"(__shared__ unsigned s[64];
    for (int i = 0; i < 50; ++i) { s[(t + i) % 64] = i; __syncthreads(); })"));
  const auto evidence_from = [&](emulator::Time start) {
    emulator::Evidence evidence;
    emulator::Checker checker(evidence, 1 << 20, nullptr, start);
    void* x = nullptr;
    void* argument = static_cast<void*>(&x);
    emulator::run_grid(
        {.kernel = *static_cast<const emulator::KernelRecord*>(emulated.module().kernel("k")),
         .target = emulated.device().info().target,
         .shape = shape(1, 64),
         .arguments = &argument,
         .iteration_limit = 1 << 20,
         .mode = {.checker = &checker, .one_host_thread = true}});
    return evidence;
  };
  EXPECT_FALSE(evidence_from(0).incomplete);
  const emulator::Evidence evidence = evidence_from(emulator::kLastTime - 20);
  EXPECT_TRUE(evidence.incomplete);
  EXPECT_TRUE(evidence.log.empty());
}

}  // namespace
}  // namespace kw
