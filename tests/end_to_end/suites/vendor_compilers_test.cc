// The real NVRTC and hipRTC accept what we generate. Neither needs a GPU.

#include <gmock/gmock.h>

#include "codegen/generate.h"
#include "runtime/compile/compiler.h"
#include "tests/end_to_end/suites/catalog.h"
#include "tests/support/kernels.h"

namespace kw::test {
namespace {

struct Job {
  Dialect dialect;
  const Graph* graph;
};

std::ostream& operator<<(std::ostream& stream, const Job& job) {
  return stream << (job.dialect == Dialect::cuda ? "nvrtc_" : "hiprtc_") << job.graph->name;
}

std::vector<Job> for_both_compilers(const std::vector<Graph>& kernels) {
  std::vector<Job> jobs;
  for (const Dialect dialect : {Dialect::cuda, Dialect::hip}) {
    for (const Graph& graph : kernels) jobs.push_back({dialect, &graph});
  }
  return jobs;
}

const Target& target_for(Dialect dialect) {
  if (dialect == Dialect::cuda) return find_target("sm_90");
  // Both have 64 lanes, and Debian's hipRTC knows only the older.
  return find_target(compiler_status(find_target("gfx942")).available ? "gfx942" : "gfx90a");
}

class VendorCompiler : public testing::TestWithParam<Job> {
 protected:
  void SetUp() override {
    const CompilerStatus status = compiler_status(target_for(GetParam().dialect));
    // `./check --strict` fails a skip that names one of these compilers.
    if (!status.available) GTEST_SKIP() << "needs NVRTC or hipRTC: " << status.reason;
  }

  static Compilation compile() {
    return compile_program(generate(*GetParam().graph, {.target = target_for(GetParam().dialect)}));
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
                         testing::ValuesIn(for_both_compilers(reduction_examples())),
                         testing::PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(Workloads, CompilesLeanly,
                         testing::ValuesIn(for_both_compilers(benchmark_workloads())),
                         testing::PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(Ops, Compiles, testing::ValuesIn(for_both_compilers(op_kernels())),
                         testing::PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(Names, Compiles,
                         testing::ValuesIn(for_both_compilers(awkwardly_named_kernels())),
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

}  // namespace
}  // namespace kw::test
