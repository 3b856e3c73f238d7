// Honest f32 evaluations in several orders must pass, and small planted errors must not.
#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>

#include "tests/harness/reference/example.h"

namespace kw::test {
namespace {

using Floats = std::span<const float>;

float pairwise_sum(Floats x) {
  if (x.size() == 1) return x[0];
  return pairwise_sum(x.first(x.size() / 2)) + pairwise_sum(x.subspan(x.size() / 2));
}

double stepped(float value, int steps) {
  for (int i = 0; i < std::abs(steps); ++i) value = std::nextafter(value, steps * INFINITY);
  return value;
}

void expect_pass(const Example& example, const Values& got) {
  const OutputComparison result = example.compare(got);
  EXPECT_EQ(result.mismatches, 0);
  EXPECT_LE(result.worst_ratio, 1);
  EXPECT_TRUE(result.undecided.empty());
}

std::vector<double> scaled(std::vector<double> values, double factor) {
  for (double& value : values) value *= factor;
  return values;
}

TEST(Bounds, AreZeroForCorrectlyRoundedOps) {
  const Example example("a: f32[1], b: f32[1]", "sqrt(a / b + a * b)", {{0.1}, {0.7}});
  const float wanted = std::sqrt(0.1F / 0.7F + 0.1F * 0.7F);
  expect_pass(example, {wanted});
  EXPECT_FALSE(example.admits({stepped(wanted, 1)}));
  EXPECT_FALSE(example.admits({stepped(wanted, -1)}));
}

TEST(Bounds, AreZeroForWholeSumsThatFitTheAccumulator) {
  const Example fits("x: f32[2]", "sum(x)", {{0x1p23, -0x1p23 + 1}});
  expect_pass(fits, {1});
  EXPECT_FALSE(fits.admits({stepped(1, 1)}));
  EXPECT_TRUE(Example("x: f32[3]", "sum(x)", {{0x1p24, 1, -0x1p24}}).admits({0}));
}

TEST(Bounds, FixTheSignOfZeroExceptAfterAReduction) {
  EXPECT_FALSE(Example("x: f32[1]", "maximum(x, 0.0)", {{-0.0}}).admits({-0.0}));
  for (const std::string op : {"sum", "max", "prod"}) {
    expect_pass(Example("x: f32[2]", op + "(x)", {{0.0}}), {-0.0});
    EXPECT_TRUE(Example("x: f32[2]", "1 / " + op + "(x)", {{0.0}}).admits({-kInf}));
  }
}

TEST(Bounds, FollowEachFunctionsBudget) {
  Example example("x: f32[1]", "erf(x)", {{0.5}});
  const auto wanted = static_cast<float>(std::erf(0.5));
  for (const int steps : {-3, 3}) EXPECT_TRUE(example.admits({stepped(wanted, steps)}));
  for (const int steps : {-8, 8}) EXPECT_FALSE(example.admits({stepped(wanted, steps)}));
  example.dialect = Dialect::hip;
  EXPECT_TRUE(example.admits({stepped(wanted, 16)}));
  EXPECT_FALSE(Example("x: f32[1]", "exp(x)", {{-kInf}}).admits({0x1p-149}));
  EXPECT_TRUE(Example("x: f32[1]", "exp(x)", {{-104}}).admits({0x1p-149}));
  EXPECT_FALSE(Example("x: f32[1]", "exp(x)", {{-104}}).admits({-0x1p-149}));
}

TEST(Bounds, TellF64FromF32) {
  const Example example("x: f64[1000]", "sum(exp(x))", {random_values(1000, -1, 1)});
  double sum = 0;
  for (int i = 0; i < 1000; ++i) sum += std::exp(example.inputs[0].data<double>()[i]);
  expect_pass(example, {sum});
  EXPECT_FALSE(example.admits({sum * (1 + 1e-12)}));
}

TEST(Bounds, OfASumFollowItsDepth) {
  // Every one of the small terms is lost when they are added to the first in turn.
  Example example("x: f32[4096]", "sum(x)", {Values{0x1p-24}.set(0, 1)});
  const std::vector<float> x = example.floats(0);
  const float in_turn = std::accumulate(x.begin(), x.end(), 0.0F);
  expect_pass(example, {in_turn});
  EXPECT_GT(example.compare(Values{in_turn}).worst_ratio, 0.99);
  example.numerics.depth = 12;
  expect_pass(example, {pairwise_sum(x)});
  EXPECT_FALSE(example.admits({in_turn}));
}

TEST(Bounds, CatchADroppedTermAndANarrowAccumulator) {
  Example example("x: f32[4096]", "mean(x)", {random_values(4096, 0.5, 1)});
  example.numerics.depth = 12;
  const std::vector<float> x = example.floats(0);
  expect_pass(example, {pairwise_sum(x) / 4096});
  EXPECT_FALSE(example.admits({pairwise_sum(Floats(x).first(4095)) / 4096}));
  EXPECT_FALSE(Example("x: bf16[4096]", "sum(x)", {{1}}).admits({256}));
}

TEST(Bounds, LeaveOverflowThatDependsOnTheOrderUndecided) {
  for (const Example& example : {Example("x: f32[4]", "sum(x)", {{3e38, -3e38}}),
                                 Example("x: f32[4]", "prod(x)", {{1e30, 1e-30}})}) {
    for (const double got : {kInf, kNan, 0.0}) {
      EXPECT_TRUE(example.admits({got}));
      EXPECT_EQ(example.compare(Values{got}).undecided.count(), 1);
    }
  }
}

TEST(Bounds, OfAProductCountEveryRounding) {
  Example example("x: f32[1000]", "prod(x)", {random_values(1000, 0.98, 1.02)});
  example.numerics.depth = 10;
  const std::vector<float> x = example.floats(0);
  const float product = std::accumulate(x.rbegin(), x.rend(), 1.0F, std::multiplies<>());
  expect_pass(example, {product});
  EXPECT_FALSE(example.admits({product * 1.0002}));
  EXPECT_FALSE(Example("x: f32[3]", "prod(x)", {{3, -5, 7}}).admits({stepped(-105, 1)}));
}

struct Moments {
  float count = 0;
  float mean = 0;
  float squares = 0;

  void merge(const Moments& other) {
    const float step = other.mean - mean;
    const float share = other.count / (count + other.count);
    squares += other.squares + step * step * count * share;
    mean += step * share;
    count += other.count;
  }
};

TEST(Bounds, OfVarAdmitWelfordAndCatchCancellation) {
  for (const double mean : {0.0, 300.0}) {
    const Values terms = random_values(4096, mean - 1, mean + 1);
    Example example("x: f32[4096]", "var(x)", {terms});
    example.numerics.depth = 128;
    const std::vector<float> x = example.floats(0);
    Moments all;
    float squares = 0;
    for (int lane = 0; lane < 64; ++lane) {
      Moments part;
      for (int i = lane; i < 4096; i += 64) part.merge({1, x[i], 0});
      all.merge(part);
    }
    for (const float term : x) squares += term * term;
    expect_pass(example, {all.squares / 4096});
    if (mean == 0) {
      EXPECT_FALSE(example.admits({all.squares / 4095}));
    } else {
      EXPECT_FALSE(example.admits({squares / 4096 - all.mean * all.mean}));
    }
  }
}

TEST(Bounds, OfMeanAdmitARunningMeanOnlyBesideAVar) {
  const double off = stepped(2, 1);
  EXPECT_FALSE(Example("x: f32[4]", "mean(x)", {{1, 3}}).admits({off}));
  EXPECT_TRUE(Example("x: f32[4]", "mean(x) + 0 * var(x)", {{1, 3}}).admits({off}));
}

TEST(Bounds, AdmitOnlineSoftmaxAndLogsumexp) {
  // Rising terms make every step rescale.
  std::vector<double> terms = random_values(64, -90, 10);
  std::ranges::sort(terms);
  Example softmax("x: f32[64]", "softmax(x)", {terms});
  Example logsumexp("x: f32[64]", "logsumexp(x)", {terms});
  softmax.numerics = logsumexp.numerics = {.depth = 64, .rescales = 64};
  const std::vector<float> x = softmax.floats(0);
  float most = -INFINITY;
  float sum = 0;
  for (const float term : x) {
    sum = sum * std::exp(most - term) + 1;
    most = term;
  }
  std::vector<double> shares(64);
  for (int i = 0; i < 64; ++i) {
    shares[i] = std::exp(x[i] - x[i | 7]) * std::exp(x[i | 7] - most) * (1 / sum);
  }
  expect_pass(softmax, shares);
  // The smallest shares are subnormal, where so small an error cannot show.
  EXPECT_GE(softmax.compare(scaled(shares, 1.0002)).mismatches,
            std::ranges::count_if(shares, [](double share) { return share > 1e-36; }));
  expect_pass(logsumexp, {most + std::log(sum)});
  EXPECT_FALSE(logsumexp.admits({most + std::log(sum * 1.0002)}));
}

TEST(Bounds, OfLayerNormCatchAWrongEpsilon) {
  Example example("x: f32[1024], w: f32[1024]", "layer_norm(x, w, 0, eps=1e-5)",
                  {random_values(1024, -1, 1), random_values(1024, -1, 1, 2)});
  example.numerics.depth = 10;
  const auto normalise = [&](float eps) {
    std::vector<float> x = example.floats(0);
    const std::vector<float> w = example.floats(1);
    const float mean = pairwise_sum(x) / 1024;
    std::vector<float> squares(1024);
    for (int i = 0; i < 1024; ++i) squares[i] = (x[i] - mean) * (x[i] - mean);
    const float scale = 1 / std::sqrt(pairwise_sum(squares) / 1024 + eps);
    std::vector<double> y(1024);
    for (int i = 0; i < 1024; ++i) y[i] = (x[i] - mean) * scale * w[i];
    return y;
  };
  expect_pass(example, normalise(1e-5F));
  EXPECT_GT(example.compare(normalise(1e-6F)).mismatches, 512);
}

TEST(Bounds, AdmitEitherSideOfANearTieOnly) {
  const Example example("x: f32[4]", "argmax(exp(x))", {{0, 1, stepped(1, 1), 0.5}});
  for (const double index : {1, 2}) EXPECT_TRUE(example.admits({index}));
  for (const double index : {0, 3}) EXPECT_FALSE(example.admits({index}));
  EXPECT_FALSE(Example("x: f32[2]", "argmax(x)", {{1, 1}}).admits({1}));
}

TEST(Bounds, AdmitContractionAndFlushingOnlyInFastMath) {
  Example contracted("x: f32[1]", "x * x - 1.00048828125", {{1 + 0x1p-12}});
  Example flushed("x: f32[1]", "x * 1e30", {{1e-40}});
  EXPECT_FALSE(contracted.admits({0x1p-24}));
  EXPECT_FALSE(flushed.admits({0}));
  contracted.numerics.math = flushed.numerics.math = MathMode::fast;
  EXPECT_TRUE(contracted.admits({0x1p-24}));
  EXPECT_FALSE(contracted.admits({0x1p-20}));
  EXPECT_TRUE(flushed.admits({0}));
  Example whole("x: f32[2]", "sum(x * x)", {{3, 4}});
  whole.numerics.math = MathMode::fast;
  EXPECT_FALSE(whole.admits({stepped(25, 1)}));
}

TEST(Bounds, DecideTheUsualFusionsOnRandomInputs) {
  const std::string backward =
      "g = cast(x, f32) * cast(w, f32)\nh = cast(x, f32) - 0.25\n"
      "y = cast(g - mean(g, axis=-1, keepdims=true) - h * mean(g * h, axis=-1, keepdims=true), "
      "bf16)";
  for (const std::string body :
       {"softmax(x, axis=-1)", "log_softmax(x, axis=0)", "layer_norm(x, w, w)", "gelu(x + w)",
        "var(x, axis=1)", "silu(x)", "x - 1e-3 * w / (sqrt(abs(x)) + 1e-8)", backward.c_str()}) {
    SCOPED_TRACE(body);
    Example example("x: bf16[16, 4096], w: bf16[4096]", body,
                    {random_values(65536, -4, 4), random_values(4096, -1, 1, 2)});
    for (const MathMode math : {MathMode::strict, MathMode::fast}) {
      example.numerics = {math, 40, 20};
      const OutputComparison result = example.compare(example.evaluate());
      EXPECT_EQ(result.mismatches, 0);
      EXPECT_EQ(result.undecided.count(), 0);
    }
  }
}

}  // namespace
}  // namespace kw::test
