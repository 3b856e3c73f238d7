// Faults of sums and statistics: lost lanes, narrow accumulators, cancellation, drift, reused
// scratch.

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "ir/dtype.h"
#include "tests/end_to_end/suites/lines.h"

namespace kw::test {
namespace {

class Reduces : public DeviceTest {
 protected:
  TestKernel reduction(std::string_view op, const std::string& type) const {
    return kernel(fmt::format("kernel reduce(x: {}) {{\n y = {}(x)\n return y\n}}", type, op));
  }
};

TEST_P(Reduces, OddWidths) {
  for (const double width : {33, 48, 65, 80, 1000}) {
    EXPECT_TRUE(reduction("sum", fmt::format("f32[{}]", width)).gives({{1}}, {{width}}));
  }
}

TEST_P(Reduces, AllSixtyFourLanes) {
  EXPECT_TRUE(reduction("sum", "f32[64]").gives({Values::generate(64, index_of)}, {{2016}}));
}

TEST_P(Reduces, InAWideAccumulator) {
  EXPECT_TRUE(reduction("sum", "bf16[4096]").gives({{1}}, {{4096}}));
  EXPECT_TRUE(reduction("mean", "f16[1024]").gives({{100}}, {{100}}));
}

TEST_P(Reduces, BoolsToACount) {
  const std::vector<HostTensor> outputs = reduction("sum", "bool[512]").run({Values{1}});
  EXPECT_EQ(outputs[0].get(0), Scalar::from_int(DType::i64, 512));
}

TEST_P(Reduces, AVarianceBesideALargeMean) {
  EXPECT_TRUE(reduction("var", "f32[4]").gives({{100000, 100001, 100002, 100003}}, {{1.25}}));
}

TEST_P(Reduces, TwiceThroughTheSameScratch) {
  for (const int width : {96, 1024, 65536}) {
    const TestKernel statistics = kernel(fmt::format(R"(kernel statistics(x: f32[2, {}]) {{
      m = mean(x, axis=1, keepdims=true)
      v = mean((x - m) * (x - m), axis=1)
      return m, v
    }})",
                                                     width));
    EXPECT_TRUE(statistics.gives({{1, 3}}, {{2}, {1}})) << width;
    EXPECT_TRUE(statistics.verifies()) << width;
  }
}

TEST_P(Reduces, ToTheSameBitsOnEveryRun) {
  // The emulator runs few blocks at once, so more runs would hardly vary their order.
  const int runs = is_emulated() ? 5 : 100;
  const Values mixed = Values::generate(
      1 << 22, [](std::int64_t i) { return std::ldexp(std::sin(index_of(i)), i % 23); });
  for (const char* call : {"sum(x)", "sum(x, axis=0)", "var(x)"}) {
    const TestKernel reduce =
        kernel(fmt::format("kernel reduce(x: f32[131072, 32]) {{\n y = {}\n return y\n}}", call));
    const std::vector<HostTensor> inputs = reduce.make_inputs({mixed});
    const std::vector<HostTensor> first = reduce.run(inputs);
    for (int run = 1; run < runs; ++run) {
      ASSERT_TRUE(std::ranges::equal(reduce.run(inputs)[0].bytes(), first[0].bytes())) << call;
    }
  }
}

INSTANTIATE_TEST_SUITE_P(, Reduces, testing::ValuesIn(on_each_device()),
                         testing::PrintToStringParamName());

using Sums = LinesTest;

constexpr const char* kSum = "y = sum(x, axis=1)\n return y";

TEST_P(Sums, CountEveryElementInAWideAccumulator) {
  // In the narrow types, a running sum of these would soon stall or wrap.
  const double term = is_float(dtype()) ? 0.25 : dtype() == DType::boolean ? 1 : 127;
  EXPECT_TRUE(lines_kernel(kSum).gives({{term}}, {{term * index_of(length())}}));
}

TEST_P(Sums, TakeEverySeamOnce) {
  const TestKernel sum = lines_kernel(kSum);
  const auto plant = [](std::int64_t seam, const Setter& set) { set(seam, 1); };
  for (const Planted& round : at_every_seam(0, plant)) ASSERT_TRUE(sum.gives({round.input}, {{1}}));
}

TEST_P(Sums, Verify) { EXPECT_TRUE(lines_kernel(kSum).verifies()); }

INSTANTIATE_TEST_SUITE_P(, Sums,
                         testing::ValuesIn(on_each_device(
                             line_subjects({DType::f16, DType::bf16, DType::i8, DType::boolean}))),
                         testing::PrintToStringParamName());

using Statistics = LinesTest;

constexpr const char* kStatistics = "m = mean(x, axis=1)\n v = var(x, axis=1)\n return m, v";

TEST_P(Statistics, DoNotCancelBesideALargeMean) {
  // Each type holds its offset + 3 exactly. The mean of squares would lose every digit in the wide
  // ones, and the sum would overflow in f16.
  const double offset = dtype() == DType::f64 ? 1e12 : dtype() == DType::f32 ? 1e5 : 1000;
  double mean = 0;
  double mean_square = 0;
  for (std::int64_t i = 0; i < length(); ++i) {
    mean += index_of(i % 4) / index_of(length());
    mean_square += index_of(i % 4 * (i % 4)) / index_of(length());
  }
  const Values input = along_lines([&](std::int64_t i) { return offset + index_of(i % 4); });
  const std::vector<HostTensor> outputs = lines_kernel(kStatistics).run({input});
  EXPECT_TRUE(holds(outputs[0], {offset + mean}, 1e-3));
  // A stable method errs by about mean / deviation * 2^-24, which is 0.5% in f32.
  EXPECT_TRUE(holds(outputs[1], {mean_square - mean * mean}, 0.02));
}

TEST_P(Statistics, TheMeanKeepsAnInfinity) {
  const TestKernel statistics = lines_kernel(kStatistics);
  const auto plant = [](std::int64_t seam, const Setter& set) { set(seam, -kInf); };
  for (const Planted& round : at_every_seam(1, plant)) {
    ASSERT_TRUE(statistics.gives({round.input}, {{-kInf}, {kNan}}));
  }
}

TEST_P(Statistics, Verify) { EXPECT_TRUE(lines_kernel(kStatistics).verifies()); }

INSTANTIATE_TEST_SUITE_P(, Statistics,
                         testing::ValuesIn(on_each_device(line_subjects({DType::f16, DType::f64}))),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace kw::test
