#include "tests/support/device_test.h"

#include <gmock/gmock.h>

#include "harness/oracle/reference/accepted_ranges.h"
#include "harness/oracle/reference/reference.h"
#include "harness/timing/bench/instruments.h"
#include "harness/timing/tune/tune_kernel.h"
#include "harness/timing/tune/worker_runner.h"
#include "ir/syntax/parser.h"
#include "ops/registry.h"
#include "runtime/compile/compiler.h"

namespace kw::test {
namespace {

using testing::Contains;
using testing::HasSubstr;

class Checks : public DeviceTest {
 protected:
  DeviceMemory uploaded(const HostTensor& tensor) const {
    DeviceMemory memory(device(), tensor.bytes().size());
    device().upload(memory.get(), tensor.bytes().data(), memory.bytes());
    return memory;
  }

  /// Gives the reference's outputs, with some elements a few steps off and some of any bits, to
  /// both judges.
  void expect_same_verdict(const std::string& text, const Numerics& numerics) {
    const Graph graph = parse_kernel(text);
    const Dialect dialect = device().info().target.dialect;
    DeviceChecks checks(device());
    std::vector<HostTensor> inputs = allocate_inputs(graph);
    for (const InputFamily& family : input_families(graph)) {
      family.fill(inputs, 0, 0);
      std::vector<HostTensor> got = evaluate_reference(graph, inputs);
      for (std::int64_t i = 5; i < got[0].size(); ++i) {
        Scalar value = got[0].get(i);
        const std::uint64_t sign = std::uint64_t{1} << (8 * size_of(value.dtype) - 1);
        const std::uint64_t changes[] = {value.bits + 1, value.bits - 1,    value.bits + 9,
                                         value.bits,     value.bits ^ sign, ~std::uint64_t{0}};
        value.bits = changes[i % 6] & (value.dtype == DType::boolean ? 1 : 2 * sign - 1);
        got[0].set(i, value);
      }
      const OutputComparison host =
          std::move(compare_with_reference(graph, inputs, got, numerics, dialect)[0]);
      const auto ranges = accepted_ranges(graph, inputs, numerics, dialect);
      const DeviceChecks::Tally tally =
          checks.compare(got[0].dtype(), got[0].size(), uploaded(got[0]).get(),
                         uploaded(ranges[0].low).get(), uploaded(ranges[0].high).get());
      ASSERT_EQ(tally.wrong, host.mismatches) << text << '\n' << family.name;
      if (tally.wrong != 0) {
        EXPECT_EQ(tally.first_wrong, host.first_mismatches[0].index[0]);
      }
    }
  }
};

TEST_P(Checks, AgreeWithTheHostOnEveryType) {
  const auto kernel = [](const std::string& input, const std::string& value) {
    return "kernel k(x: " + input + ") {\n y = " + value + "\n return y\n}";
  };
  for (const MathMode math : {MathMode::strict, MathMode::fast}) {
    for (const std::string type : {"f16", "bf16", "f32", "f64"}) {
      expect_same_verdict(kernel(type + "[60, 7]", "sum(x, axis=1)"), {math, 7});
      expect_same_verdict(kernel(type + "[60]", "log(x) * x"), {math});
    }
    for (const std::string type : {"bool", "i8", "u16", "i32", "i64", "u64", "f8e4m3", "f8e5m2"}) {
      expect_same_verdict(kernel("f32[60, 7]", "cast(sum(x, axis=1), " + type + ")"), {math, 7});
    }
  }
}

TEST_P(Checks, SeeOneElementOfSeveralBlocks) {
  HostTensor tensor({DType::u64, {20'000}});
  std::ranges::fill(tensor.bytes(), std::byte{0});
  const DeviceMemory zeros = uploaded(tensor);
  DeviceChecks checks(device());
  std::set<std::uint64_t> digests{checks.digest(zeros)};
  for (const std::int64_t index : {0, 12'345, 19'999}) {
    tensor.data<std::uint64_t>()[index] = 1;
    const DeviceMemory changed = uploaded(tensor);
    const DeviceChecks::Tally tally =
        checks.compare(DType::u64, tensor.size(), changed.get(), zeros.get(), zeros.get());
    EXPECT_EQ(tally.wrong, 1);
    EXPECT_EQ(tally.first_wrong, index);
    EXPECT_TRUE(digests.insert(tally.digest).second);
    tensor.data<std::uint64_t>()[index] = 0;
  }
}

INSTANTIATE_TEST_SUITE_P(Tune, Checks, testing::ValuesIn(on_each_device()),
                         testing::PrintToStringParamName());

class VendorCompiler : public testing::TestWithParam<const char*> {};

TEST_P(VendorCompiler, TakesTheKernelsOfTheTunerAndTheTimer) {
  const Target& target = find_target(GetParam());
  if (const CompilerStatus status = compiler_status(target); !status.available) {
    GTEST_SKIP() << status.reason;
  }
  std::vector<std::string> names;
  for (const Program& program :
       {device_checks_program(target), instruments_program(target), eviction_program(target)}) {
    for (const KernelResources& kernel : compile_program(program).kernels) {
      names.push_back(kernel.kernel);
      EXPECT_EQ(kernel.spill_bytes, 0) << kernel.kernel;
    }
  }
  EXPECT_THAT(names, testing::ElementsAre("kw_check_1", "kw_check_2", "kw_check_4", "kw_check_8",
                                          kClockKernel, kGateKernel, kEvictionKernel));
}

INSTANTIATE_TEST_SUITE_P(Tune, VendorCompiler, testing::Values("sm_90", "gfx942"));

/// With real workers, checks and `verify`, and the times of paced_worker.cc.
StageResult tune_on_emulator(const Graph& graph, SpaceOptions space) {
  WorkerRunner runner({"emulator"}, MathMode::strict, {.quick = true}, 2, 600, KW_PACED_WORKER);
  space.codegen.target = runner.begin(graph);
  return tune_kernel(graph, runner, {.space = std::move(space), .search = {.budget_seconds = 600}});
}

TEST(TuneOnEmulator, RejectsAndNamesTheExamplesFastWrongCandidate) {
  const Graph graph =
      parse_file("examples/bench/tunable.kw", builtin_ops(), {{{"rows", "2"}, {"unroll", "4"}}})
          .at(0);
  const StageResult result = tune_on_emulator(
      graph, {.set = "rows=2,unroll=4", .axes = {{"block", {"128", "512", "1024"}}}});
  ASSERT_TRUE(result.passed()) << to_string(result);
  EXPECT_EQ(result.detail<std::string>("params"), "block=512,unroll=4");
  EXPECT_THAT(result.notes, Contains(HasSubstr("rejected block=1024: mismatch: on the '")));
}

TEST(TuneOnEmulator, ChecksSchedulesWithScratchAndCounters) {
  const Graph graph = parse_kernel(
      "kernel k(x: bf16[3, 2000]) {\n y = softmax(x, axis=1)\n z = argmax(x, axis=1)\n"
      " s = sum(x, axis=1)\n return y, z, s\n}");
  const StageResult result =
      tune_on_emulator(graph, {.codegen = {.schedule = "split=2,residency=launches"},
                               .axes = {{"finish", {"ticket", "launch"}}}});
  ASSERT_TRUE(result.passed()) << to_string(result);
  EXPECT_EQ(result.detail<std::int64_t>("checked"), 3) << to_string(result);
}

}  // namespace
}  // namespace kw::test
