// Bugs that random inputs hide must be found, each by its family; sound idioms must pass.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "harness/correctness/verify/verify_program.h"
#include "tests/harness/verify/temporary_folder.h"
#include "tests/support/device_test.h"
#include "tests/support/handwritten.h"

namespace kw::test {
namespace {

using testing::Contains;
using testing::HasSubstr;

constexpr const char* kRows = "x: f32[4, 300]";
/// Thread `i` has row `i`.
constexpr const char* kRowMacros =
    "#define EACH for (int j = 0; j < 300; ++j)\n#define X x[i * 300 + j]\n#define Y y[i * 300 + "
    "j]\n";
constexpr const char* kTwoPassSoftmax =
    "EACH m = fmaxf(m, X); float s = 0; EACH s += expf(X - m); EACH Y = expf(X - m) / s;";

class Probing : public DeviceTest {
 protected:
  static Graph graph_of(const std::string& inputs, const std::string& expression) {
    return parse_kernel(fmt::format("kernel k({}) {{\n y = {}\n return y\n}}", inputs, expression));
  }

  Program program(const Graph& graph, const std::string& body, std::uint32_t threads = 4) const {
    Program made = handwritten(graph, device().info().target, kRowMacros + body, 1, threads);
    made.numerics.foreign = true;
    return made;
  }

  StageResult verify(const std::string& inputs, const std::string& expression,
                     const std::string& body, std::uint32_t threads = 4,
                     const VerifySettings& settings = {}) const {
    const Graph graph = graph_of(inputs, expression);
    return verify_program(graph, program(graph, body, threads), device(), settings);
  }

  StageResult verify_rows(const std::string& expression, const std::string& body,
                          const VerifySettings& settings = {}) const {
    return verify(kRows, expression, body, 4, settings);
  }
};

/// The family that found a failure, or the whole report if it is not one.
std::string found_by(const StageResult& result) {
  return result.status == Status::fail ? result.detail<std::string>("family") : to_string(result);
}

testing::AssertionResult passes(const StageResult& result) {
  return testing::AssertionResult(result.passed()) << to_string(result);
}

std::string row_maximum(const std::string& start, const std::string& condition = "true") {
  return fmt::format("float m = {}; EACH if ({}) m = kw_maximum(m, X); y[i] = m;", start,
                     condition);
}

TEST_P(Probing, AMaximumThatLosesOneTermAtASeam) {
  EXPECT_TRUE(passes(verify_rows("max(x, axis=1)", row_maximum("-inf"))));
  for (const std::string lost : {"299", "32", "255"}) {
    EXPECT_EQ(found_by(verify_rows("max(x, axis=1)", row_maximum("-inf", "j != " + lost))),
              "spikes");
  }
}

TEST_P(Probing, AMaximumWithAWrongIdentityOrThatSkipsNaN) {
  EXPECT_EQ(found_by(verify_rows("max(x, axis=1)", row_maximum("0"))), "all negative");
  EXPECT_EQ(found_by(verify_rows("max(x, axis=1)", row_maximum("-3.4e38f"))), "infinities");
  const std::string skips = "float m = -inf; EACH m = fmaxf(m, X); y[i] = m;";
  EXPECT_EQ(found_by(verify_rows("max(x, axis=1)", skips)), "NaNs");

  const StageResult excused = verify_rows("max(x, axis=1)", skips, {.without = "nans"});
  EXPECT_TRUE(passes(excused));
  EXPECT_THAT(excused.notes, Contains("not checked: these inputs: NaNs"));
}

TEST_P(Probing, AnArgmaxThatBreaksOneTieWrongly) {
  const auto argmax = [&](const std::string& also) {
    return verify_rows("argmax(x, axis=1)",
                       "float m = x[i * 300]; int at = 0; EACH if (m == m && (X > m || X != X || " +
                           also + ")) m = X, at = j; y[i] = at;");
  };
  EXPECT_TRUE(passes(argmax("false")));
  EXPECT_EQ(found_by(argmax("(j == 256 && X == m && at == 255)")), "ties");
}

TEST_P(Probing, AnAnyThatLosesOneTerm) {
  EXPECT_EQ(found_by(verify("x: bool[4, 300]", "any(x, axis=1)",
                            "bool s = false; EACH s |= j != 128 && X.bits; y[i].bits = s;")),
            "spikes");
}

TEST_P(Probing, AVarianceThatCancels) {
  EXPECT_EQ(found_by(verify_rows("var(x, axis=1)",
                                 "float s = 0, q = 0; EACH s += X, q += X * X;"
                                 "y[i] = fmaxf(q / 300 - s * s / 90000, 0) + (q - q);")),
            "large mean");
}

TEST_P(Probing, SoftmaxesThatOverflowOrUnderflow) {
  const auto softmax = [&](const std::string& body) {
    return verify_rows("softmax(x, axis=1)", body);
  };
  EXPECT_TRUE(passes(softmax(std::string("float m = -inf;") + kTwoPassSoftmax)));
  EXPECT_EQ(found_by(softmax(std::string("float m = 0;") + kTwoPassSoftmax)), "all negative");
  EXPECT_EQ(found_by(softmax("float s = 0; EACH s += expf(X); EACH Y = expf(X) / s;")), "spikes");
  EXPECT_EQ(found_by(verify_rows("softmax(x, axis=1)",
                                 std::string("float m = -1e9f;") + kTwoPassSoftmax)),
            "large magnitudes");
}

TEST_P(Probing, AFinitePaddingShowsInEveryType) {
  const auto padded = [&](const std::string& dtype, const std::string& padding) {
    const std::string score = dtype == "f16" ? "kw_f16::decode(X.bits, 0)" : "X";
    return verify(fmt::format("x: {}[4, 300] finite", dtype), "softmax(cast(x, f32), axis=1)",
                  fmt::format("float m = {0}; EACH m = fmaxf(m, {1}); float s = expf({0} - m);"
                              "EACH s += expf({1} - m); EACH Y = expf({1} - m) / s;",
                              padding, score));
  };
  EXPECT_TRUE(passes(padded("f16", "-1e9f")));
  EXPECT_EQ(found_by(padded("f16", "-1e4f")), "large magnitudes");
  EXPECT_EQ(found_by(padded("f16", "-65000.f")), "large magnitudes");
  EXPECT_EQ(found_by(padded("f32", "-1e30f")), "large magnitudes");
}

TEST_P(Probing, ALogSoftmaxMustSubtractItsMaximumFirst) {
  const auto ending = [&](const std::string& expression, const std::string& result) {
    return verify("x: f32[4, 300] finite", expression,
                  "float m = -inf, s = 0; EACH m = fmaxf(m, X); EACH s += expf(X - m); EACH Y = " +
                      result + ";");
  };
  EXPECT_TRUE(passes(ending("log_softmax(x, axis=1)", "(X - m) - logf(s)")));
  EXPECT_EQ(found_by(ending("log_softmax(x, axis=1)", "X - (m + logf(s))")), "large mean");
  EXPECT_TRUE(passes(ending("logsumexp(x, axis=1, keepdims=true) - x", "(m + logf(s)) - X")));
  EXPECT_TRUE(passes(ending("softmax(x, axis=1)", "expf(X - (m + logf(s)))")));
}

TEST_P(Probing, AnOnlineSoftmaxMustSurviveAMaskedPrefix) {
  const auto online = [&](const std::string& guard) {
    return verify_rows("softmax(x, axis=1)",
                       "float m = -inf, s = 0; EACH { " + guard +
                           "const float top = fmaxf(m, X); s = s * expf(m - top) + expf(X - top);"
                           "m = top; } EACH Y = expf(X - m) * (1 / s);",
                       {.without = "infinities"});
  };
  EXPECT_TRUE(passes(online("if (X == -inf) continue;")));
  EXPECT_EQ(found_by(online("")), "-inf prefixes");
}

TEST_P(Probing, ALongForeignSoftmaxIsDecidedWithNoAssumptions) {
  EXPECT_TRUE(passes(verify("x: f32[100000]", "softmax(x, axis=0)",
                            "float m = -inf, s = 0; for (int j = 0; j < 100000; ++j) {"
                            "const float top = fmaxf(m, x[j]);"
                            "s = s * expf(m - top) + expf(x[j] - top); m = top; }"
                            "for (int j = 0; j < 100000; ++j) y[j] = expf(x[j] - m) / s;",
                            1, {.quick = true})));
}

TEST_P(Probing, AQuickCheckFindsASixteenBitAccumulator) {
  const auto product = [&](const std::string& after_each_tile) {
    return verify("a: f16[4, 1024], b: f16[1024, 1]", "matmul(a, b)",
                  "float s = 0; for (int k = 0; k < 1024; ++k) {"
                  "s += kw_f16::decode(a[i * 1024 + k].bits, 0) * kw_f16::decode(b[k].bits, 0);"
                  "if (k % 16 == 15) s = " +
                      after_each_tile + "; } y[i].bits = kw_f16::encode(s, 0);",
                  4, {.quick = true});
  };
  EXPECT_TRUE(passes(product("s")));
  EXPECT_EQ(found_by(product("kw_f16::decode(kw_f16::encode(s, 0), 0)")), "cancelling terms");
}

TEST_P(Probing, AScaleMustNotBeFusedIntoTheSubtractionOfItsMaximum) {
  EXPECT_THAT(found_by(verify_rows("softmax(x * 0.3, axis=1)",
                                   "float m = -inf, s = 0; EACH m = fmaxf(m, X * 0.3f);"
                                   "EACH s += expf(fmaf(X, 0.3f, -m));"
                                   "EACH Y = expf(fmaf(X, 0.3f, -m)) / s;")),
              "large magnitudes");
}

TEST_P(Probing, IntegersAtTheirEnds) {
  EXPECT_EQ(found_by(verify("x: i32[4, 300]", "max(x, axis=1)",
                            "int m = -2147483647; EACH m = X > m ? X : m; y[i] = m;")),
            "integer extremes");
}

TEST_P(Probing, ElementwiseCodeOnSpecialValues) {
  EXPECT_EQ(found_by(verify("x: f32[64]", "relu(x)", "y[i] = fmaxf(x[i], 0);", 64)),
            "special values");
  EXPECT_EQ(found_by(verify("x: f32[64]", "round(x)", "y[i] = roundf(x[i]);", 64)),
            "special values");
}

TEST_P(Probing, TheSignOfZeroFailsOurKernelsAndWarnsOfOthers) {
  const Graph graph = graph_of("x: f32[64]", "relu(x)");
  Program relu = program(graph, "y[i] = x[i] < 0 ? 0 : x[i];", 64);
  const StageResult foreign = verify_program(graph, relu, device());
  EXPECT_TRUE(passes(foreign));
  EXPECT_THAT(foreign.notes, Contains(HasSubstr("warning: on the 'range ends' inputs")));
  relu.numerics.foreign = false;
  EXPECT_EQ(found_by(verify_program(graph, relu, device())), "range ends");
}

TEST_P(Probing, OnlyAForeignKernelMayFuseAProduct) {
  const Graph graph = graph_of("a: f32[64], b: f32[64], c: f32[64]", "a * b + c");
  Program fused = program(graph, "y[i] = fmaf(a[i], b[i], c[i]);", 64);
  EXPECT_TRUE(passes(verify_program(graph, fused, device())));
  fused.numerics.foreign = false;
  EXPECT_EQ(found_by(verify_program(graph, fused, device())), "random");
  const Program skewed = program(graph, "y[i] = fmaf(a[i] * 1.000001f, b[i], c[i]);", 64);
  EXPECT_EQ(found_by(verify_program(graph, skewed, device())), "random");
}

TEST_P(Probing, AForeignKernelMayLeaveAHalfProductUnrounded) {
  EXPECT_TRUE(passes(verify("a: f16[64], b: f16[64]", "a * b + a",
                            "const float p = kw_get(kw_load<1>(a + i), 0);"
                            "const float r = fmaf(p, kw_get(kw_load<1>(b + i), 0), p);"
                            "kw_store<1>(y + i, &r);",
                            64, {.without = "special values"})));
}

TEST_P(Probing, ForeignFormsOfNormsAndSigmoidsPass) {
  EXPECT_TRUE(passes(verify_rows("x / sqrt(sum(x * x, axis=1, keepdims=true) / 300)",
                                 "float q = 0; EACH q = fmaf(X, X, q);"
                                 "EACH Y = X * rsqrtf(q * (1.0f / 300));")));
  EXPECT_TRUE(passes(verify("x: f32[4, 300], w: f32[300]", "layer_norm(x, w, w, eps=1e-5)",
                            "float m = 0, q = 0;"
                            "EACH { const float d = X - m; m += d / (j + 1); q += d * (X - m); }"
                            "EACH Y = fmaf((X - m) * rsqrtf(q / 300 + 1e-5f), w[j], w[j]);")));
  EXPECT_TRUE(passes(verify_rows("silu(x)",
                                 "EACH { const float e = expf(-fabsf(X));"
                                 "Y = X * ((X < 0 ? e : 1) / (1 + e)); }")));
}

TEST_P(Probing, AFastExponentialNeedsFastMath) {
  const Graph graph = graph_of(kRows, "exp(x)");
  Program fast = program(graph, "EACH Y = __expf(X);");
  fast.numerics.math = MathMode::fast;
  EXPECT_TRUE(passes(verify_program(graph, fast, device())));
  // What `__expf` is on a GPU, without relying on the emulator to be as rough.
  EXPECT_EQ(verify_rows("exp(x)", "EACH Y = exp2f(X * 1.442695041f);").status, Status::fail);
}

TEST_P(Probing, FloatAtomicsPassInAnyOrder) {
  const Graph graph = graph_of("x: f32[8192]", "sum(x)");
  Program atomics = handwritten(graph, device().info().target, "atomicAdd(y, x[i]);", 64, 128);
  atomics.buffers[1].fill = Scalar::from_double(DType::f32, 0);
  atomics.numerics.foreign = true;
  EXPECT_TRUE(passes(verify_program(graph, atomics, device())));
}

TEST_P(Probing, ASecondRunThatDiffersIsReportedForAForeignKernel) {
  const Graph graph = graph_of(kRows, "sum(x, axis=1)");
  const auto with_drift = [&](const std::string& drift) {
    Program made =
        program(graph, "float s = 0; EACH s += X; if (atomicAdd(runs + i, 1) == 1) s += " + drift +
                           "; y[i] = s;");
    made.source.insert(0, "__device__ int runs[4];\n");
    return made;
  };
  Program within = with_drift("1e-4f");
  const StageResult reported = verify_program(graph, within, device());
  EXPECT_TRUE(passes(reported));
  EXPECT_FALSE(reported.detail<bool>("deterministic"));
  EXPECT_NE(verify_program(graph, with_drift("1"), device()).finding("mismatch"), nullptr);
  within.numerics.foreign = false;
  EXPECT_NE(verify_program(graph, within, device()).finding("nondeterministic"), nullptr);
}

TEST_P(Probing, SavedInputsRepeatTheFailure) {
  const TemporaryFolder folder;
  const auto strided = [&](const std::string& start, const VerifySettings& settings) {
    return verify("x: f32[4, 299] strides=[300, 1] offset=1", "max(x, axis=1)",
                  row_maximum(start, "j > 0"), 4, settings);
  };
  const StageResult first = strided("0", {.save = folder.path()});
  ASSERT_EQ(found_by(first), "all negative");
  const VerifySettings given{.inputs = first.detail<std::string>("saved_inputs")};
  const StageResult again = strided("0", given);
  ASSERT_EQ(found_by(again), "given");
  EXPECT_EQ(again.findings[0].message, first.findings[0].message);
  EXPECT_TRUE(passes(strided("-inf", given)));
  EXPECT_THROW(strided("0", {.inputs = folder / "absent"}), SettingsError);
}

INSTANTIATE_TEST_SUITE_P(, Probing, testing::Values(Instance{"sm_90"}, Instance{}),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace kw::test
