#include "tests/emulator/verdicts.h"

// A body traps where it computes a wrong value, which makes its verdict "fault".
namespace kw {
namespace {

using testing::HasSubstr;

/// Thread `writer` of each block writes a partial sum, and the last block reads them all.
std::string last_block(const std::string& qualifier, int writer, const std::string& before,
                       const std::string& after) {
  return "__shared__ bool last; " + qualifier + " unsigned* partial = y;" +
         "if (t == " + std::to_string(writer) + ") partial[b] = b;" + before +
         "if (t == 0) { last = atomicInc(x, gridDim.x) == gridDim.x - 1;" + after + R"(}
         __syncthreads();
         if (last) for (int i = t; i < gridDim.x; i += blockDim.x) x[1 + t] += partial[i];
         if (last && t == 0) *x = 0;)";
}

std::string in_cluster(const std::string& rest) {
  return R"(__shared__ unsigned s[64]; unsigned* peer;
    asm("mapa.u64 %0, %1, %2;" : "=l"(peer) : "l"(s), "r"(~b & 1));
    #define ARRIVE asm("barrier.cluster.arrive;");
    #define WAIT asm("barrier.cluster.wait;");
    )" + rest;
}

const std::string kFence = "__threadfence();";
const std::string kBarrier = "__syncthreads();";
const LaunchShape kGrid = shape(40, 64);
const LaunchShape kPairs = shape(4, 64, 2);

const VerdictCase kGridCases[] = {
    {"TwoBlocksWrite", "race", shape(2, 1), "*x = b;"},
    {"BlocksAccumulate", "race", kGrid, "if (t == 0) *x += 1;"},
    {"ReadsTheNextBlocks", "race", shape(2, 1), "x[b] = 1; x[2 + b] = x[b + 1];"},
    {"AVariable", "race", shape(2, 1), "static __device__ unsigned total; total += 1;"},
    {"Atomics", "clean", kGrid, "atomicAdd(x, t);"},
    {"AtomicsOfABlock", "race", kGrid, R"(asm("red.cta.add.u32 [%0], 1;" :: "l"(x));)"},
    {"AtomicsOfEachBlock", "clean", kGrid, R"(asm("red.cta.add.u32 [%0], 1;" :: "l"(x + b));)"},
    {"AtomicsOfABlockInACluster", "race", shape(2, 1, 2),
     R"(asm("red.cta.add.u32 [%0], 1;" :: "l"(x));)"},
    {"AtomicsOfACluster", "clean", shape(2, 1, 2),
     R"(asm("red.cluster.add.u32 [%0], 1;" :: "l"(x));)"},
    {"BlockFenceInACluster", "race", shape(2, 1, 2), R"(
     if (b == 0) { *y = 1; __threadfence_block(); atomicExch(x, 1); return; }
     while (atomicAdd(x, 0) == 0) {} __threadfence(); x[1] = *y;)"},
    {"PollOfABlocksScope", "race", shape(2, 1), R"(if (b == 0) { atomicExch(x, 1); return; }
     for (unsigned f = 0; !f;) asm volatile("ld.relaxed.cta.u32 %0, [%1];" : "=r"(f) : "l"(x));)"},
    {"ReadOnlyCache", "clean", kGrid, "y[b * 64 + t] = __ldg(x + t) + __ldg((uint2*)in).y;"},
    {"ReadOnlyCacheAfterAWrite", "race", shape(1, 64),
     "y[t] = t; __syncthreads(); x[t] = __ldg((uint2*)y).x;"},
    {"ReadOnlyCacheBeforeAWrite", "race", shape(1, 64), R"(
     asm("ld.global.nc.u32 %0, [%1];" : "=r"(y[t]) : "l"(x));
     __syncthreads(); y[t] += *x; __syncthreads(); if (t == 0) *x = 1;)"},
    {"OneBlockZeroes", "race", kGrid, "if (b + t == 0) *x = 0; __syncthreads(); atomicAdd(x, 1);"},
    {"CompareAndSwapLoop", "clean", kGrid, R"(unsigned old = *x, assumed;
     do { assumed = old; old = atomicCAS(x, assumed, assumed + t); } while (old != assumed);)"},
    {"TestBeforeAtomic", "clean", kGrid, "if (in[t] > x[b % 2]) atomicMax(&x[b % 2], in[t]);"},

    {"FencesOnBothSides", "clean", kGrid, last_block("", 0, kFence, kFence)},
    {"VolatileAndWritersFence", "clean", kGrid, last_block("volatile", 0, kFence, "")},
    {"OnlyWritersFence", "warning: race", kGrid, last_block("", 0, kFence, "")},
    {"OneThreadFences", "clean", kGrid, last_block("", 40, kBarrier + "if (!t)" + kFence, kFence)},
    {"AllFenceThenBarrier", "clean", kGrid, last_block("", 40, kFence + kBarrier, kFence)},
    {"OneThreadFencesOnHip", "clean", kGrid, last_block("", 40, kBarrier + kFence, kFence),
     "gfx942"},
    {"NoFence", "race", kGrid, last_block("", 0, "", "")},
    {"VolatileWithNoFence", "race", kGrid, last_block("volatile", 0, "", "")},
    {"OnlyReadersFence", "race", kGrid, last_block("", 0, kBarrier, kFence)},
    {"BlockFence", "race", kGrid, last_block("", 0, "__threadfence_block();", kFence)},
    {"NoBarrierBeforeTheTicket", "race", kGrid, last_block("", 40, kFence, kFence)},
    {"FenceBeforeTheWrite", "race", kGrid, kFence + last_block("", 0, "", kFence)},

    {"MiddleBlockReadsAndDoesNotSignal", "race", shape(5, 1), R"(
     if (b < 4) { x[8 + b] = x[1]; __threadfence(); if (b != 2) atomicAdd(x, 1); return; }
     while (atomicAdd(x, 0) < 3) {} __threadfence(); x[1] = 1;)"},
    {"LookBackInAGridThatDoesNotFit", "clean", shape(600, 1024), R"(if (t != 0) return;
     unsigned sum = 1; if (b > 0) while ((sum = atomicAdd(x + b - 1, 0)) == 0) {}
     if (sum != b + !b) trap(); atomicExch(x + b, b + 1);)"},
    {"EveryThreadTakesALock", "clean", shape(8, 128), R"(while (atomicCAS(x, 0, 1) != 0) {}
     __threadfence(); x[1] += 1; __threadfence(); atomicExch(x, 0);)"},
    {"Chain", "clean", shape(200, 1), R"(volatile unsigned* flag = x;
     if (b > 0) { while (flag[b - 1] == 0) {} __threadfence(); x[1000 + b] = y[0]; }
     y[b] = b; __threadfence(); flag[b] = 1;)"},
    {"FlagPastTheCache", "clean", shape(4, 1), R"(
     while (__ldcv(x) != b) {} __threadfence(); *y = b; __threadfence(); __stcg(x, b + 1);)"},
    {"BoolFlag", "clean", shape(4, 1), R"(volatile bool* found = (bool*)x;
     if (!*found && b == 2) *found = true;)"},
    {"ReleaseAndAcquire", "clean", shape(2, 1), R"(
     if (b == 1) { *y = 5; asm("st.release.gpu.u32 [%0], 1;" :: "l"(x)); return; }
     for (unsigned f = 0; !f;) asm volatile("ld.acquire.gpu.u32 %0, [%1];" : "=r"(f) : "l"(x));
     if (*y != 5) trap();)"},
    {"OneThreadPollsForItsBlock", "clean", shape(2, 64), R"(__shared__ unsigned ready;
     if (b == 1) { y[t] = t; __threadfence(); __syncthreads(); if (t == 0) atomicExch(x, 1); return; }
     do { __syncthreads(); if (t == 0) ready = *(volatile unsigned*)x; __syncthreads(); } while (!ready);
     __threadfence(); if (y[t] != t) trap();)"},
    {"LockWithNoFence", "race", shape(4, 1),
     "while (atomicCAS(x, 0, 1) != 0) {} x[1] += 1; atomicExch(x, 0);"},
    {"GridBarrier", "clean", shape(132, 32), R"(if (t == 1) y[b] = b; __syncthreads();
     if (t == 0) {
       __threadfence(); atomicAdd(x, 1);
       while (*(volatile unsigned*)x < gridDim.x) {}
       __threadfence();
     }
     __syncthreads(); if (y[131 - b] != 131 - b) trap();)"},
    {"GridBarrierThatDoesNotFit", "timeout", shape(9999, 1),
     "atomicAdd(x, 1); while (atomicAdd(x, 0) < gridDim.x) {}"},

    {"Cluster", "clean", kPairs,
     in_cluster("s[t] = t; ARRIVE WAIT x[b * 64 + t] = peer[63 - t]; ARRIVE WAIT")},
    {"WriteAfterArrive", "race", kPairs,
     in_cluster("ARRIVE s[t] = t; WAIT x[b * 64 + t] = peer[t]; ARRIVE WAIT")},
    {"RelaxedArrive", "race", kPairs,
     in_cluster(R"(s[t] = t; asm("barrier.cluster.arrive.relaxed;");
     WAIT x[b * 64 + t] = peer[t]; ARRIVE WAIT)")},
    {"EvenBlocksMayOutliveTheirPeers", "race", kPairs,
     in_cluster("s[t] = t; ARRIVE WAIT if (b % 2 == 0) x[b * 64 + t] = peer[t];")},
    {"OddBlocksMayOutliveTheirPeers", "race", kPairs,
     in_cluster("s[t] = t; ARRIVE WAIT if (b % 2 == 1) x[b * 64 + t] = peer[t];")},
    {"PeerMayNotHaveStarted", "race", kPairs, in_cluster("peer[t] = t; ARRIVE WAIT")},
    {"BetweenClusters", "race", kPairs, in_cluster("x[b] = 1; ARRIVE WAIT y[b] = x[3 - b];")},
};

INSTANTIATE_TEST_SUITE_P(InAGrid, Verdict, testing::ValuesIn(kGridCases), case_name);

CheckReport two_launches(const std::string& second, Dependence dependence) {
  LaunchShape follower = shape(1, 64);
  follower.dependence = dependence;
  return Emulated("sm_90",
                  checked_kernel("if (gridDim.x == 2) { y[b * 32 + t] = t; return; }" + second))
      .check({shape(2, 32), follower});
}

TEST(Launches, AreOrderedUnlessTheyOverlap) {
  const std::string read = "x[t] = y[t];";
  const std::string wait = R"(asm("griddepcontrol.wait;");)";
  EXPECT_EQ(verdict_of(two_launches(read, Dependence::serial)), "clean");
  EXPECT_EQ(verdict_of(two_launches(wait + read, Dependence::overlapped)), "clean");
  EXPECT_EQ(verdict_of(two_launches("if (!t)" + wait + kBarrier + read, Dependence::overlapped)),
            "clean");
  const CheckReport early = two_launches(read + wait, Dependence::overlapped);
  EXPECT_EQ(verdict_of(early), "race");
  EXPECT_THAT(messages_of(early), HasSubstr("has not passed griddepcontrol.wait"));
}

}  // namespace
}  // namespace kw
