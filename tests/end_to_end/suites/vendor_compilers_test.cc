// The real NVRTC and hipRTC accept what we generate. Neither needs a GPU.

#include <gmock/gmock.h>

#include "codegen/generate.h"
#include "runtime/compile/compiler.h"
#include "tests/end_to_end/suites/catalog.h"
#include "tests/support/kernels.h"

namespace kw::test {
namespace {

struct Job {
  /// Empty for an AMD GPU with 64 lanes.
  std::string arch;
  const Graph* graph;
};

std::ostream& operator<<(std::ostream& stream, const Job& job) {
  return stream << (job.arch.empty() ? "hiprtc" : "nvrtc_" + job.arch) << '_' << job.graph->name;
}

std::vector<Job> jobs_for(const std::vector<Graph>& kernels,
                          const std::vector<std::string>& architectures = {"sm_90", ""}) {
  std::vector<Job> jobs;
  for (const std::string& arch : architectures) {
    for (const Graph& graph : kernels) jobs.push_back({arch, &graph});
  }
  return jobs;
}

const Target& target_for(const std::string& arch) {
  if (!arch.empty()) return find_target(arch);
  // Debian's hipRTC knows only the older.
  return find_target(compiler_status(find_target("gfx942")).available ? "gfx942" : "gfx90a");
}

class VendorCompiler : public testing::TestWithParam<Job> {
 protected:
  void SetUp() override {
    const CompilerStatus status = compiler_status(target_for(GetParam().arch));
    // `./check --strict` fails a skip that names one of these compilers.
    if (!status.available) GTEST_SKIP() << "needs NVRTC or hipRTC: " << status.reason;
  }

  static Compilation compile() {
    return compile_program(generate(*GetParam().graph, {.target = target_for(GetParam().arch)}));
  }
};

using Compiles = VendorCompiler;
using CompilesLeanly = VendorCompiler;

TEST_P(Compiles, ToKernels) { EXPECT_FALSE(compile().kernels.empty()); }

TEST_P(CompilesLeanly, WithoutSpills) {
  const Compilation compilation = compile();
  EXPECT_FALSE(compilation.kernels.empty());
  for (const KernelResources& kernel : compilation.kernels) {
    EXPECT_GT(kernel.registers, 0) << kernel.kernel;
    EXPECT_EQ(kernel.spill_bytes, 0) << kernel.kernel;
    EXPECT_EQ(kernel.stack_bytes, 0) << kernel.kernel;
  }
}

INSTANTIATE_TEST_SUITE_P(Reductions, CompilesLeanly,
                         testing::ValuesIn(jobs_for(reduction_examples())),
                         testing::PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(Workloads, CompilesLeanly,
                         testing::ValuesIn(jobs_for(benchmark_workloads())),
                         testing::PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(Ops, Compiles,
                         testing::ValuesIn(jobs_for(op_kernels(), {"sm_75", "sm_90", ""})),
                         testing::PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(Names, Compiles, testing::ValuesIn(jobs_for(awkwardly_named_kernels())),
                         testing::PrintToStringParamName());

// ptxas loses their overflow, which only a GPU would show.
TEST(Nvrtc, IsGivenNoWayToNegateIn16Bits) {
  const CompilerStatus status = compiler_status(Dialect::cuda);
  if (!status.available) GTEST_SKIP() << "needs NVRTC or hipRTC: " << status.reason;
  for (const char* dtype : {"i16", "u16", "i32"}) {
    const std::string text = std::string("kernel k(x: ") + dtype + R"([1], f: f32[1]) {
      a = where(((-x >> 15) & 1) != 0, f, 3)
      b = cast(abs(x), i64)
      return a, b
    })";
    EXPECT_THAT(assembly_text(generate(parse_kernel(text), {.target = find_target("sm_90")})),
                testing::Not(testing::ContainsRegex("(neg|abs)\\.s16")))
        << dtype;
  }
}

TEST(Nvrtc, IsGivenNoAsynchronousCopyForTuring) {
  const CompilerStatus status = compiler_status(find_target("t4"));
  if (!status.available) GTEST_SKIP() << "needs NVRTC or hipRTC: " << status.reason;
  const Graph transposes =
      parse_kernel("kernel k(x: f32[512, 512]) {\n y = transpose(x, [1, 0])\n return y }");
  EXPECT_THAT(generate(transposes, {.target = find_target("a100")}).source,
              testing::HasSubstr("cp.async"));
  EXPECT_FALSE(
      compile_program(generate(transposes, {.target = find_target("t4")})).kernels.empty());
}

class AmdAssembly : public testing::Test {
 protected:
  void SetUp() override {
    const CompilerStatus status = compiler_status(target_for(""));
    if (!status.available) GTEST_SKIP() << "needs NVRTC or hipRTC: " << status.reason;
  }

  static std::string of(const std::string& text, const std::string& schedule = {}) {
    return assembly_text(
        generate(parse_kernel(text), {.target = target_for(""), .schedule = schedule}));
  }
};

// `v_fma_mixlo_f16 a, b, 0` loses a product's -0. `v_div_fixup_f16` ends a division that misrounds.
TEST_F(AmdAssembly, RoundsToHalfInAnInstructionOfItsOwn) {
  const std::string assembly =
      of(R"(kernel k(a: f32[4096], b: f32[4096], c: f16[4096], d: f16[4096]) {
    product = cast(a * b, f16)
    quotient = c / d
    return product, quotient
  })");
  EXPECT_THAT(assembly, testing::HasSubstr("v_cvt_f16_f32"));
  EXPECT_THAT(assembly, testing::HasSubstr("v_div_fmas_f32"));
  EXPECT_THAT(assembly, testing::Not(testing::ContainsRegex("v_fma_mix(lo|hi)|v_div_fixup_f16")));
}

TEST_F(AmdAssembly, EveryWaveWaitsForItsStoresBeforeTheTicketIsTaken) {
  const std::string assembly = of(
      "kernel k(x: f32[256, 65536]) {\n y = sum(x, axis=0)\n return y }", "finish=ticket,split=4");
  const std::size_t ticket = assembly.find("global_atomic_inc");
  ASSERT_NE(ticket, std::string::npos);
  const std::size_t barrier = assembly.rfind("s_barrier", ticket);
  const std::size_t store = assembly.rfind("global_store", barrier);
  ASSERT_LT(store, barrier);
  EXPECT_THAT(assembly.substr(store, barrier - store), testing::HasSubstr("s_waitcnt vmcnt(0)"));
}

}  // namespace
}  // namespace kw::test
