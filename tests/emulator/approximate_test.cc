#include <algorithm>
#include <bit>
#include <cmath>
#include <map>

#include "emulator/execute/approximate.h"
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

using emulator::Arithmetic;
using emulator::Number;

struct Measurement {
  Arithmetic arithmetic;
  Number type;
  double a;
  double result;
  double b = 0;
};

/// An H100's worst result for each instruction, of those for `instruction_operands()`.
const Measurement kWorstOfAnH100[] = {
    {Arithmetic::rcp, Number::f32, -0x1.b224b6p-2, -0x1.2de8d4p+1},
    {Arithmetic::sqrt, Number::f32, 0x1.002p+0, 0x1.000ffep+0},
    {Arithmetic::rsqrt, Number::f32, 0x1.67fbccp-103, 0x1.314e08p+51},
    {Arithmetic::ex2, Number::f32, -0x1.6ee402p-7, 0x1.fc0abp-1},
    {Arithmetic::lg2, Number::f32, 0x1.e786cep-2, -0x1.1216f4p+0},
    {Arithmetic::sin, Number::f32, 0x1.dd9102p+1, -0x1.1c9966p-1},
    {Arithmetic::sin, Number::f32, -0x1.c81f8ep+4, 0x1.d99b64p-3},
    {Arithmetic::sin, Number::f32, 0x1.08e19ep+12, -0x1.787578p-4},
    {Arithmetic::cos, Number::f32, -0x1.5d1ab6p+2, 0x1.5a2102p-1},
    {Arithmetic::cos, Number::f32, -0x1.a420ap+6, -0x1.adf2dcp-3},
    {Arithmetic::cos, Number::f32, -0x1.cbc692p+8, 0x1.cdac46p-2},
    {Arithmetic::tanh, Number::f32, -0x1.36100ap-6, -0x1.36074ep-6},
    {Arithmetic::div, Number::f32, 0x1.a89e52p+3, -0x1.d8c4e8p-33, -0x1.cbda8ep+35},
    {Arithmetic::ex2, Number::f16, -0x1.32cp-2, 0x1.9fcp-1},
    {Arithmetic::ex2, Number::bf16, -0x1.08p-23, 0x1.fep-1},
    {Arithmetic::tanh, Number::f16, 0x1.eep+2, 0x1.ffcp-1},
    {Arithmetic::tanh, Number::bf16, -0x1.dep+2, -0x1.fep-1},
    {Arithmetic::rcp, Number::f64, -0x1.43762p+8, -0x1.95377p-9},
    {Arithmetic::rsqrt, Number::f64, 0x1.e115fp-351, 0x1.0818dp+175},
};

double true_result(const Measurement& measured) {
  const double a = measured.a;
  const std::map<Arithmetic, double> results = {
      {Arithmetic::div, a / measured.b}, {Arithmetic::rcp, 1 / a},
      {Arithmetic::sqrt, std::sqrt(a)},  {Arithmetic::rsqrt, 1 / std::sqrt(a)},
      {Arithmetic::ex2, std::exp2(a)},   {Arithmetic::lg2, std::log2(a)},
      {Arithmetic::sin, std::sin(a)},    {Arithmetic::cos, std::cos(a)},
      {Arithmetic::tanh, std::tanh(a)}};
  return results.at(measured.arithmetic);
}

TEST(ApproximateLimits, HoldOnAnH100) {
  for (const Measurement& measured : kWorstOfAnH100) {
    const emulator::NumericOp op{measured.arithmetic, measured.type, measured.type, {}, 0};
    const double exact = true_result(measured);
    EXPECT_LE(std::abs(measured.result - exact),
              emulator::allowed_error(op, measured.a, measured.b, exact))
        << measured.a;
  }
}

}  // namespace
}  // namespace kw
