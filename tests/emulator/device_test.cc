#include <unistd.h>

#include <array>
#include <chrono>
#include <cstdlib>
#include <thread>

#include "tests/emulator/emulated.h"

namespace kw {
namespace {

using testing::AllOf;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Optional;
using testing::ThrowsMessage;

TEST_P(EveryTarget, PassesEveryKindOfParameter) {
  Emulated emulated(GetParam(), R"(
    struct Pair { short a; double b[2]; };
    extern "C" __global__ void k(bool flag, signed char c, Pair pair, float f, double* out) {
      *out = flag + c + pair.a + pair.b[flag] + f;
    })");
  KernelHandle handle = emulated.module().kernel("k");
  EXPECT_THAT(emulated.module().parameter_sizes(handle), Optional(ElementsAre(1, 1, 24, 4, 8)));

  const DeviceMemory memory(emulated.device(), sizeof(double));
  bool flag = true;
  signed char c = -20;
  struct {
    short a = 300;
    std::array<double, 2> b = {0, 4000};
  } pair;
  float f = 0.5F;
  void* out = memory.get();
  std::array<void*, 5> arguments = {&flag, &c, &pair, &f, static_cast<void*>(&out)};
  emulated.device().launch(handle, {}, arguments.data(), nullptr);
  double sum = 0;
  emulated.device().download(&sum, out, sizeof(sum));
  EXPECT_EQ(sum, 4281.5);
}

TEST(Emulator, CachesObjectsBySourceAndTarget) {
  // In the code, since the key is the PTX and a comment does not reach that.
  const auto now = std::chrono::system_clock::now().time_since_epoch().count();
  const Program program{.source = kernel("*reinterpret_cast<long long*>(x) = " +
                                         std::to_string(now + getpid()) + ";")};
  const auto device = open_emulator(find_target("sm_90"));
  EXPECT_FALSE(device->compile(program).from_cache);
  EXPECT_TRUE(device->compile(program).from_cache);
  EXPECT_FALSE(open_emulator(find_target("sm_80"))->compile(program).from_cache);
}

TEST(Emulator, PredefinesTheTargetsArchitecture) {
  EXPECT_THAT(run("sm_100", "*x = __CUDA_ARCH__;", {}, 1), ElementsAre(1000));
}

TEST(Emulator, SaysWhenClangIsMissing) {
  const char* chosen = std::getenv("KW_CLANG");
  const std::string before = chosen == nullptr ? "" : chosen;
  setenv("KW_CLANG", "/nonexistent/clang", 1);
  EXPECT_THAT(refusal_of("gfx942", kernel("")),
              AllOf(HasSubstr("clang 19"), HasSubstr("KW_CLANG")));
  setenv("KW_CLANG", before.c_str(), 1);
}

TEST(Emulator, ASyntaxErrorIsTheUsers) {
  EXPECT_THAT([] { Emulated("sm_90", kernel("*x = typo;")); },
              ThrowsMessage<InputError>(AllOf(HasSubstr("\nkernel.cu(2)"), HasSubstr("typo"))));
  EXPECT_THAT([] { Emulated("gfx942", kernel("*x = typo;")); },
              ThrowsMessage<InputError>(AllOf(HasSubstr("\nkernel.cu:2:6"), HasSubstr("typo"))));
}

TEST(Emulator, NamesWhatItCannotRun) {
  const auto names = [](const char* target, const std::string& source, const char* construct) {
    EXPECT_THAT(refusal_of(target, source), HasSubstr(construct));
  };
  names("sm_90", kernel(R"(asm("tcgen05.fence::before_thread_sync;");)"),
        "tcgen05.fence::before_thread_sync");
  names("sm_90", kernel(R"(asm("prmt.b32.later %0, 1, 2, 3;" : "=r"(*x));)"), "prmt.b32.later");
  names("sm_90", kernel(R"(asm("mov.u32 %0, %%pm0;" : "=r"(*x));)"), "%pm0");
  names("sm_90", kernel("*x = *(unsigned*)malloc(4);"), "'malloc'");
  names("sm_90", "__device__ int f(int n) { return f(n); }" + kernel("*x = f(1);"), "recursion");
  names("gfx942", kernel(R"(asm("s_nop 0");)"), "s_nop 0");
  names("gfx942", kernel("*x = __builtin_amdgcn_s_getreg(0);"), "amdgcn.s.getreg");
}

TEST(Emulator, RefusesAnUnknownKernelAndGpuCode) {
  Emulated emulated("sm_90", kernel(""));
  EXPECT_THROW(emulated.module().kernel("absent"), InputError);
  EXPECT_THROW(emulated.device().load({.kind = BinaryKind::cubin}), InputError);
}

TEST(Emulator, MemoryIsAlignedDirtyAndBounded) {
  const auto device = open_emulator(find_target("sm_90"));
  const DeviceMemory memory(*device, 10);
  EXPECT_EQ(reinterpret_cast<std::uintptr_t>(memory.get()) % 256, 0);
  device->fill(memory.get(), {DType::u16, 0x1234}, 3, nullptr);
  std::array<std::uint16_t, 6> host = {};
  device->download(host.data(), memory.get(), 10);
  EXPECT_THAT(host, ElementsAre(0x1234, 0x1234, 0x1234, testing::Ne(0), testing::Ne(0), 0));
  EXPECT_THROW(device->upload(memory.get(), host.data(), 11), ExecutionError);
  EXPECT_THROW(device->download(host.data(), host.data(), 2), ExecutionError);
  EXPECT_THROW(device->fill(memory.get(), {DType::u16, 0}, 6, nullptr), ExecutionError);
  EXPECT_THROW(device->allocate(std::size_t{1} << 60), UnavailableError);
  EXPECT_THROW(device->elapsed_us(nullptr, nullptr), UnavailableError);
}

TEST(Emulator, LaunchesFromSeveralHostThreadsDoNotCollide) {
  Emulated emulated("sm_90", kernel(R"(
    __shared__ unsigned s[64];
    s[t] = x[blockIdx.x * 64 + t];
    __syncthreads();
    x[blockIdx.x * 64 + t] = s[63 - t] + 1;)"));
  std::array<std::jthread, 4> callers;
  for (unsigned id = 0; id < callers.size(); ++id) {
    callers.at(id) = std::jthread([&emulated, id] {
      for (int repeat = 0; repeat < 10; ++repeat) {
        EXPECT_THAT(emulated.run(shape(64, 64), Words(4096, id)), Each(id + 1));
      }
    });
  }
}

}  // namespace
}  // namespace kw
