// No element can be dropped from a long f32 sum, or counted twice, unseen.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "harness/correctness/verify/verify_program.h"
#include "harness/oracle/inputs/families.h"
#include "harness/oracle/reference/reference.h"
#include "tests/support/device_test.h"
#include "tests/support/handwritten.h"

namespace kw::test {
namespace {

Graph sum_of(std::int64_t length) {
  return parse_kernel(fmt::format("kernel k(x: f32[{}]) {{\n y = sum(x)\n return y\n}}", length));
}

/// If in some round the element is ±1 and only the exact sum passes, losing or doubling it fails.
TEST(LongSum, HasEveryElementCountInARoundThatAdmitsOneValue) {
  for (const std::int64_t length : {1 << 24, (1 << 24) + 1}) {
    const Graph graph = sum_of(length);
    const InputFamily family = input_families(graph).at(1);
    std::vector<HostTensor> inputs = allocate_inputs(graph);
    std::vector<HostTensor> outputs = allocate_outputs(graph);
    std::string counted(length, 0);
    for (int round = 0; round < family.rounds; ++round) {
      family.fill(inputs, round, 5);
      const float* x = inputs[0].data<float>();
      char* const counts = counted.data();
      double sum = 0;
      for (std::int64_t i = 0; i < length; ++i) {
        sum += x[i];
        if (x[i] == 1 || x[i] == -1) ++counts[i];
      }
      for (const int error : {-1, 0, 1}) {
        outputs[0].set(0, Scalar::from_double(DType::f32, sum + error));
        EXPECT_EQ(compare_with_reference(graph, inputs, outputs, {}, Dialect::cuda)[0].mismatches,
                  error == 0 ? 0 : 1);
      }
    }
    EXPECT_TRUE(counted == std::string(length, 1));
  }
}

class PlantedInLongSum : public DeviceTest {
 protected:
  StageResult verify_with_weight(int element, int weight) const {
    const Graph graph = sum_of(1 << 24);
    Program program =
        handwritten(graph, device().info().target,
                    fmt::format("float s = 0; for (int j = i * 65536; j < (i + 1) * 65536; ++j)"
                                " s += (j == {} ? {} : 1) * x[j]; atomicAdd(y, s);",
                                element, weight),
                    8, 32);
    program.buffers[1].fill = Scalar::from_double(DType::f32, 0);
    program.numerics.foreign = true;
    return verify_program(graph, program, device(), {.quick = true});
  }
};

TEST_P(PlantedInLongSum, OneElementDroppedOrDoubledFails) {
  EXPECT_TRUE(verify_with_weight(0, 1).passed());
  for (const auto& [element, weight] : {std::pair{(1 << 24) - 1, 0}, {9'999'991, 2}}) {
    const StageResult result = verify_with_weight(element, weight);
    EXPECT_THAT(result.notes,
                testing::Contains(testing::HasSubstr("found by the 'whole numbers'")));
  }
}

INSTANTIATE_TEST_SUITE_P(, PlantedInLongSum, testing::Values(Instance{"sm_90"}, Instance{}),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace kw::test
