#include "tests/emulator/verdicts.h"

// A body traps where it computes a wrong value, which makes its verdict "fault".
namespace kw {
namespace {

const std::string kShared = "__shared__ unsigned s[256];";
const std::string kFilled = kShared + "s[t] = t; __syncthreads();";
const std::string kBare = "__builtin_amdgcn_s_barrier();";
const std::string kRelease = R"(__builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");)";

std::string warp_sum(const std::string& qualifier) {
  return kFilled + qualifier + R"( unsigned* v = s;
    if (t < 32) for (int d = 32; d > 0; d /= 2) v[t] += v[t + d];
    if (t == 0 && s[0] != 2016) trap();)";
}

std::string copy_then(const std::string& rest) {
  return kShared + R"(asm("cp.async.ca.shared.global [%0], [%1], 4; cp.async.commit_group;"
    :: "r"((unsigned)__cvta_generic_to_shared(s + t)), "l"(in + t));)" +
         rest;
}

/// The first warp hands values to the second, twice, while the third takes no part.
std::string hand_over(const std::string& before_reuse, const std::string& after_use) {
  return kShared + R"(for (unsigned i = 0; i < 2 && t < 64; ++i) if (t < 32) {
      if (i == 1) asm(")" +
         before_reuse + R"(");
      s[t] = t + i; asm("bar.arrive 1, 64;");
    } else {
      asm("bar.sync 1, 64;"); if (s[63 - t] != 63 - t + i) x[b * 64 + t] = 1;
      if (i == 0) asm(")" +
         after_use + R"(");
    })";
}

const VerdictCase kBlockCases[] = {
    {"Barrier", "clean", shape(3, 128), kFilled + "x[b * 128 + t] = s[127 - t];"},
    {"ReadAfterWrite", "race", shape(1, 128), kShared + "s[t] = t; x[t] = s[t % 32];"},
    {"ReadBeforeWrite", "race", shape(1, 128), kShared + "s[t] = t; x[t] = s[t | 64];"},
    {"WriteAfterRead", "race", shape(1, 128), kFilled + "x[t] = s[127]; if (t == 127) s[t] = 0;"},
    {"ReuseInALoop", "race", shape(1, 64),
     kShared + "for (int i = 0; i < 2; ++i) { s[t] = i; __syncthreads(); x[t] += s[t ^ 32]; }"},
    {"MiddleReader", "race", shape(1, 96), kFilled + R"(x[t] = s[0];
     if (t / 32 != 1) asm("bar.sync 1, 64;"); if (t == 0) s[0] = 9;)"},
    {"EveryReaderAtANamedBarrier", "clean", shape(2, 96), kFilled + R"(x[b * 96 + t] = s[0];
     asm("bar.sync 1, 96;"); if (t == 0) s[0] = 9;)"},
    {"MiddleLane", "race", shape(1, 3),
     kFilled + "x[t] = s[0]; if (t != 1) __syncwarp(5); if (t == 0) s[0] = 9;"},
    {"DroppedRead", "warning: race", shape(1, 64),
     "unsigned v = x[t < 9 ? t : 0]; if (t < 9) x[t] = v + 1;"},
    {"OneOfManyReadsIsKept", "race", shape(1, 64), kFilled + R"(unsigned v = s[1];
     if (t == 30) *x = v; if (t == 63) s[1] = 1;)"},
    {"FirstOfTwoReadsIsKept", "race", shape(1, 64), kFilled + R"(
     if (t == 0) { *x = s[1]; unsigned dropped = s[1]; } if (t == 63) s[1] = 1;)"},
    {"ReadThatIsCopied", "race", shape(1, 64), kFilled + R"(
     if (t == 0) *(uint2*)x = *(uint2*)s; if (t == 63) s[1] = 1;)"},
    {"TwoValues", "race", shape(1, 64), kShared + "s[0] = t;"},
    {"OneValue", "warning: race", shape(1, 64), kShared + "s[0] = 7; x[t] = s[0];"},
    {"NeighbouringBytes", "clean", shape(2, 64), "((char*)x)[b * 64 + t] = t;"},
    {"ByteInAVector", "race", shape(1, 2), "if (t) ((char*)x)[13] = 1; else *(uint4*)x = {};"},
    {"Histogram", "clean", shape(1, 64),
     kFilled + "atomicAdd(s + t % 4, 1); __syncthreads(); x[t] = s[t];"},
    {"AtomicsBeforeTheZeroing", "race", shape(1, 64),
     kShared + "if (t == 0) s[0] = 0; atomicAdd(s, 1);"},
    {"ReadBeforeTheAtomicsEnd", "race", shape(1, 64),
     kFilled + "atomicAdd(s, 1); if (t == 63) *x = s[0];"},
    {"WriterThatReturned", "clean", shape(1, 64),
     kShared + "s[t] = t; if (t >= 32) return; __syncthreads(); x[t] = s[t + 32];"},
    {"FlagInShared", "clean", shape(1, 64), kFilled + R"(volatile unsigned* flag = s;
     if (t == 63) { s[1] = 5; __threadfence_block(); *flag = 1; }
     if (t == 0) { while (*flag == 0) {} *x = s[1]; })"},

    {"SyncWarp", "clean", shape(1, 64), kShared + "s[t] = t; __syncwarp(); x[t] = s[t ^ 1];"},
    {"NoSyncWarp", "race", shape(1, 32), kShared + "s[t] = t; x[t] = s[t ^ 1];"},
    {"SyncWarpBetweenWarps", "race", shape(1, 64),
     kShared + "s[t] = t; __syncwarp(); x[t] = s[t ^ 32];"},
    {"HalfWarps", "clean", shape(1, 32),
     kShared + "s[t] = t; __syncwarp(0xffff << (t & 16)); x[t] = s[t ^ 8];"},
    {"AcrossHalfWarps", "race", shape(1, 32),
     kShared + "s[t] = t; __syncwarp(0xffff << (t & 16)); x[t] = s[t ^ 16];"},
    {"OnlyAShuffle", "warning: race", shape(1, 32),
     kShared + "s[t] = t; __shfl_sync(~0u, t, 0); x[t] = s[t ^ 1];"},
    {"VolatileWarp", "race", shape(1, 128), warp_sum("volatile")},
    {"PlainWarp", "race", shape(1, 64),
     kFilled + "if (t < 32) for (int d = 32; d > 0; d /= 2) x[t] = s[t] += s[t + d];"},
    {"VolatileTruths", "race", shape(1, 32), kShared + R"(volatile unsigned* v = s;
     v[t] = t == 31; __syncwarp();
     for (int d = 16; d > 0; d /= 2) if (t < d && v[t + d] != 0) v[t] = 1;
     if (t == 0 && s[0] != 1) trap(); x[t] = v[0];)"},
    {"VolatileBetweenWarps", "race", shape(1, 64),
     kShared + "volatile unsigned* v = s; v[t] = t; x[t] = v[t ^ 32];"},
    {"LockInAWarp", "clean", shape(1, 32), R"(while (atomicCAS(x, 0, 1) != 0) {}
     __threadfence(); ((volatile unsigned*)x)[1] += 1; __threadfence(); atomicExch(x, 0);)"},

    {"Wave", "clean", shape(1, 128), warp_sum(""), "gfx942"},
    {"WaveOf64", "clean", shape(1, 64), kShared + "s[t] = t; x[t] = s[t ^ 32];", "gfx942"},
    {"WavesOf32", "race", shape(1, 64), kShared + "s[t] = t; x[t] = s[t ^ 32];", "gfx1100"},
    {"WaveWritesOnePlace", "race", shape(1, 64), kFilled + "s[0] += t;", "gfx942"},
    {"WaveInALoop", "clean", shape(1, 64), kFilled + R"(for (unsigned i = 0; i < 9; ++i) {
       if (s[0] != i || __shfl(t, 5) != 5) trap();
       if (t == 5) s[0] = i + 1; })",
     "gfx942"},
    {"WaveInGlobalMemory", "clean", shape(1, 64), "x[t] = t; if (x[63 - t] != 63 - t) trap();",
     "gfx942"},

    {"BareBarrier", "race", shape(1, 128), kShared + "s[t] = t;" + kBare + "x[t] = s[127 - t];",
     "gfx942"},
    {"BareBarrierAfterAFence", "clean", shape(2, 128),
     kShared + "s[t] = t;" + kRelease + kBare + "x[b * 128 + t] = s[127 - t];", "gfx942"},
    {"BareBarrierPassesOnOnlyWhatIsFenced", "clean", shape(1, 128),
     kShared + "s[t] = t;" + kRelease + "s[t + 128] = t;" + kBare + "x[t] = s[127 - t];", "gfx942"},
    {"BareBarrierAndAWriteAfterTheFence", "race", shape(1, 128),
     kShared + kRelease + "s[t] = t;" + kBare + "x[t] = s[127 - t];", "gfx942"},

    {"NamedBarriers", "clean", shape(3, 96), hand_over("bar.sync 2, 64;", "bar.arrive 2, 64;")},
    {"NamedBarrierThatNeverFills", "deadlock", shape(1, 96), hand_over("bar.sync 2, 64;", "")},
    {"WarpOutsideANamedBarrier", "race", shape(1, 96),
     kShared + R"(s[t] = t; if (t < 64) { asm("bar.sync 1, 64;"); x[t] = s[t + 32]; })"},
    {"WriteAfterArriving", "race", shape(1, 64), kShared + R"(
     if (t < 32) { asm("bar.arrive 1, 64;"); s[t] = t; }
     else { asm("bar.sync 1, 64;"); x[t] = s[t - 32]; })"},
    {"CopyAwaited", "clean", shape(2, 64),
     copy_then(R"(asm("cp.async.wait_group 0;"); x[b * 64 + t] = s[t];)")},
    {"CopyStillPending", "race", shape(1, 64),
     copy_then(R"(asm("cp.async.wait_group 1;"); __syncthreads(); x[t] = s[t];)")},
    {"CopyOfAnotherThread", "race", shape(1, 64),
     copy_then(R"(__syncthreads(); asm("cp.async.wait_all;"); x[t] = s[t % 32];)")},
};

INSTANTIATE_TEST_SUITE_P(InABlock, Verdict, testing::ValuesIn(kBlockCases), case_name);

}  // namespace
}  // namespace kw
