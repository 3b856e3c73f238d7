// Faults of max, min, argmax and argmin: a skipped NaN, a finite identity, inactive lanes, ties.

#include "tests/end_to_end/suites/lines.h"

namespace kw::test {
namespace {

constexpr const char* kExtremes = R"(
  largest = max(x, axis=1)
  smallest = min(x, axis=1)
  largest_at = argmax(x, axis=1)
  smallest_at = argmin(x, axis=1)
  return largest, smallest, largest_at, smallest_at)";

class ShortExtremes : public DeviceTest {
 protected:
  TestKernel extremes(int length) const {
    return kernel("kernel extremes(x: f32[1, " + std::to_string(length) + "]) {" + kExtremes +
                  "\n}");
  }
};

TEST_P(ShortExtremes, NanIsNotSkipped) {
  EXPECT_TRUE(extremes(3).gives({{1, kNan, 3}}, {{kNan}, {kNan}, {1}, {1}}));
}

TEST_P(ShortExtremes, TheFirstNanBeatsInfinity) {
  EXPECT_TRUE(extremes(4).gives({{kInf, kNan, 3, kNan}}, {{kNan}, {kNan}, {1}, {1}}));
}

TEST_P(ShortExtremes, TheIdentityIsNotFinite) {
  EXPECT_TRUE(extremes(5).gives({{kInf}}, {{kInf}, {kInf}, {0}, {0}}));
}

TEST_P(ShortExtremes, InactiveLanesDoNotCount) {
  const Values falling = Values::generate(13, [](std::int64_t i) { return -1.0 - i; });
  EXPECT_TRUE(extremes(13).gives({falling}, {{-1}, {-13}, {0}, {12}}));
}

INSTANTIATE_TEST_SUITE_P(, ShortExtremes, testing::ValuesIn(on_each_device()),
                         testing::PrintToStringParamName());

using Extremes = LinesTest;
using FloatExtremes = LinesTest;

TEST_P(Extremes, TheFirstOfATieWinsAtEverySeam) {
  const TestKernel extremes = lines_kernel(kExtremes);
  for (const double spike : {1, 0}) {
    const auto plant = [&](std::int64_t seam, const Setter& set) {
      for (const std::int64_t position : {seam, (seam + length()) / 2, length() - 1}) {
        set(position, spike);
      }
    };
    for (const auto& [input, seams] : at_every_seam(1 - spike, plant)) {
      const std::vector<HostTensor> outputs = extremes.run({input});
      ASSERT_TRUE(holds(outputs[0], {1}));
      ASSERT_TRUE(holds(outputs[1], {0}));
      ASSERT_TRUE(holds(outputs[spike == 1 ? 2 : 3], seams));
    }
  }
}

TEST_P(Extremes, ALineOfTheIdentityGivesItAndIndexZero) {
  const TestKernel extremes = lines_kernel(kExtremes);
  for (const double end : {kInf, dtype() == DType::boolean ? 0 : -kInf}) {
    EXPECT_TRUE(extremes.gives({{end}}, {{end}, {end}, {0}, {0}}));
  }
}

TEST_P(Extremes, InactiveLanesDoNotCount) {
  const TestKernel extremes = lines_kernel(kExtremes);
  for (const double value : {-3, 3}) {
    EXPECT_TRUE(extremes.gives({{value}}, {{value}, {value}, {0}, {0}}));
  }
}

TEST_P(FloatExtremes, TheFirstNanWinsAtEverySeam) {
  const TestKernel extremes = lines_kernel(kExtremes);
  for (const bool alone : {true, false}) {
    const auto plant = [&](std::int64_t seam, const Setter& set) {
      set(0, kInf);
      set(1, -kInf);
      if (!alone) set(length() - 1, kNan);
      set(seam, -kNan);
    };
    for (const auto& [input, seams] : at_every_seam(1, plant)) {
      ASSERT_TRUE(extremes.gives({input}, {{kNan}, {kNan}, seams, seams}));
    }
  }
}

TEST_P(FloatExtremes, ZerosOfEitherSignTie) {
  const Values zeros = along_lines([](std::int64_t i) { return i % 3 == 0 ? -0.0 : 0.0; });
  EXPECT_TRUE(lines_kernel(kExtremes).gives({zeros}, {{0}, {0}, {0}, {0}}));
}

INSTANTIATE_TEST_SUITE_P(
    , Extremes,
    testing::ValuesIn(on_each_device(line_subjects({DType::f16, DType::bf16, DType::f64, DType::i8,
                                                    DType::u64, DType::boolean}))),
    testing::PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(, FloatExtremes,
                         testing::ValuesIn(on_each_device(line_subjects({DType::f16, DType::bf16,
                                                                         DType::f64}))),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace kw::test
