// The suites are worth nothing unless their helpers can fail.

#include "tests/support/device_test.h"

namespace kw::test {
namespace {

TEST(Holds, TellsEveryWrongElement) {
  HostTensor tensor({DType::f32, {2, 3}});
  Values{1, kInf, kNan}.set(3, 5).write(tensor);
  EXPECT_TRUE(holds(tensor, {1, kInf, -kNan, 5, kInf, kNan}));
  EXPECT_STREQ(holds(tensor, {1, kInf, kNan}).message(),
               "element [1, 0] of f32[2, 3] is 5.0, not 1.0");
  EXPECT_FALSE(holds(tensor, {1, -kInf, kNan, 5, kInf, kNan}, 0.1));
  EXPECT_FALSE(holds(tensor, {1, kInf, kNan, 5, kInf, 0}, 0.1));
  EXPECT_FALSE(holds(tensor, {kNan, kInf, kNan, 5, kInf, kNan}));
  EXPECT_TRUE(holds(tensor, {1, kInf, kNan, 5.1, kInf, kNan}, 0.03));
  EXPECT_FALSE(holds(tensor, {1, kInf, kNan, 5.1, kInf, kNan}, 0.01));
}

using Helpers = DeviceTest;

TEST_P(Helpers, FailAKernelThatComputesSomethingElse) {
  const TestKernel right = kernel("kernel k(x: f32[3]) {\n y = max(x)\n return y\n}");
  const TestKernel other = kernel("kernel k(x: f32[3]) {\n y = min(x)\n return y\n}");
  const TestKernel wrong(right.graph(), other.program(), device());
  const std::vector<HostTensor> inputs = right.make_inputs({{1, 2, 3}});
  EXPECT_TRUE(right.agrees_with_reference(inputs));
  EXPECT_FALSE(wrong.agrees_with_reference(inputs));
  EXPECT_FALSE(wrong.gives({{1, 2, 3}}, {{3}}));
  EXPECT_FALSE(wrong.verifies());
}

INSTANTIATE_TEST_SUITE_P(, Helpers, testing::ValuesIn(on_each_device()),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace kw::test
