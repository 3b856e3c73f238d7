#include <array>

#include "tests/emulator/verdicts.h"

namespace kw {
namespace {

using testing::HasSubstr;

const std::string kHalfFilled = "__shared__ float s[64]; if (t < 32) s[t] = t; __syncthreads();";

const VerdictCase kCases[] = {
    {"UnusedRead", "out_of_bounds", shape(1, 2), "(void)*(volatile unsigned*)&in[4095 + t];"},
    {"Vector", "misaligned", shape(1, 1), "*(uint2*)(x + 1) = {};"},
    {"InputKeepsItsValue", "input_changed", shape(1, 1), "((unsigned*)in)[3] = 3;"},

    {"SharedGarbage", "uninitialized_read", shape(1, 64), kHalfFilled + "x[t] = s[t];"},
    {"GarbageInAMaximum", "uninitialized_read", shape(1, 32),
     kHalfFilled + "x[t] = fmaxf(s[t], s[t + 32]);"},
    {"GarbageInAMinimum", "uninitialized_read", shape(1, 32),
     kHalfFilled + "x[t] = fminf(s[t], s[t + 32]);"},
    {"GarbageDiscarded", "warning: uninitialized_read", shape(1, 64),
     kHalfFilled + "float v = s[t]; x[t] = t < 32 ? v : 0;"},
    {"SharedOfAnEarlierBlock", "uninitialized_read", shape(2, 1),
     "__shared__ int s; if (b == 0) s = 1; x[b] = s;"},
    {"ScratchGarbage", "uninitialized_read", shape(1, 1), "*(char*)y = 1; *x = *y;"},
    {"AtomicOnGarbage", "uninitialized_read", shape(1, 1), "*x = atomicAdd(y, 1);"},
    {"GarbageIndex", "out_of_bounds, uninitialized_read", shape(1, 1), "x[*y] = 1;"},

    {"EarlyReturn", "clean", shape(1, 64), "if (t >= 40) return; __syncthreads(); x[t] = 1;"},
    {"PaddingThenReturn", "clean", shape(1, 64),
     "if (t >= 40) { x[t] = 0; return; } __syncthreads(); x[t] = 1;"},
    {"ReturnInALoop", "clean", shape(1, 64),
     "for (int i = t;; i += 64) { if (i >= 100) return; __syncthreads(); x[i] = 1; }"},
    {"ShorterLoop", "clean", shape(1, 64),
     "for (int i = t; i < 100; i += 64) { __syncthreads(); x[i] = 1; }"},
    {"GoesOn", "divergent_barrier", shape(1, 64), "if (t < 40) __syncthreads(); x[t] = 1;"},
    {"OtherWork", "divergent_barrier", shape(1, 64), "if (t < 32) __syncthreads(); else x[t] = 1;"},
    {"OnlyTheActiveHalf", "divergent_barrier", shape(1, 64),
     "for (int d = 32; d > 0; d /= 2) if (t < d) __syncthreads();"},
    {"ShorterLoopThenWork", "divergent_barrier", shape(1, 64),
     "for (int i = t; i < 100; i += 64) __syncthreads(); x[t] = 1;", "gfx942"},

    {"AbsentLaneUsed", "invalid_shuffle", shape(1, 20),
     "for (int d = 16; d; d /= 2) x[t] += __shfl_down_sync(~0u, x[t] + 1, d);"},
    {"AbsentLaneUnused", "clean", shape(1, 32), R"(unsigned v = t; if (t >= 16) return;
     for (int d = 8; d; d /= 2) v += __shfl_down_sync(0xffff, v, d);
     if (t == 0) *x = v;)"},
    {"InactiveLaneOfAWave", "invalid_shuffle", shape(1, 64), "if (t < 32) x[t] = __shfl(t, 40);",
     "gfx942"},
    {"LaneNeverComes", "invalid_shuffle", shape(1, 32),
     "if (t < 16) __shfl_sync(~0u, t, 0); __syncthreads();"},
    {"WarpAndBlockBarriers", "deadlock", shape(1, 32),
     "if (t < 16) __syncwarp(); __syncthreads();"},
    {"FlagNeverSet", "timeout", shape(2, 32), "while (*(volatile unsigned*)x == 0) {}"},
};

INSTANTIATE_TEST_SUITE_P(Checkers, Verdict, testing::ValuesIn(kCases), case_name);

TEST(Findings, NameTheUsersLinesThreadsAndBuffer) {
  const std::string source = "__device__ void add(unsigned* to) {\n  atomicAdd(to, 1);\n}\n" +
                             checked_kernel(
                                 "if (b == 0 && t == 3) x[7] = 0;\n"
                                 "if (b == 2 && t == 1) add(x + 7);");
  EXPECT_THAT(
      messages_of(Emulated("sm_90", source).check({shape(3, 8)})),
      HasSubstr("element 7 of 'x' is\n"
                "written at kernel.cu:5 (kernel 'k', block [0, 0, 0], thread [3, 0, 0]) and\n"
                "updated atomically at kernel.cu:2, called from line 6 "
                "(kernel 'k', block [2, 0, 0], thread [1, 0, 0]);\n"));
}

/// Checks run after run of `k(unsigned* x)` on one output, with the grid that the test names.
class Rounds {
 public:
  Rounds(const std::string& body, std::size_t words, const EmulatorOptions& options = {})
      : emulated_("sm_90", "extern \"C\" __global__ void k(unsigned* x, unsigned n) {" + body + "}",
                  options),
        x_(emulated_.device(), words * 4),
        checker_(emulated_.device().checker({{"x", x_.get(), words * 4, 4, BufferRole::output}})) {}

  CheckReport check(const LaunchShape& shape, unsigned n) {
    void* address = x_.get();
    std::array<void*, 2> arguments = {static_cast<void*>(&address), &n};
    return checker_->check(
        [&](std::uint8_t) {
          emulated_.device().launch(emulated_.module().kernel("k"), shape, arguments.data(),
                                    nullptr);
        },
        0xff, {});
  }

 private:
  Emulated emulated_;
  DeviceMemory x_;
  std::unique_ptr<RunChecker> checker_;
};

TEST(Rounds, AreCheckedAgainWhenTheValuesChangeWhatThreadsDo) {
  Rounds rounds(
      "x[threadIdx.x] = 1; if (n != 2) __syncthreads(); if (x[63 - threadIdx.x] > 1) __trap();",
      64);
  EXPECT_EQ(verdict_of(rounds.check(shape(1, 64), 0)), "clean");
  EXPECT_EQ(verdict_of(rounds.check(shape(1, 64), 1)), "clean");
  EXPECT_EQ(verdict_of(rounds.check(shape(1, 64), 2)), "race");
}

TEST(Rounds, CountTheElementsThatWereNotWritten) {
  Rounds rounds("if (threadIdx.x < n) x[threadIdx.x] = 1;", 64);
  EXPECT_EQ(verdict_of(rounds.check(shape(1, 64), 64)), "clean");
  EXPECT_EQ(messages_of(rounds.check(shape(1, 64), 61)),
            "x[61] was never written (3 of the 64 elements of 'x')\n");
}

TEST(Rounds, FindNearAndFarRacesWithASmallShadow) {
  const auto verdict = [](unsigned writer, const std::string& victim) {
    Rounds rounds("unsigned i = blockIdx.x * 1024 + threadIdx.x; x[i] = i; if (i == n) x[" +
                      victim + "] = 0;",
                  1 << 19, {.shadow_bytes = 1 << 19});
    EXPECT_EQ(verdict_of(rounds.check(shape(512, 1024), ~0U)), "clean");
    return verdict_of(rounds.check(shape(512, 1024), writer));
  };
  EXPECT_EQ(verdict(500'000, "i - 1024"), "race");
  EXPECT_EQ(verdict(500'000, "1"), "race");
}

TEST(Rounds, SayWhenTheyGoBackToMoreThanFocusedRunsCanHold) {
  const auto verdict = [](std::uint64_t shadow_bytes) {
    Rounds rounds("x[threadIdx.x * 1024 + blockIdx.x] = 1;", 1 << 20,
                  {.shadow_bytes = shadow_bytes});
    return verdict_of(rounds.check(shape(1024, 1024), 0));
  };
  EXPECT_EQ(verdict(6 << 20), "clean");
  EXPECT_EQ(verdict(1 << 14), "warning: partly_checked");
}

}  // namespace
}  // namespace kw
