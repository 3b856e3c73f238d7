// Every op in each dtype that it takes, and every cast, against the reference.

#include <cmath>
#include <future>
#include <mutex>
#include <random>
#include <set>

#include "codegen/generate.h"
#include "harness/correctness/verify/verify_program.h"
#include "ir/dtype.h"
#include "ir/float_formats.h"
#include "ops/registry.h"
#include "runtime/compile/compiler.h"
#include "tests/end_to_end/suites/catalog.h"
#include "tests/support/device_test.h"

namespace kw::test {
namespace {

std::vector<Scalar> edge_values(DType dtype) {
  std::vector<double> magnitudes = {0, 1, 2, 3, 7, 8, 15, 16, 31, 32, 63, 64, 100, kInf};
  if (is_float(dtype)) {
    const FloatFormat& format = float_format(dtype);
    magnitudes.insert(magnitudes.end(),
                      {0.5, 1.5, 2.5, 0.49999997, 1e-4, 88.5, 1e4, kNan, format.largest,
                       format.smallest_normal, format.smallest_subnormal});
  }
  std::vector<Scalar> values;
  for (const double magnitude : magnitudes) {
    values.push_back(Scalar::from_double(dtype, magnitude));
    values.push_back(Scalar::from_double(dtype, -magnitude));
  }
  return values;
}

Scalar from_bits(DType dtype, std::uint64_t bits) {
  const int width = dtype == DType::boolean ? 1 : 8 * size_of(dtype);
  return {dtype, bits & ~std::uint64_t{0} >> (64 - width)};
}

Scalar ordinary_value(DType dtype, std::mt19937_64& random) {
  const auto bits = static_cast<std::int64_t>(random());
  if (is_float(dtype)) return Scalar::from_double(dtype, std::ldexp(bits, -61));
  return from_bits(dtype, bits >> random() % 64);
}

/// The first two operands run through every pair of edge values, and then through ordinary ones.
void fill_operand(HostTensor& tensor, int position, std::mt19937_64& random) {
  const std::vector<Scalar> edges = edge_values(tensor.dtype());
  const std::int64_t count = std::ssize(edges);
  for (std::int64_t i = 0; i < tensor.size(); ++i) {
    const std::uint64_t edge = position == 0 ? i : position == 1 ? i / count : random();
    tensor.set(i, i < count * count ? edges[edge % count] : ordinary_value(tensor.dtype(), random));
  }
}

/// On a tie of some narrower type or one step beside it, where rounding twice goes wrong.
Scalar near_tie(DType dtype, std::mt19937_64& random) {
  constexpr int kSignificandBits[] = {3, 4, 8, 11, 24, 53};
  const int bits = kSignificandBits[random() % std::size(kSignificandBits)];
  const std::uint64_t tie = (random() | std::uint64_t{1} << 63) >> (63 - bits) | 1;
  const int leading_bit = static_cast<int>(random() % 100) - 32;
  const double sign = random() % 2 == 0 && !is_unsigned_integer(dtype) ? -1 : 1;
  const Scalar value = Scalar::from_double(dtype, sign * std::ldexp(tie, leading_bit - bits));
  return from_bits(dtype, value.bits + random() % 3 - 1);
}

/// Every value of a narrow type; of a wide one, the edges, ties and random bits.
void fill_cast_operand(HostTensor& tensor, std::mt19937_64& random) {
  const DType dtype = tensor.dtype();
  const std::vector<Scalar> edges = edge_values(dtype);
  for (std::int64_t i = 0; i < tensor.size(); ++i) {
    tensor.set(i, size_of(dtype) <= 2     ? from_bits(dtype, i)
                  : i < std::ssize(edges) ? edges[i]
                  : i % 4 == 0            ? from_bits(dtype, random())
                                          : near_tie(dtype, random));
  }
}

std::vector<std::string> kernels_of_group(const std::string& group) {
  std::vector<std::string> names = names_of(op_kernels());
  std::erase_if(names, [&](const std::string& name) { return !name.starts_with(group); });
  return names;
}

TEST(OpKernels, CallEveryOpOfTheRegistry) {
  std::set<const OpDef*> called;
  for (const Graph& graph : op_kernels()) {
    for (const Output& output : graph.outputs) called.insert(graph.nodes[output.node].op);
  }
  for (const OpDef& op : builtin_ops().all()) {
    EXPECT_TRUE(called.contains(&op)) << op.name << " needs its attributes in catalog.cc";
  }
  EXPECT_EQ(kernels_of_group("casts").size(), all_dtypes().size());
}

/// Fills the cache on every core. A kernel that does not compile is left for its test to report.
void compile_ahead(const Target& target) {
  std::vector<std::future<Compilation>> compilations;
  for (const Graph& graph : op_kernels()) {
    compilations.push_back(std::async(
        std::launch::async, [&] { return compile_program(generate(graph, {.target = target})); }));
  }
}

class OpKernel : public DeviceTest {
 protected:
  void SetUp() override {
    DeviceTest::SetUp();
    // Otherwise a GPU would spend most of these tests waiting for the compiler.
    static std::once_flag once;
    if (!is_emulated() && !IsSkipped()) std::call_once(once, compile_ahead, device().info().target);
  }

  TestKernel generated() const { return {find_kernel(op_kernels(), subject()), device()}; }

  std::mt19937_64 random_{1};
};

using EveryOp = OpKernel;
using EveryElementwiseOp = OpKernel;
using EveryCast = OpKernel;

TEST_P(EveryOp, Verifies) {
  const TestKernel ops = generated();
  // These have many launches, and indexing_test.cc gives them every family of inputs.
  const bool quick = is_emulated() && subject().starts_with("indexing");
  const StageResult result = verify_program(ops.graph(), ops.program(), device(), {.quick = quick});
  EXPECT_TRUE(result.passed()) << to_string(result);
}

TEST_P(EveryElementwiseOp, IsRightOnEdgeValues) {
  const TestKernel ops = generated();
  std::vector<HostTensor> inputs;
  for (const Input& input : ops.graph().inputs) {
    const std::string& name = ops.graph().nodes[input.node].name;
    const int position = name == "x0" ? 0 : name == "x1" ? 1 : 2;
    fill_operand(inputs.emplace_back(ops.graph(), input), position, random_);
  }
  EXPECT_TRUE(ops.agrees_with_reference(inputs));
}

TEST_P(EveryCast, RoundsOnceAndSaturates) {
  const TestKernel casts = generated();
  std::vector<HostTensor> inputs;
  fill_cast_operand(inputs.emplace_back(casts.graph(), casts.graph().inputs[0]), random_);
  EXPECT_TRUE(casts.agrees_with_reference(inputs));
}

/// Before sm_80, floats are narrowed and compared by other code. No group means all groups.
std::vector<Instance> on_turing(const std::string& group) {
  std::vector<Instance> instances;
  for (const std::string& name : kernels_of_group(group)) {
    if ((group.empty() && !name.starts_with("indexing")) || name.ends_with("f16") ||
        name.ends_with("f32"))
      instances.push_back({"sm_75", name});
  }
  return instances;
}

INSTANTIATE_TEST_SUITE_P(Turing, EveryOp, testing::ValuesIn(on_turing("")),
                         testing::PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(Turing, EveryElementwiseOp, testing::ValuesIn(on_turing("elementwise")),
                         testing::PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(Turing, EveryCast, testing::ValuesIn(on_turing("casts")),
                         testing::PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(, EveryOp, testing::ValuesIn(on_each_device(names_of(op_kernels()))),
                         testing::PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(, EveryElementwiseOp,
                         testing::ValuesIn(on_each_device(kernels_of_group("elementwise"))),
                         testing::PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(, EveryCast, testing::ValuesIn(on_each_device(kernels_of_group("casts"))),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace kw::test
