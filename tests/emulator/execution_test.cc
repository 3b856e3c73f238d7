#include <numeric>

#include "tests/emulator/emulated.h"

namespace kw {
namespace {

using testing::Each;
using testing::ElementsAre;

const std::string kButterfly = R"(
template <class T> __device__ __forceinline__ T butterfly(T v, int lanes) {
#ifdef __HIP__
  return __shfl_xor(v, lanes);
#else
  return __shfl_xor_sync(0xffffffffu, v, lanes);
#endif
}
)";

TEST_P(EveryTarget, EachThreadOfA3dGridRunsOnce) {
  const Words x = run(GetParam(), R"(
    unsigned block = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
    unsigned i = ((block * blockDim.z + threadIdx.z) * blockDim.y + threadIdx.y) * blockDim.x + t;
    x[i] += i;)",
                      {.grid = {7, 3, 2}, .block = {5, 4, 3}}, 42 * 60);
  EXPECT_EQ(x, iota(42 * 60));
}

TEST_P(EveryTarget, LastBlockFinishesAVectorisedSum) {
  Emulated sum(GetParam(), kButterfly + R"(
    template <class T, int N> struct alignas(sizeof(T) * N) Vec { T v[N]; };
    __device__ unsigned partial[16], tickets;
    extern "C" __global__ void __launch_bounds__(256, 2) k(unsigned* __restrict__ x) {
      alignas(16) __shared__ unsigned warps[8];
      __shared__ bool last;
      unsigned total = 0;
      auto add = [&](const Vec<unsigned, 4>& pack) {
        for (int j = 0; j < 4; ++j) total += pack.v[j];
      };
      for (int i = blockIdx.x * 256 + threadIdx.x; i < 1 << 16; i += 16 * 256) {
        add(reinterpret_cast<const Vec<unsigned, 4>*>(x)[i]);
      }
      for (int d = warpSize / 2; d > 0; d /= 2) total += butterfly(total, d);
      if (threadIdx.x % warpSize == 0) warps[threadIdx.x / warpSize] = total;
      __syncthreads();
      if (threadIdx.x == 0) {
        for (int w = 1; w < 256 / warpSize; ++w) total += warps[w];
        partial[blockIdx.x] = total;
        __threadfence();
        last = atomicInc(&tickets, 15) == 15;
      }
      __syncthreads();
      if (!last || threadIdx.x != 0) return;
      total = 0;
      for (int b = 0; b < 16; ++b) total += ((volatile unsigned*)partial)[b];
      x[0] = total;
    })");
  const Words x = iota(1 << 18);
  for (int repeat = 0; repeat < 2; ++repeat) {
    EXPECT_EQ(sum.run(shape(16, 256), x)[0], std::accumulate(x.begin(), x.end(), 0U));
  }
}

TEST_P(EveryTarget, ShufflesSpanTheWarpAndCarry64Bits) {
  Emulated swap(GetParam(),
                kButterfly + kernel("x[t] = butterfly(t + 0x1p40, warpSize - 1) - 0x1p40;"));
  const Words x = swap.run(shape(1, 128), Words(128));
  for (unsigned t = 0; t < 128; ++t) EXPECT_EQ(x[t], t ^ (width() - 1));
}

TEST_P(EveryTarget, ShufflesKeepToTheirSegment) {
  const Words x = run(GetParam(), R"(
    #ifdef __HIP__
    #define WARP(name, ...) name(__VA_ARGS__)
    #else
    #define WARP(name, ...) name##_sync(0xff, __VA_ARGS__)
    #endif
    x[t] = WARP(__shfl, t, 5, 4) * 1000 + WARP(__shfl_up, t, 1, 4) * 100 +
           WARP(__shfl_down, t, 2, 4) * 10 + WARP(__shfl_xor, t, 4, 4);
    x[8] = WARP(__ballot, t % 3 == 0);
    x[9] = WARP(__any, t == 7) * 100 + WARP(__all, t < 7) * 10 + WARP(__all, t < 8);)",
                      shape(1, 8), 10);
  EXPECT_THAT(x, ElementsAre(1020, 1031, 1122, 1233, 5460, 5471, 5562, 5673, 0b1001001, 101));
}

TEST_P(EveryTarget, AShuffleFromALaneThatHasExitedGivesGarbage) {
  Emulated half(GetParam(), kButterfly + kernel("x[t] = t; if (t < 16) x[t] = butterfly(t, 16);"));
  EXPECT_GT(half.run(shape(1, 32), Words(32))[0], 32);
}

TEST(Emulator, HipLanesReconvergeAfterABranch) {
  const Words x = run("gfx942", R"(
    unsigned v = t;
    if (t >= 32) v = __shfl_xor(v, 1);
    x[t] = __shfl_xor(v, 32);)",
                      shape(1, 64), 64);
  for (unsigned t = 0; t < 64; ++t) EXPECT_EQ(x[t], t < 32 ? t ^ 33 : t ^ 32);
}

TEST(Emulator, MasksSplitAWarp) {
  const Words x =
      run("sm_90", "x[t] = __shfl_sync(t & 1 ? 0xaaaaaaaa : 0x55555555, t, 30 + t % 2);",
          shape(1, 32), 32);
  for (unsigned t = 0; t < 32; ++t) EXPECT_EQ(x[t], 30 + t % 2);
}

TEST_P(EveryTarget, BarriersDoNotWaitForThreadsThatHaveExited) {
  EXPECT_THAT(run(GetParam(), R"(
    if (t >= 70) return;
    x[t] = __syncthreads_count(t % 2) * 100 + __syncthreads_or(t == 9) * 10 + __syncthreads_and(t);)",
                  shape(1, 128), 70),
              Each(3510));
}

TEST_P(EveryTarget, ExternSharedDeclarationsAreOneBuffer) {
  Emulated reverse(GetParam(), "extern __shared__ unsigned a[]; extern __shared__ int b[];" +
                                   kernel("a[t] = t; __syncthreads(); x[t] = b[3 - t];"));
  EXPECT_THAT(reverse.run({.block = {4}, .dynamic_shared_bytes = 16}, Words(4)),
              ElementsAre(3, 2, 1, 0));
}

TEST_P(EveryTarget, SharedMemoryStartsAsGarbageInEveryBlock) {
  EXPECT_THAT(
      run(GetParam(), "__shared__ float s; x[blockIdx.x] = isnan(s); s = 0;", shape(8, 1), 8),
      Each(1));
}

TEST_P(EveryTarget, APollingThreadLetsOthersRun) {
  EXPECT_THAT(run(GetParam(), R"(
    volatile unsigned* flag = x;
    if (t == 0) { while (*flag == 0) {} x[1] = *flag; }
    if (t == 127) *flag = 7;)",
                  shape(1, 128), 2),
              Each(7));
}

TEST_P(EveryTarget, AtomicsHoldAcrossBlocks) {
  EXPECT_THAT(run(GetParam(), R"(
    atomicAdd(x, 2);
    atomicAdd((float*)x + 1, 1);
    atomicMax(x + 2, blockIdx.x);
    atomicInc(x + 3, 999);
    if (atomicExch(x + 4, 1) == 0) atomicAdd(x + 5, 1);
    if (atomicCAS(x + 6, 0, 9) == 0) atomicSub(x + 7, 1);)",
                  shape(512, 128), 8),
              ElementsAre(131072, 0x47800000, 511, 536, 1, 1, 9, ~0U));
}

TEST_P(EveryTarget, LargeLocalArraysAndConstantTablesWork) {
  Emulated local(GetParam(), "__constant__ unsigned table[2] = {5, 9};" + kernel(R"(
    unsigned big[40000], other[2] = {1, 2};
    for (int i = 0; i < 40000; ++i) big[i] = i + t;
    __syncthreads();
    x[t] = (t ? big : other)[x[t]] + table[t % 2];)"));
  EXPECT_THAT(local.run(shape(1, 3), {1, 39999, 0}), ElementsAre(7, 40009, 7));
}

TEST(Emulator, BlocksOfAClusterShareMemory) {
  const Words x = run("sm_90", R"(
    __shared__ unsigned mine, inbox;
    unsigned rank, blocks, remote, first, *generic;
    asm("mov.u32 %0, %%cluster_ctarank; mov.u32 %1, %%cluster_nctarank;" : "=r"(rank), "=r"(blocks));
    mine = blockIdx.x;
    asm volatile("barrier.cluster.arrive.release.aligned; barrier.cluster.wait.acquire.aligned;");
    asm("mapa.shared::cluster.u32 %0, %1, 0;" : "=r"(remote)
        : "r"((unsigned)__cvta_generic_to_shared(&mine)));
    asm volatile("ld.shared::cluster.u32 %0, [%1];" : "=r"(first) : "r"(remote));
    asm("mapa.u64 %0, %1, %2;" : "=l"(generic) : "l"(&inbox), "r"((rank + 1) % blocks));
    if (t == 0) *generic = blockIdx.x;
    asm volatile("barrier.cluster.arrive;");
    asm volatile("barrier.cluster.wait;");
    x[blockIdx.x] = first * 10 + inbox;)",
                      shape(8, 64, 4), 8);
  EXPECT_THAT(x, ElementsAre(3, 0, 1, 2, 47, 44, 45, 46));
}

}  // namespace
}  // namespace kw
