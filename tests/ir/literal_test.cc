#include <bit>
#include <clocale>
#include <cmath>
#include <locale>
#include <random>

#include "ir/syntax/printer.h"
#include "tests/ir/helpers.h"

namespace kw::ir_test {
namespace {

struct Spelling {
  const char* text;
  DType dtype;
  std::uint64_t bits;
};

constexpr Spelling kHardLiterals[] = {
    {"1.0000001", DType::f32, 0x3f80'0001},
    {"1e-20", DType::f64, std::bit_cast<std::uint64_t>(1e-20)},
    {"1234567.5", DType::f64, std::bit_cast<std::uint64_t>(1234567.5)},
    {"-0.0", DType::f32, 0x8000'0000},
    {"1e-45", DType::f32, 1},
    {"5e-324", DType::f64, 1},
    {"inf", DType::f32, 0x7f80'0000},
    {"-inf", DType::f16, 0xfc00},
    {"nan", DType::f32, 0x7fc0'0000},
    {"-9223372036854775808", DType::i64, 0x8000'0000'0000'0000},
    {"18446744073709551615", DType::u64, 0xffff'ffff'ffff'ffff},
};

/// Checks the hard literals, and gives the printed kernels that use them.
std::string check_hard_literals() {
  std::string printed;
  for (const auto& [text, dtype, bits] : kHardLiterals) {
    EXPECT_EQ(typed_literal(text, dtype).bits, bits) << text;
    EXPECT_EQ(to_string(Scalar{dtype, bits}), text);
    const Graph graph = parse_expression(std::string("x * ") + text, to_string(dtype));
    EXPECT_TRUE(round_trips(graph)) << text;
    printed += to_string(graph);
  }
  return printed + to_string(parse_expression("rms_norm(x, full([8], 2.5, f32), eps=1234.5)"));
}

TEST(Literals, HardOnesRoundTrip) { EXPECT_TRUE(contains(check_hard_literals(), "eps=1234.5")); }

TEST(Literals, ReadAndPrintTheSameInADecimalCommaLocale) {
  const std::string in_c_locale = check_hard_literals();
  if (std::setlocale(LC_ALL, "de_DE.UTF-8") == nullptr) {
    GTEST_SKIP() << "the locale de_DE.UTF-8 is not installed";
  }
  std::locale::global(std::locale("de_DE.UTF-8"));
  EXPECT_EQ(std::to_string(0.5), "0,500000");
  std::string in_german;
  EXPECT_NO_THROW(in_german = check_hard_literals());
  std::locale::global(std::locale::classic());
  EXPECT_EQ(in_german, in_c_locale);
}

TEST(Literals, AreRoundedOnce) {
  // Each first text is a tie, and the next is so close that it reads as the same double.
  const Spelling cases[] = {
      {"1.00048828125", DType::f16, 0x3c00},
      {"1.00048828125000000000001", DType::f16, 0x3c01},
      {"-1.00048828125000000000001", DType::f16, 0xbc01},
      {"1.00146484375", DType::f16, 0x3c02},
      {"1.00146484374999999999999", DType::f16, 0x3c01},
      {"1.000000059604644775390625", DType::f32, 0x3f80'0000},
      {"1.000000059604644775390625000001", DType::f32, 0x3f80'0001},
      {"(1 << 60) + (1 << 36)", DType::f32, 0x5d80'0000},
      {"(1 << 60) + (1 << 36) + 1", DType::f32, 0x5d80'0001},
      {"-(1 << 60) - (1 << 36) - 1", DType::f32, 0xdd80'0001},
      {"65520.0", DType::f16, 0x7c00},
      {"65519.99999999999999999", DType::f16, 0x7bff},
  };
  for (const auto& [text, dtype, bits] : cases) {
    EXPECT_EQ(typed_literal(text, dtype).bits, bits) << text;
  }
}

TEST(Literals, EveryNarrowFloatRoundTrips) {
  for (const DType dtype : {DType::f8e4m3, DType::f8e5m2, DType::f16, DType::bf16}) {
    for (std::uint64_t bits = 0; bits < 1U << 8 * size_of(dtype); ++bits) {
      const Scalar scalar{dtype, bits};
      // Text has one NaN of each sign.
      if (std::isnan(scalar.to_double())) continue;
      ASSERT_EQ(typed_literal(to_string(scalar), dtype).bits, bits) << to_string(scalar);
    }
  }
}

TEST(Literals, RandomWideValuesRoundTrip) {
  std::mt19937_64 random(1);
  for (const DType dtype : {DType::f32, DType::f64, DType::i8, DType::i64, DType::u64}) {
    for (int i = 0; i < 3000; ++i) {
      const Scalar scalar{dtype, random() >> (64 - 8 * size_of(dtype))};
      if (std::isnan(scalar.to_double())) continue;
      ASSERT_EQ(typed_literal(to_string(scalar), dtype).bits, scalar.bits) << to_string(scalar);
    }
  }
}

TEST(Literals, TakeTheTypeOfTheTensorBesideThem) {
  EXPECT_EQ(tree(parse_expression("2 * x", "bf16")), "multiply(bf16:2.0, x)");
  EXPECT_EQ(tree(parse_expression("x + 1 / 3", "f16")), "add(x, f16:0.3333)");
  EXPECT_EQ(tree(parse_expression("x + true", "u8")), "add(x, u8:1)");
  EXPECT_EQ(tree(parse_expression("where(p, -inf, x)", "f64")), "where(p, f64:-inf, x)");
  EXPECT_EQ(tree(parse_expression("where(false, x, 0)")), "where(bool:false, x, f32:0.0)");
  EXPECT_EQ(tree(parse_expression("p ^ True")), "bitwise_xor(p, bool:true)");
}

TEST(Literals, CastConvertsThemAsItDoesTensors) {
  const std::pair<const char*, const char*> cases[] = {
      {"cast(1, f32)", "f32:1.0"},
      {"cast(-1.9, i32)", "i32:-1"},
      {"cast(3e9, i32)", "i32:2147483647"},
      {"cast(nan, i8)", "i8:0"},
      {"cast(-1, u8)", "u8:255"},
      {"cast(1 << 64, bool)", "bool:true"},
      {"cast(465, f8e4m3)", "f8e4m3:448.0"},
  };
  for (const auto& [text, wanted] : cases) EXPECT_EQ(tree(parse_expression(text)), wanted) << text;
}

TEST(Folding, IntegersAreExactAndFloorAsInPython) {
  const std::pair<const char*, std::int64_t> cases[] = {
      {"-9 // 4", -3},
      {"9 // -4", -3},
      {"-8 // 4", -2},
      {"-9 % 4", 3},
      {"9 % -4", -3},
      {"1_000 + 0xfF - 0x1e-1", 1224},
      {"~5 & 15 | 32 ^ 3", 43},
      {"-5 >> 1", -3},
      {"-5 >> 500", -1},
      {"((1 << 100) + 7) % (1 << 64)", 7},
      {"pow(-3, 5)", -243},
      {"pow(-1, 1 << 100)", 1},
      {"9007199254740993 * 1", 9007199254740993},
      {"abs(-4) * sign(-7) + floor(3)", -1},
      {"clip(9, 0, 5) + minimum(1, 2)", 6},
      {"where(2 <= 1, 10, 20)", 20},
      {"true + true", 2},
  };
  for (const auto& [text, wanted] : cases) {
    EXPECT_EQ(typed_literal(text, DType::i64).to_int(), wanted) << text;
  }
}

TEST(Folding, FloatsAreComputedInF64) {
  const std::pair<const char*, double> cases[] = {
      {"7 / 2", 3.5},
      {"0.1 + 0.2", 0.1 + 0.2},
      {".5 - 2. * 1E+1", -19.5},
      {"pow(2, -2)", 0.25},
      {"1 / 0", INFINITY},
      {"1e999", INFINITY},
      {"1e-999", 0},
      {"rsqrt(64)", 0.125},
      {"sqrt(2)", std::sqrt(2.0)},
      {"exp(0.5)", std::exp(0.5)},
      {"exp2(3)", 8},
      {"expm1(0.5)", std::expm1(0.5)},
      {"log(3)", std::log(3.0)},
      {"log2(8)", 3},
      {"log1p(3)", std::log1p(3.0)},
      {"sin(1)", std::sin(1.0)},
      {"cos(1)", std::cos(1.0)},
      {"tanh(1)", std::tanh(1.0)},
      {"erf(1)", std::erf(1.0)},
      {"round(2.5)", 2},
      {"floor(-1.5)", -2},
      {"ceil(1.5)", 2},
      {"trunc(-1.5)", -1},
      {"abs(-1.5) * sign(-0.1)", -1.5},
      {"fma(2, 3, 0.5)", 6.5},
      {"1 / maximum(-0.0, 0.0)", INFINITY},
      {"1 / minimum(0.0, -0.0)", -INFINITY},
  };
  for (const auto& [text, wanted] : cases) {
    EXPECT_EQ(typed_literal(text, DType::f64).to_double(), wanted) << text;
  }
  EXPECT_EQ(to_string(typed_literal("0 / 0", DType::f32)), "nan");
}

TEST(Folding, ComparisonsGiveBool) {
  for (const char* text : {"1 < 1.5", "2 >= 2", "3 > 2", "1 == 1.0", "nan != nan", "~(nan <= 1)",
                           "~false & (true | false)", "~(true ^ true)", "isnan(maximum(1, nan))",
                           "isinf(-inf)", "isfinite(1)"}) {
    EXPECT_EQ(tree(parse_expression(text)), "bool:true") << text;
  }
}

}  // namespace
}  // namespace kw::ir_test
