// Faults of sums of exponentials: a share of a row that is all -inf, and contraction.

#include "tests/end_to_end/suites/lines.h"

namespace kw::test {
namespace {

using ShortSoftmax = DeviceTest;

TEST_P(ShortSoftmax, MostOfARowIsMinusInfinity) {
  const TestKernel softmax = kernel("kernel k(x: f32[4096]) {\n y = softmax(x)\n return y\n}");
  EXPECT_TRUE(softmax.gives({Values{-kInf}.set(4095, 0)}, {Values{0}.set(4095, 1)}));
}

TEST_P(ShortSoftmax, AScaleIsRoundedBeforeTheMaximumIsSubtracted) {
  const TestKernel softmax = kernel("kernel k(x: f32[2]) {\n y = softmax(x * 1e14)\n return y\n}");
  EXPECT_TRUE(softmax.gives({{3, 1}}, {{1, 0}}));
}

INSTANTIATE_TEST_SUITE_P(, ShortSoftmax, testing::ValuesIn(on_each_device()),
                         testing::PrintToStringParamName());

class Softmax : public LinesTest {
 protected:
  TestKernel softmax() const {
    return lines_kernel(R"(
      scaled = cast(x, f32) * 1e14
      y = cast(softmax(scaled, axis=1), T)
      total = logsumexp(x, axis=1)
      return y, total)");
  }

  void expect_one_winner(double loser, double winner) const {
    const auto with = [&](double background, double value) {
      return at_every_seam(background,
                           [&](std::int64_t seam, const Setter& set) { set(seam, value); });
    };
    const TestKernel generated = softmax();
    const std::vector<Planted> inputs = with(loser, winner);
    const std::vector<Planted> shares = with(0, 1);
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      ASSERT_TRUE(generated.gives({inputs[i].input}, {shares[i].input, {winner}}));
    }
  }
};

TEST_P(Softmax, OneFiniteValueAtEverySeam) { expect_one_winner(-kInf, -3); }

TEST_P(Softmax, LargeValuesNeitherContractNorOverflow) { expect_one_winner(1, 3000); }

TEST_P(Softmax, ALineOfMinusInfinity) {
  EXPECT_TRUE(softmax().gives({{-kInf}}, {{kNan}, {-kInf}}));
}

TEST_P(Softmax, AnInfinityOrANanSpoilsItsLine) {
  const TestKernel generated = softmax();
  for (const double value : {kInf, kNan}) {
    const Values input = along_lines([&](std::int64_t i) { return i % 4 == 3 ? value : -kInf; });
    EXPECT_TRUE(generated.gives({input}, {{kNan}, {value}}));
  }
}

INSTANTIATE_TEST_SUITE_P(, Softmax, testing::ValuesIn(on_each_device(line_subjects({DType::bf16}))),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace kw::test
