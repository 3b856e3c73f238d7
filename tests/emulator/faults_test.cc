#include "tests/emulator/emulated.h"

namespace kw {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

TEST_P(EveryTarget, AnOverrunNamesItsThreadAndOffset) {
  EXPECT_EQ(fault_of(GetParam(), "x[blockIdx.x * 13 + t] = 1;", shape(5, 13)),
            "out of bounds: write of 4 bytes at offset 256 of an allocation (256 bytes)\n"
            "at kernel.cu:2 (kernel 'k', block [4, 0, 0], thread [12, 0, 0])");
}

TEST_P(EveryTarget, AReadIsCheckedEvenIfItsValueIsUnused) {
  EXPECT_THAT(fault_of(GetParam(), "unsigned unused = x[(int)t - 1];", shape(1, 1)),
              HasSubstr("out of bounds: read of 4 bytes at offset -4"));
}

TEST_P(EveryTarget, AMisalignedVectorFaultsEvenIfOneLaneIsUsed) {
  EXPECT_THAT(fault_of(GetParam(), "uint4 v = *(uint4*)(x + 2); x[0] = v.x;", shape(1, 1)),
              AllOf(HasSubstr("misaligned"), HasSubstr("16 bytes at offset 8")));
}

TEST_P(EveryTarget, EachSharedArrayHasItsOwnBounds) {
  EXPECT_THAT(fault_of(GetParam(), "__shared__ int a[4], b[4]; b[0] = 0; a[t] = 0;", shape(1, 5)),
              HasSubstr("offset 16 of the shared array 'a' (16 bytes)"));
}

TEST_P(EveryTarget, ALocalArrayHasBounds) {
  EXPECT_THAT(fault_of(GetParam(), "int a[4] = {}; a[t] = 1; x[0] = a[0];", shape(1, 5)),
              HasSubstr("offset 16 of a local array (16 bytes)"));
}

TEST_P(EveryTarget, BarriersAtTwoPlacesDiverge) {
  EXPECT_THAT(fault_of(GetParam(), "if (t < 8) __syncthreads(); __syncthreads();", shape(1, 16)),
              HasSubstr("divergent barrier"));
}

TEST_P(EveryTarget, AnEndlessLoopIsStopped) {
  EXPECT_THAT(fault_of(GetParam(), "while (x[0] == 0) {}", shape(64, 64)),
              HasSubstr("does not end"));
}

TEST_P(EveryTarget, DivisionByZeroDoesNotTrap) {
  Emulated divide(GetParam(), kernel("x[3] = (int)x[0] / (int)x[1]; x[2] = x[0] % x[2];"));
  EXPECT_EQ(divide.run(shape(1, 1), {0x80000000, ~0U, 0, 0})[3], 0x80000000);
}

struct FaultCase {
  const char* name;
  const char* body;
  const char* message;
};

class CudaFault : public testing::TestWithParam<FaultCase> {};

TEST_P(CudaFault, IsAnExecutionError) {
  EXPECT_THAT(fault_of("sm_90", GetParam().body, shape(2, 32, 2)), HasSubstr(GetParam().message));
}

const FaultCase kFaults[] = {
    {"Null", "*(int*)nullptr = 1;", "address 0x0"},
    {"Atomic", "atomicAdd(x + 64, 1);", "out of bounds: atomic update"},
    {"VectorAcrossTheEnd", "((uint3*)x)[21] = {};", "of an allocation (256 bytes)"},
    {"DynamicShared", "extern __shared__ int s[]; s[0] = 1;", "dynamic shared memory (0 bytes)"},
    {"ConstantLocalIndex", "int a[2]; a[2] = 1;", "local array"},
    {"EitherOfTwoLocals", "int a[2], b[2]; for (int i = 0; i < 999; ++i) (t ? a : b)[i] = 0;",
     "local array"},
    {"Constant", "static __constant__ int c[2] = {1, 2}; ((int*)c)[t % 2] = 0;",
     "write to a constant"},
    {"Trap", "if (t == 3) __trap();", "trapped"},
    {"EmptyLoop", "for (;;) {}", "does not end"},
    {"LoopWithBarrier", "for (;;) __syncthreads();", "does not end"},
    {"LaneNeverArrives", "if (t < 16) __syncwarp(); __syncthreads();", "deadlock"},
    {"MasksDisagree", "if (t < 3) __syncwarp(t ? 7 : 3);", "deadlock"},
    {"MaskOmitsCaller", "__shfl_sync(0xffff, t, 0);", "leaves out the calling lane 16"},
    {"MisalignedPtx", R"(asm("st.global.v2.u32 [%0+4], {1, 2};" :: "l"(x));)", "misaligned"},
    {"GenericAddressAsShared", R"(asm("st.shared.u32 [%0], 1;" :: "r"(0xfffffff0));)",
     "wild address"},
    {"SharedAddressAsGlobal", R"(__shared__ int s; asm("st.global.u32 [%0], 1;" :: "l"(&s));)",
     "has a shared address"},
    {"RankOutsideCluster",
     R"(__shared__ int s; asm volatile("mapa.u64 %0, %1, 2;" : "=l"(x) : "l"(&s));)",
     "rank 2 in a cluster of 2"},
    {"ExitedBlock", R"(__shared__ int s; asm("mapa.u64 %0, %1, 0;" : "=l"(x) : "l"(&s)); *x = 1;)",
     "a block that has exited"},
    {"WaitWithoutArrive", R"(asm("barrier.cluster.wait;");)", "with no arrive"},
    {"TwoKindsOfBarrier",
     R"(if (t) asm("barrier.cluster.arrive; barrier.cluster.wait;"); __syncthreads();)",
     "deadlock"},
};

INSTANTIATE_TEST_SUITE_P(Emulator, CudaFault, testing::ValuesIn(kFaults),
                         [](const auto& info) { return info.param.name; });

TEST(Emulator, IsUsableAfterAFault) {
  Emulated fill("sm_90", kernel("__syncthreads(); x[t] = t; __syncthreads();"));
  EXPECT_THROW(fill.run(shape(64, 256), Words(100)), ExecutionError);
  EXPECT_EQ(fill.run(shape(1, 256), Words(256)), iota(256));
}

TEST_P(EveryTarget, RefusesLaunchesThatTheGpuWould) {
  Emulated bounded(GetParam(),
                   "extern \"C\" __global__ void __launch_bounds__(64) k(unsigned* x) { *x = 1; }");
  const auto refuses = [&](const LaunchShape& shape, const char* reason) {
    EXPECT_THAT([&] { bounded.run(shape, Words(1)); },
                ThrowsMessage<ExecutionError>(HasSubstr(reason)));
  };
  refuses(shape(1, 65), "launch bound of 64");
  refuses(shape(1, 2048), "block [2048, 1, 1]");
  refuses(shape(0, 64), "grid [0, 1, 1]");
  refuses({.grid = {1, 65536}}, "grid [1, 65536, 1] is beyond");
  refuses(shape(3, 64, 2), "cluster [2, 1, 1]");
  refuses({.dynamic_shared_bytes = 1 << 20}, "shared memory");
  EXPECT_THAT(bounded.run(shape(1, 64), Words(1)), ElementsAre(1));
}

}  // namespace
}  // namespace kw
