#include <algorithm>
#include <bit>
#include <cmath>

#include "tests/emulator/emulated.h"

namespace kw {
namespace {

struct Approximation {
  const char* target;
  /// Of the float `a`.
  const char* expression;
  double (*exact)(double);
  /// The documented error is the larger of the two.
  double relative;
  double absolute = 0;
};

void PrintTo(const Approximation& test, std::ostream* out) { *out << test.expression; }

class Approximate : public testing::TestWithParam<Approximation> {};

TEST_P(Approximate, ErrsBothWaysAlmostToItsLimit) {
  const Approximation& test = GetParam();
  Words operands;
  for (int i = 0; i < 1024; ++i) {
    operands.push_back(std::bit_cast<std::uint32_t>(0.01F + static_cast<float>(i) / 257));
  }
  const std::string ptx = R"(
    #define PTX(text) [=] { float r; asm(text : "=f"(r) : "f"(a)); return r; }()
    float a = __uint_as_float(x[t]);)";
  const Words results =
      Emulated(test.target, kernel(ptx + "x[t] = __float_as_uint(" + test.expression + ");"))
          .run(shape(1, 1024), operands);
  std::vector<double> shares;
  for (std::size_t i = 0; i < results.size(); ++i) {
    const double exact = test.exact(std::bit_cast<float>(operands[i]));
    shares.push_back((std::bit_cast<float>(results[i]) - exact) /
                     std::max(std::abs(exact) * test.relative, test.absolute));
  }
  EXPECT_THAT(std::ranges::max(shares), testing::AllOf(testing::Gt(0.8), testing::Le(1)));
  EXPECT_THAT(std::ranges::min(shares), testing::AllOf(testing::Lt(-0.8), testing::Ge(-1)));
}

const Approximation kApproximations[] = {
    {"sm_90", R"x(PTX("tanh.approx.f32 %0, %1;"))x", std::tanh, 0x1p-11},
    {"sm_90", R"x(PTX("ex2.approx.ftz.f32 %0, %1;"))x", std::exp2, 0x1p-22},
    {"sm_90", R"x(PTX("sqrt.approx.f32 %0, %1;"))x", std::sqrt, 0x1p-23},
    {"sm_90", R"x(PTX("div.full.f32 %0, %1, 3.0;"))x", [](double a) { return a / 3; }, 0x1p-22},
    {"sm_90", "__fdividef(1, a)", [](double a) { return 1 / a; }, 0x1p-22},
    {"sm_90", "__log2f(a)", std::log2, 0x1p-22, 0x1p-22},
    {"sm_90", "__sinf(a)", std::sin, 0, std::exp2(-20.5)},
    {"gfx942", "__log2f(a)", std::log2, 0x1p-23},
};

INSTANTIATE_TEST_SUITE_P(Emulator, Approximate, testing::ValuesIn(kApproximations));

}  // namespace
}  // namespace kw
