#include "tests/runtime/foreign/foreign_test.h"

// What `verify` makes of the emulator's checkers, on foreign source.
namespace kw::test {
namespace {

using testing::AllOf;
using testing::Not;

class Checkers : public ForeignTest {
 protected:
  /// `body` is to leave in `*y` the sum of 128 integers, with 4 blocks of 32. `s` starts as zeros.
  Outcome verify_sum(const std::string& body, const std::string& flags = "") const {
    write("k.cu",
          "__global__ void k(const int* x, int* y, int* s) {\n"
          "const int t = threadIdx.x, b = blockIdx.x, v = x[b * 32 + t];\n" +
              body + "}\n");
    write("k.kw", R"(kernel total(x: i32[128]) {
      y = cast(sum(x), i32)
      return y
    }
    implement total from "k.cu" {
      buffer s: i32[2]
      fill s = 0
      fill y = 0
      launch k(x, y, s) grid=[4] block=[32]
    })");
    return verify(flags);
  }
};

TEST_F(Checkers, OtherOrdersShowWhatOneHides) {
  const auto fails_reversed = Ends(1, "in reversed order");
  EXPECT_THAT(verify_sum("const int old = *y; atomicCAS(y, old, old + v);"), fails_reversed);
  EXPECT_THAT(verify_sum("if (b + t == 0) atomicExch(y, 0); __syncthreads(); atomicAdd(y, v);"),
              fails_reversed);
  EXPECT_THAT(verify_sum("int w = __reduce_add_sync(~0u, v);"
                         "if (t == 0) atomicExch(y, *(volatile int*)y + w);"),
              Ends(1, "FAIL"));
}

TEST_F(Checkers, ATicketMustFollowTheWorkAndTheOrderRepeats) {
  const auto finish = [](const std::string& first, const std::string& second) {
    return "int w = __reduce_add_sync(~0u, v), ticket; if (t != 0) return;" + first +
           "__threadfence();" + second + "if (ticket == 3) *y = atomicAdd(s, 0);";
  };
  const std::string add = "atomicAdd(s, w);";
  const std::string take = "ticket = atomicAdd(s + 1, 1);";
  EXPECT_THAT(verify_sum(finish(add, take)), Ends(0, "PASS"));
  const Outcome early = verify_sum(finish(take, add), "--seed 3");
  EXPECT_THAT(early, Ends(1, "taking turns at atomics"));
  EXPECT_EQ(verify("--seed 3").out, early.out);
}

TEST_F(Checkers, SayWhatDidNotRun) {
  write_twice(R"(__global__ void k(const float* x, float* y) {
    for (int i = threadIdx.x; i < 32; i += 32) {
      float v = 0;
      for (int j = 0; j < 2 && i >= 0; ++j)
        v += x[i];
      if (blockIdx.x > 0) {
        v = x[0];
        v *= 3;
      }
      y[i] = v;
    }
  })");
  EXPECT_THAT(verify(),
              AllOf(Ends(0, "not checked: lines that no thread reached: k.cu:7-8\n"),
                    Ends(0, "not checked: loops that never took a second trip: k.cu:2\n")));
  write_twice(kTwice);
  EXPECT_THAT(verify(), Not(Ends(0, "k.cu")));
}

TEST_F(Checkers, AnAddressIn32BitsCountsWhereTheSizesReachItsOverflow) {
  const auto verify_with = [&](const std::string& index, const std::string& range) {
    write("k.cu", "__global__ void k(const float* x, float* y, int n) {\n auto i = " + index +
                      " + threadIdx.x; y[i] = 2 * x[i]; }");
    write("k.kw", "size m = 2 " + range +
                      "\nkernel twice(x: f32[m, 32]) {\n y = 2 * x\n return y\n}\n"
                      "implement twice from \"k.cu\" {\n"
                      "launch k(x, y, i32(32)) grid=[m] block=[32]\n}\n");
    return verify("--quick");
  };
  const std::string narrow = "blockIdx.x * n";
  const std::string wide_range = "range=[1, 100000000]";
  const auto is_silent = AllOf(Ends(0, "PASS"), Not(Ends(0, "narrow_address")));
  EXPECT_THAT(verify_with(narrow, ""), Ends(0, "warning: narrow_address: at k.cu:2"));
  EXPECT_THAT(verify_with(narrow, wide_range), Ends(3, "narrow_address: at k.cu:2"));
  EXPECT_THAT(verify_with(narrow, "range=[1, 100]"), is_silent);
  EXPECT_THAT(verify_with("(size_t)blockIdx.x * n", wide_range), is_silent);
  EXPECT_THAT(verify_with("blockIdx.x * blockDim.x", ""), is_silent);
}

TEST_F(Checkers, AnApproximateInstructionGetsAHint) {
  const auto verify_with = [&](const std::string& function, const std::string& assumption) {
    write("k.cu", "__global__ void k(const float* x, float* y) {\ny[threadIdx.x] = " + function +
                      "(x[threadIdx.x]); }");
    write("k.kw",
          "kernel sine(x: f32[32]) {\n y = sin(x)\n return y\n}\nimplement sine from \"k.cu\" {\n" +
              assumption + "\n" + kLaunch + "\n}\n");
    return verify();
  };
  EXPECT_THAT(verify_with("__sinf", ""),
              Ends(1, "(sin at k.cu:2); if that is meant, add `assume math=fast`"));
  EXPECT_THAT(verify_with("__sinf", "assume math=fast"), Ends(0, "PASS"));
  EXPECT_THAT(verify_with("__cosf", ""), AllOf(Ends(1, "mismatch"), Not(Ends(1, "hint"))));
}

TEST_F(Checkers, HipsMasksMustMatchTheActiveLanes) {
  const auto verify_with = [&](const std::string& mask) {
    write_twice(
        "__global__ void k(const float* x, float* y) { const int t = threadIdx.x;"
        "y[t ^ 1] = 2 * __shfl_xor_sync(" +
            mask + ", x[t], 1); }",
        kLaunch, "k.hip");
    return verify("--target gfx942");
  };
  EXPECT_THAT(verify_with("0xffffull << (t & 16)"), Ends(0, "PASS"));
  EXPECT_THAT(verify_with("0xffffull"), Ends(1, "must be the active lanes"));
  EXPECT_THAT(verify_with("0xffffffffu"), Ends(2, "must be a 64-bit integer"));
  EXPECT_THAT(verify_with("(__syncwarp(), __activemask())"), Ends(2, "__syncwarp"));
}

}  // namespace
}  // namespace kw::test
