// Sound kernels that round in other places than their specification pass if they are foreign, and
// nearby mistakes do not.
#include <cmath>
#include <functional>

#include "ir/float_formats.h"
#include "tests/harness/reference/example.h"

namespace kw::test {
namespace {

constexpr int kCount = 512;
using Formula = std::function<double(float a, float b, float c)>;

float half(double value) { return static_cast<float>(round_to(DType::f16, value)); }

/// A specification over three vectors, beside kernels that are given as formulas.
class Specification {
 public:
  Specification(const std::string& dtype, const std::string& body)
      : example_("a: " + dtype + "[512], b: " + dtype + "[512], c: " + dtype + "[512]", body,
                 {random_values(kCount, -4, 4, 1), random_values(kCount, -4, 4, 2),
                  random_values(kCount, -4, 4, 3)}) {}

  void expect_only_foreign(const Formula& kernel) {
    EXPECT_FALSE(admits(kernel, false));
    EXPECT_TRUE(admits(kernel, true));
  }

  bool admits(const Formula& kernel, bool foreign = true) {
    const auto a = example_.floats(0);
    const auto b = example_.floats(1);
    const auto c = example_.floats(2);
    std::vector<double> results(kCount);
    for (int i = 0; i < kCount; ++i) results[i] = kernel(a[i], b[i], c[i]);
    example_.numerics = {.depth = 16, .foreign = foreign};
    return example_.admits(results);
  }

  float mean_of(const std::function<double(double)>& term) const {
    double sum = 0;
    for (const float a : example_.floats(0)) sum += term(a);
    return static_cast<float>(sum / kCount);
  }

 private:
  Example example_;
};

TEST(ForeignRounding, ALoneOpIsStillBitForBit) {
  const auto up = [](float value) { return std::nextafter(value, INFINITY); };
  EXPECT_FALSE(
      Specification("f32", "a + b").admits([&](auto a, auto b, auto) { return up(a + b); }));
  EXPECT_FALSE(Specification("f32", "a * 3").admits([&](auto a, auto, auto) { return up(a * 3); }));
  EXPECT_FALSE(
      Specification("f32", "a / b").admits([](auto a, auto b, auto) { return a * (1 / b); }));
  EXPECT_FALSE(
      Specification("f32", "cast(cast(a, f16), f32)").admits([](auto a, auto, auto) { return a; }));
}

TEST(ForeignRounding, SumsAndProductsMayBeRegrouped) {
  Specification sum("f32", "a + b - c");
  sum.expect_only_foreign([](auto a, auto b, auto c) { return a + (b - c); });
  sum.expect_only_foreign([](auto a, auto b, auto c) { return a - c + b; });
  EXPECT_FALSE(sum.admits([](auto a, auto b, auto c) { return a + b - c + 1e-5F; }));
  Specification product("f32", "a * b / c");
  product.expect_only_foreign([](auto a, auto b, auto c) { return a * (b / c); });
  EXPECT_FALSE(product.admits([](auto a, auto b, auto c) { return a * b / c * 1.000002F; }));
}

TEST(ForeignRounding, LiteralsMayBeWiderAndDivisorsInverted) {
  Specification("f32", "a * 0.1 + 0.3").expect_only_foreign([](auto a, auto, auto) {
    return a * 0.1 + 0.3;
  });
  Specification("f32", "a / 3").expect_only_foreign([](auto a, auto, auto) {
    return a * (1.0F / 3);
  });
  Specification scaled("f16", "a * 0.1");
  scaled.expect_only_foreign([](auto a, auto, auto) { return a * 0.1F; });
  EXPECT_FALSE(scaled.admits([](auto a, auto, auto) { return a * 0.1002F; }));
}

TEST(ForeignRounding, HalfIntermediatesMayStayWide) {
  Specification gated("f16", "silu(a + b) * c");
  const auto silu = [](double x) { return x / (1 + std::exp(-x)); };
  gated.expect_only_foreign([&](auto a, auto b, auto c) { return silu(a + b) * c; });
  EXPECT_TRUE(gated.admits([&](auto a, auto b, auto c) { return half(silu(half(a + b))) * c; }));
  EXPECT_FALSE(gated.admits([&](auto a, auto b, auto c) { return silu(a + b) * c * 1.001; }));

  Specification centred("f16", "a * mean(a * a)");
  const float mean = centred.mean_of([](double a) { return a * a; });
  centred.expect_only_foreign([&](auto a, auto, auto) { return a * mean; });
}

TEST(ForeignRounding, AHalfMultiplyAddMayRoundOnce) {
  // The exact result lies just above a tie of f16, and on it once it is rounded to f32.
  Example fused("a: f16[1], b: f16[1], c: f16[1]", "a * b + c",
                {{1 + 0x1p-10}, {1 - 0x1p-11}, {2048}});
  fused.numerics.foreign = true;
  EXPECT_TRUE(fused.admits({2050}));
  EXPECT_FALSE(fused.admits({2052}));
}

TEST(ForeignRounding, ANormalisedValueMayBeStoredBeforeItsWeight) {
  Specification norm("f16", "rms_norm(a, b)");
  const float scale = 1 / std::sqrt(norm.mean_of([](double a) { return a * a; }) + 1e-5F);
  norm.expect_only_foreign([&](auto a, auto b, auto) { return half(a * scale) * b; });
  EXPECT_FALSE(norm.admits([&](auto a, auto b, auto) { return a * scale * b * 1.0005F; }));
}

TEST(ForeignRounding, AnIntermediateNeedNotOverflow) {
  Specification softplus("f32", "log1p(exp(a * 32))");
  softplus.expect_only_foreign([](auto a, auto, auto) { return std::log1p(std::exp(a * 32.0)); });
}

}  // namespace
}  // namespace kw::test
