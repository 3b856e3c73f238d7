#include "runtime/compile/compiler.h"

#include <filesystem>
#include <future>

#include "runtime/compile/module_image.h"
#include "runtime/compile/object_jit.h"
#include "runtime/launch/host_abi.h"
#include "runtime/launch/host_module.h"
#include "support/files.h"
#include "tests/runtime/test_support.h"

namespace kw {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

constexpr const char* kMultiplyAdd =
    R"(extern "C" __global__ void multiply_add(float* x) { x[0] = x[1] * x[2] + x[3]; })";

// `spilling` keeps more values alive than a thread of so large a block has registers.
constexpr const char* kResourceKernels = R"(
extern "C" __global__ void tiled(float* x) {
  __shared__ float tile[256];
  tile[threadIdx.x] = x[threadIdx.x];
  __syncthreads();
  x[threadIdx.x] = tile[255 - threadIdx.x];
}
extern "C" __global__ void __launch_bounds__(1024) spilling(volatile float* x) {
  float held[160];
#pragma unroll
  for (int i = 0; i < 160; ++i) held[i] = x[threadIdx.x + i];
#pragma unroll
  for (int i = 0; i < 160; ++i) x[threadIdx.x + i] = held[159 - i];
})";

class Compiler : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    if (const CompilerStatus status = compiler_status(target); !status.available) {
      GTEST_SKIP() << status.reason;
    }
  }

  const Target& target = find_target(GetParam());
  const bool cuda = target.dialect == Dialect::cuda;
  ScopedCache cache;
};

INSTANTIATE_TEST_SUITE_P(Real, Compiler, testing::Values("sm_90", "gfx90a"),
                         [](const auto& info) { return info.param; });

TEST_P(Compiler, ReportsResourcesAlsoFromTheCache) {
  const Compilation first = compile_source(kResourceKernels, target);
  EXPECT_FALSE(first.binary.from_cache);
  EXPECT_EQ(first.log, "");
  ASSERT_EQ(first.kernels.size(), 2);
  const KernelResources& spilling = first.kernels[0];
  const KernelResources& tiled = first.kernels[1];
  EXPECT_EQ(spilling.kernel, "spilling");
  EXPECT_GT(spilling.spill_bytes, 0);
  EXPECT_GT(spilling.stack_bytes, 0);
  EXPECT_GT(spilling.registers, tiled.registers);
  EXPECT_GT(tiled.registers, 0);
  EXPECT_EQ(tiled, (KernelResources{"tiled", tiled.registers, 1024, 0, 0}));

  const Compilation second = compile_source(kResourceKernels, target);
  EXPECT_TRUE(second.binary.from_cache);
  EXPECT_EQ(second.binary.bytes, first.binary.bytes);
  EXPECT_EQ(second.kernels, first.kernels);
}

TEST_P(Compiler, AnyChangeIsAMiss) {
  const auto hits = [](const std::string& source, const Target& target, CompileOptions options) {
    return compile_source(source, target, options).binary.from_cache;
  };
  EXPECT_FALSE(hits(kMultiplyAdd, target, {}));
  const std::string entry = cache.entries().at(0);
  EXPECT_TRUE(hits(kMultiplyAdd, target, {}));
  EXPECT_FALSE(hits(kMultiplyAdd + std::string(" "), target, {}));
  EXPECT_FALSE(hits(kMultiplyAdd, target, {.math = MathMode::fast}));
  EXPECT_FALSE(hits(kMultiplyAdd, find_target(cuda ? "sm_80" : "gfx1030"), {}));
  write_file_atomically(entry, read_file(entry).substr(0, 500));
  EXPECT_FALSE(hits(kMultiplyAdd, target, {}));
}

TEST_P(Compiler, ContractsOnlyInFastMath) {
  Program program = {.target = target, .source = kMultiplyAdd};
  const auto fused = ContainsRegex(cuda ? "fma\\.rn" : "v_(fma|fmac|mac)_f32");
  const std::string strict = assembly_text(program);
  EXPECT_THAT(strict, HasSubstr(cuda ? "mul.rn.f32" : "v_mul_f32"));
  EXPECT_THAT(strict, Not(fused));
  EXPECT_EQ(strict.find('\0'), std::string::npos);
  program.numerics.math = MathMode::fast;
  EXPECT_THAT(assembly_text(program), fused);
}

TEST_P(Compiler, RejectsBadSourceWithItsMessages) {
  EXPECT_ERROR(InputError, compile_source("__global__ void k() { missing(); }", target), "missing");
  EXPECT_ERROR(InputError, compile_source(std::string_view("k\0e\0", 4), target), "zero byte");
}

TEST_P(Compiler, KeepsWarningsAndTakesWindowsText) {
  const std::string source = "\xEF\xBB\xBF#warning take care\r\n" + std::string(kMultiplyAdd);
  EXPECT_THAT(compile_source(source, target).log, HasSubstr("take care"));
  EXPECT_THAT(compile_source(source, target).log, HasSubstr("take care"));
}

TEST_P(Compiler, RefusesAnUnknownArchitecture) {
  Target unknown = target;
  unknown.arch = cuda ? "sm_999" : "gfx9999";
  EXPECT_THAT(compiler_status(unknown).reason, HasSubstr(unknown.arch));
  EXPECT_ERROR(UnavailableError, compile_source(kMultiplyAdd, unknown), unknown.arch);
}

TEST_P(Compiler, CompilesOnSeveralThreads) {
  std::vector<std::future<Compilation>> results;
  for (const std::string name : {"k0", "k1", "k2"}) {
    results.push_back(std::async(std::launch::async, [this, name] {
      return compile_source("extern \"C\" __global__ void " + name + "() {}", target);
    }));
  }
  for (std::size_t i = 0; i < results.size(); ++i) {
    EXPECT_EQ(results[i].get().kernels.at(0).kernel, "k" + std::to_string(i));
  }
}

// hipRTC brings another LLVM into the process.
TEST_P(Compiler, SharesAProcessWithOrc) {
  for (std::size_t buffers = 0; buffers < 2; ++buffers) {
    const HostTable table = {};
    const JitSymbol symbols[] = {{std::string(kHostTableSymbol), &table}};
    const JitObject object(host_module_object({.buffers = std::vector<Buffer>(buffers)}), symbols);
    const std::string source = kMultiplyAdd + std::string(buffers, ' ');
    EXPECT_EQ(compile_source(source, target).kernels.size(), 1);
    auto* entry = reinterpret_cast<HostEntry*>(object.find(kHostEntrySymbol));
    EXPECT_EQ(entry(nullptr, buffers, nullptr), 0);
  }
}

TEST_P(Compiler, ItsOutputIsAModuleImageUntilItIsCutShort) {
  const Binary binary = compile_source(kMultiplyAdd, target).binary;
  EXPECT_EQ(read_module_image(binary.bytes, find_target("sm_90")).kind, binary.kind);
  for (const std::size_t bytes : {std::size_t{10}, binary.bytes.size() - 1}) {
    EXPECT_ERROR(InputError, read_module_image(binary.bytes.substr(0, bytes), find_target("sm_90")),
                 "cut short");
  }
}

TEST(Hiprtc, RefusesOrCompilesEveryTargetWithoutCrashing) {
  if (const CompilerStatus status = compiler_status(Dialect::hip); !status.available) {
    GTEST_SKIP() << status.reason;
  }
  for (const char* arch :
       {"gfx908", "gfx942", "gfx950", "gfx1036", "gfx1100", "gfx1151", "gfx1201"}) {
    const Target target = {.arch = arch, .dialect = Dialect::hip};
    if (compiler_status(target).available) {
      EXPECT_EQ(compile_source(kMultiplyAdd, target).kernels.size(), 1) << arch;
    } else {
      EXPECT_ERROR(UnavailableError, compile_source(kMultiplyAdd, target), "a later ROCm");
    }
  }
}

TEST(Nvrtc, AnotherVersionIsAMissAndGetsItsOwnOptions) {
  if (!has_stand_in("nvrtc_12.1", "libnvrtc.so.12")) GTEST_SKIP() << "no nvrtc.h to build with";
  const ScopedCache cache;
  const auto compile_with = [](const std::string& version) {
    const ScopedVariable root("KW_CUDA_ROOT", stand_in_root("nvrtc_" + version));
    EXPECT_EQ(compiler_status(Dialect::cuda).version, "NVRTC " + version);
    return compile_source(kMultiplyAdd, find_target("sm_90")).binary;
  };
  EXPECT_THAT(compile_with("12.1").bytes,
              AllOf(StartsWith("12.1"), Not(HasSubstr("--minimal")), Not(HasSubstr("--no-cache"))));
  EXPECT_THAT(compile_with("12.9").bytes,
              AllOf(StartsWith("12.9"), HasSubstr("--minimal"), HasSubstr("--no-cache")));
  EXPECT_TRUE(compile_with("12.1").from_cache);
}

TEST(Nvrtc, ALibraryReplacedInPlaceIsAMiss) {
  if (!has_stand_in("nvrtc_12.1", "libnvrtc.so.12")) GTEST_SKIP() << "no nvrtc.h to build with";
  const ScopedCache cache;
  const ScopedVariable root("KW_CUDA_ROOT", cache.folder());
  std::filesystem::create_directories(cache.folder() + "/lib");
  const std::string library = cache.folder() + "/lib/libnvrtc.so.12";
  const std::string contents = read_file(stand_in_root("nvrtc_12.1") + "/lib/libnvrtc.so.12");
  write_file_atomically(library, contents);
  compile_source(kMultiplyAdd, find_target("sm_90"));
  EXPECT_TRUE(compile_source(kMultiplyAdd, find_target("sm_90")).binary.from_cache);
  write_file_atomically(library, contents + "patched");
  EXPECT_FALSE(compile_source(kMultiplyAdd, find_target("sm_90")).binary.from_cache);
}

TEST(CompileProgram, NoSourceNeedsNoCompiler) {
  EXPECT_EQ(compile_program({.target = {.arch = "sm_999"}}).binary.bytes, "");
}

}  // namespace
}  // namespace kw
