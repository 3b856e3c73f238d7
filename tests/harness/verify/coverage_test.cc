// Wrong kernels that only particular inputs show must fail, each beside a right one that passes.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "harness/correctness/verify/verify_program.h"
#include "harness/oracle/inputs/contracts.h"
#include "harness/oracle/inputs/families.h"
#include "harness/oracle/tensor_files/tensor_files.h"
#include "tests/harness/verify/temporary_folder.h"
#include "tests/support/device_test.h"
#include "tests/support/handwritten.h"

namespace kw::test {
namespace {

using testing::Contains;
using testing::HasSubstr;
using testing::Not;

class Coverage : public DeviceTest {
 protected:
  static Graph graph_of(const std::string& inputs, const std::string& expression) {
    return parse_kernel(fmt::format("kernel k({}) {{\n y = {}\n return y\n}}", inputs, expression));
  }

  /// One thread runs `body`, in which `FOR(n)` loops over `j`.
  StageResult verify(const std::string& inputs, const std::string& expression,
                     const std::string& body, const VerifySettings& settings = {}) const {
    const Graph graph = graph_of(inputs, expression);
    Program program = handwritten(graph, device().info().target,
                                  "#define FOR(n) for (int j = 0; j < n; ++j)\n" + body, 1, 1);
    program.numerics = numerics_;
    return verify_program(graph, program, device(), settings);
  }

  /// `body` is wrong if the macro `BUG` is 1, and right if it is 0.
  void expect_found(std::string_view family, const std::string& inputs,
                    const std::string& expression, const std::string& body) const {
    const StageResult right = verify(inputs, expression, "#define BUG 0\n" + body);
    EXPECT_TRUE(right.passed()) << to_string(right);
    const StageResult wrong = verify(inputs, expression, "#define BUG 1\n" + body);
    ASSERT_EQ(wrong.status, Status::fail) << to_string(wrong);
    EXPECT_EQ(wrong.details["family"], family) << to_string(wrong);
  }

  void expect_pass(const std::string& inputs, const std::string& expression,
                   const std::string& body) const {
    const StageResult result = verify(inputs, expression, body);
    EXPECT_TRUE(result.passed()) << to_string(result);
  }

  std::string message_of(const std::string& inputs, const std::string& expression,
                         const std::string& body) const {
    const StageResult result = verify(inputs, expression, body);
    return result.status == Status::fail ? result.findings[0].message : "it did not fail";
  }

  Numerics numerics_{.foreign = true};
};

TEST_P(Coverage, AComparisonIsMetAtEquality) {
  expect_found(
      "boundaries", "x: f32[200]", "where(x * 4 > 0.7, x, 0)",
      "FOR(200) y[j] = (BUG && j == 199 ? x[j] * 4 >= 0.7f : x[j] * 4 > 0.7f) ? x[j] : 0;");
  expect_found(
      "boundaries", "x: f32[50] finite", "cast(sum(abs(x) <= 11.5), f32)",
      "float n = 0; FOR(50) n += BUG ? fabsf(x[j]) < 11.5f : fabsf(x[j]) <= 11.5f; *y = n;");
}

TEST_P(Coverage, ABranchBeyondAReductionIsTaken) {
  expect_found("boundaries", "x: f32[300] finite", "x / maximum(sqrt(sum(x * x)), 0.125)",
               "float q = 0; FOR(300) q += x[j] * x[j];"
               "FOR(300) y[j] = x[j] / fmaxf(sqrtf(q), BUG ? 0.1f : 0.125f);");
}

TEST_P(Coverage, ARowOfZerosNeedsItsGuard) {
  expect_found(
      "zeros", "x: f32[100] finite", "x * sign(sum(x * x))",
      "float q = 0; FOR(100) q += x[j] * x[j]; FOR(100) y[j] = x[j] * (BUG ? q / q : q > 0);");
}

TEST_P(Coverage, SpecialValuesMeetAtOnePlace) {
  expect_found("special values", "a: f32[3], b: f32[3], c: f32[3]", "a + b * c",
               "FOR(3) y[j] = BUG && a[j] == -inf && b[j] == -inf && c[j] == -inf ? 0 : a[j] + "
               "b[j] * c[j];");
}

TEST_P(Coverage, EveryClassIsPicked) {
  expect_found("compared values", "x: f32[700], label: i32[] range=[0, 700]",
               "sum(where(iota([700], 0, i32) == label, x, 0))",
               "*y = x[BUG && *label == 413 ? 0 : *label];");
}

TEST_P(Coverage, EveryTermOfAMaximumDecides) {
  expect_found("every term", "x: f32[1500] finite", "max(x)",
               "float m = -inf; FOR(1500) if (!BUG || j != 777) m = fmaxf(m, x[j]); *y = m;");
}

TEST_P(Coverage, NearTiesAreToldApart) {
  expect_found("mixtures", "x: f32[64, 40] range=[1, 100]", "cast(argmax(x, axis=1), i32)",
               "for (int r = 0; r < 64; ++r, x += 40) { int at = 0;"
               "FOR(40) if (x[j] > x[at] * (BUG ? 1.0000002f : 1)) at = j; y[r] = at; }");
}

TEST_P(Coverage, AWrongDivisorShowsInALongVariance) {
  for (const std::string moments :
       {"FOR(40000) m += x[j]; m /= 40000; FOR(40000) q += (x[j] - m) * (x[j] - m);",
        "FOR(40000) { const float d = x[j] - m; m += d / (j + 1); q += d * (x[j] - m); }"}) {
    const std::string body = "float m = 0, q = 0;" + moments + "*y = q / (40000 - BUG);";
    const VerifySettings settings{.without = "every term,mixtures"};
    for (const char* variance : {"var(x)", "x - mean(x)\n y = mean(y * y)"}) {
      EXPECT_TRUE(
          verify("x: f32[40000] finite", variance, "#define BUG 0\n" + body, settings).passed());
      EXPECT_EQ(verify("x: f32[40000] finite", variance, "#define BUG 1\n" + body, settings)
                    .details["family"],
                "sparse rows");
    }
  }
}

TEST_P(Coverage, ALongSoftmaxMustSumToOne) {
  const auto softmax = [&](const std::string& scale) {
    return verify("x: f32[30000] finite", "softmax(x, axis=0)",
                  "float m = -inf, s = 0; FOR(30000) m = fmaxf(m, x[j]); FOR(30000) s += expf(x[j] "
                  "- m);"
                  "FOR(30000) y[j] = expf(x[j] - m - logf(s)) * " +
                      scale + ";",
                  {.without = "every term,mixtures,spikes,large magnitudes"})
        .status;
  };
  EXPECT_EQ(softmax("1"), Status::pass);
  EXPECT_EQ(softmax("1.00002f"), Status::fail);
}

TEST_P(Coverage, TwoTermsInANarrowAccumulatorShow) {
  const std::string body =
      "float s = 0; FOR(20000) { float pair = x[j] + x[j + 20000];"
      "if (BUG && pair == truncf(pair) && fabsf(x[j]) >= 1) pair = "
      "__uint_as_float(__float_as_uint(pair) & ~0x1fffu);"
      "s += pair; } *y = s;";
  expect_found("cancelling terms", "x: f32[40000] finite", "sum(x)", body);
}

TEST_P(Coverage, RoundedPartsPassButHideNoLostTerm) {
  const std::string body =
      "float s = 0; FOR(60000) if (!BUG || j != 4321) s += x[j] / 60000; *y = s;";
  expect_pass("x: f32[60000] finite", "mean(x)", "#define BUG 0\n" + body);
  EXPECT_EQ(
      verify("x: f32[60000] finite", "mean(x)", "#define BUG 1\n" + body, {.without = "mixtures"})
          .details["family"],
      "few terms");
  expect_pass("x: f32[3000] finite", "mean(x)",
              "float m = 0; FOR(3000) m += (x[j] - m) / (j + 1); *y = m;");
  expect_found("whole numbers", "x: f32[300000] finite", "mean(x)",
               "float s = 0; FOR(300000) if (!BUG || j != 123457) s += x[j]; *y = s / 300000;");
}

TEST_P(Coverage, AFactorMayBeDistributed) {
  expect_pass("x: f32[256], m: f32[], a: f32[], b: f32[]", "(x - m) * a + b",
              "FOR(256) y[j] = x[j] * *a + (*b - *m * *a);");
}

TEST_P(Coverage, TermsMayMoveIntoALogarithm) {
  expect_pass("p: f32[256] range=[0.001, 1], q: f32[256] range=[0.001, 1]", "log(p) - log(q)",
              "FOR(256) y[j] = logf(p[j] / q[j]);");
}

TEST_P(Coverage, EqualSumsAreNotEqualRows) {
  expect_found("equal tensors", "a: i32[300] range=[0, 50000], b: i32[300] range=[0, 50000]",
               "cast(all(a == b), i32)",
               "int d = 0; FOR(300) d += BUG ? a[j] - b[j] : a[j] != b[j]; *y = d == 0;");
}

TEST_P(Coverage, ADivisionMeetsTheMultiplesOfItsDivisor) {
  expect_found("boundaries", "x: i64[64] range=[0, 1000000000000]", "x % 1000003",
               "FOR(64) y[j] = BUG && x[j] > 0 ? (x[j] - 1) % 1000003 + 1 : x[j] % 1000003;");
}

TEST_P(Coverage, AnIntegerMustBeComparedInFull) {
  expect_found("boundaries", "id: i64[64] range=[0, 100000000000]", "cast(id != 5, i32)",
               "FOR(64) y[j] = (BUG ? (int)id[j] : id[j]) != 5;");
}

TEST_P(Coverage, ASumMayStartFromItsBias) {
  expect_pass("x: f32[40] finite, b: f32[] finite", "sum(x) + b",
              "float s = *b; FOR(4) { float part = 0; for (int k = 0; k < 10; ++k) part += x[10 * "
              "j + k]; s += part; } *y = s;");
}

TEST_P(Coverage, AnyTieMustStillBeAMaximum) {
  numerics_.any_ties = true;
  const std::string last = "int at = 0; FOR(30) if (x[j] >= x[at]) at = j;";
  expect_pass("x: i8[30]", "argmax(x)", last + "*y = at;");
  const std::string between =
      "int first = 0; FOR(30) if (x[j] > x[first]) first = j; *y = (first + at) / 2;";
  EXPECT_EQ(verify("x: i8[30]", "argmax(x)", last + between).status, Status::fail);
  expect_pass("x: i8[30]", "argmax(x) + 1", last + "*y = at + 1;");
  EXPECT_EQ(verify("x: i8[30]", "argmax(x) + 1", last + between + "++*y;").status, Status::fail);
}

TEST_P(Coverage, TolerancesGiveRoomAndAreNamed) {
  const std::string body = "FOR(64) y[j] = x[j] * 2.002f;";
  numerics_.rtol = 0.002;
  const StageResult wide = verify("x: f32[64] range=[-9, 9]", "x * 2", body);
  EXPECT_TRUE(wide.passed());
  EXPECT_THAT(wide.summary, HasSubstr("rtol=0.002"));
  numerics_.rtol = 0.0005;
  EXPECT_EQ(verify("x: f32[64] range=[-9, 9]", "x * 2", body).status, Status::fail);
}

TEST_P(Coverage, ExactCastsMustRound) {
  const auto unrounded = [&] {
    return verify("x: f32[64] range=[-9, 9]", "cast(cast(x * 3, bf16), f32)",
                  "FOR(64) y[j] = x[j] * 3;")
        .status;
  };
  EXPECT_EQ(unrounded(), Status::pass);
  numerics_.exact_casts = true;
  EXPECT_EQ(unrounded(), Status::fail);
}

TEST_P(Coverage, AFailureSaysWhatTheSpecificationLacks) {
  const std::string last = "int at = 0; FOR(30) if (x[j] >= x[at]) at = j;";
  EXPECT_THAT(message_of("x: f32[30]", "argmax(x)", last + "*y = at;"),
              testing::AllOf(HasSubstr("x: f32[30] finite"), HasSubstr("assume ties=any")));
  EXPECT_THAT(message_of("x: f32[30], at: i32[]", "sum(where(iota([30], 0, i32) == at, x, 0))",
                         "*y = x[*at];"),
              HasSubstr("at: i32[] range=[0, 30]"));
  // No promise would make this one right.
  EXPECT_THAT(
      message_of("x: f32[30]", "max(x)", "float m = 0; FOR(30) m = fmaxf(m, x[j]); *y = m;"),
      Not(HasSubstr("finite")));
}

TEST_P(Coverage, WhatNoInputReachesIsSaid) {
  const StageResult never = verify("x: f32[8] range=[0, 1]", "x > 2", "FOR(8) y[j].bits = 0;");
  EXPECT_EQ(never.status, Status::inconclusive);
  EXPECT_NE(never.finding("unchanged"), nullptr);
  EXPECT_THAT(never.notes, Contains(HasSubstr("'x > 2.0' being true, which no input reached")));
  expect_pass("x: i32[8]", "isnan(x)", "FOR(8) y[j].bits = 0;");
}

TEST_P(Coverage, SomeInputsMayBeGiven) {
  const TemporaryFolder folder;
  const Graph offsets = graph_of("at: i32[]", "at + 0");
  std::vector<HostTensor> given = allocate_inputs(offsets);
  given[0].set(0, Scalar::from_int(DType::i32, 5));
  write_inputs(offsets, given, folder.path());
  const auto pick = [&](const std::string& contract, const std::string& body) {
    return verify("x: f32[30], at: i32[]" + contract, "sum(where(iota([30], 0, i32) == at, x, 0))",
                  body, {.inputs = folder.path()});
  };
  EXPECT_TRUE(pick("", "*y = x[5];").passed());
  EXPECT_EQ(pick("", "*y = fmaxf(x[5], -9);").status, Status::fail);
  EXPECT_THROW(pick(" range=[0, 5]", "*y = x[5];"), SettingsError);
}

TEST_P(Coverage, DrawnInputsAreSteeredToGivenOnes) {
  const TemporaryFolder folder;
  const Graph limits = graph_of("t: f32[]", "t + 0");
  std::vector<HostTensor> given = allocate_inputs(limits);
  given[0].set(0, Scalar::from_double(DType::f32, 0.37));
  write_inputs(limits, given, folder.path());
  const auto above = [&](const std::string& test) {
    return verify("x: f32[16], t: f32[]", "x > t", "FOR(16) y[j].bits = " + test + ";",
                  {.inputs = folder.path()})
        .status;
  };
  EXPECT_EQ(above("x[j] > *t"), Status::pass);
  EXPECT_EQ(above("x[j] >= *t"), Status::fail);
}

TEST(Contracts, EveryRoundKeepsThem) {
  const Graph graph =
      parse_kernel(R"(kernel k(a: f16[6, 40] range=[0, 1] also=[-inf], b: f32[40] finite sorted,
      c: i8[40] range=[-20, 20] unique, d: u64[6, 1] range=[3, 40] also=[1000], e: bf16[40] unique sorted, f: f64 range=[100, 101]) {
    hot = iota([1, 40], 1, u64) == d
    y = softmax(where(hot & (c > 25), cast(a, f32) * b, cast(e, f32) + cast(f, f32)), axis=1)
    return y
  })");
  std::vector<HostTensor> inputs = allocate_inputs(graph);
  for (const InputFamily& family : input_families(graph)) {
    for (int round = 0; round < family.rounds; ++round) {
      family.fill(inputs, round, 3);
      for (std::size_t i = 0; i < inputs.size(); ++i) {
        ASSERT_EQ(find_breach(inputs[i], graph.inputs[i].contract), std::nullopt) << family.name;
      }
    }
  }
}

TEST(Contracts, BreachesAreNamed) {
  HostTensor tensor({DType::i32, {3}});
  for (const int i : {0, 1, 2}) tensor.set(i, Scalar::from_int(DType::i32, i == 1 ? 2 : 7));
  EXPECT_THAT(*find_breach(tensor, {.unique = true}), HasSubstr("declared unique"));
  EXPECT_THAT(*find_breach(tensor, {.sorted = true}), HasSubstr("element [1] is 2"));
}

INSTANTIATE_TEST_SUITE_P(, Coverage, testing::Values(Instance{"sm_90"}),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace kw::test
