// Faults of single operations and literals, against values worked out from the language's rules.

#include <fmt/core.h>

#include <bit>
#include <clocale>
#include <cmath>
#include <locale>

#include "codegen/generate.h"
#include "harness/oracle/reference/reference.h"
#include "tests/support/device_test.h"

namespace kw::test {
namespace {

class Typed : public DeviceTest {
 protected:
  TestKernel typed_kernel(const std::string& text) const {
    return kernel("param T = " + subject() + "\n" + text);
  }
};

using Division = Typed;
using Floats = Typed;

constexpr const char* kDivide = R"(kernel divide(a: T[4], b: T[4]) {
  quotient = a // b
  rest = a % b
  return quotient, rest
})";

TEST_P(Division, Floors) {
  EXPECT_TRUE(typed_kernel(kDivide).gives({{-9, 9, -9, -8}, {4, -4, -4, 4}},
                                          {{-3, -3, 2, -2}, {3, -3, -1, 0}}));
}

TEST_P(Division, TrapsNeitherOnTheDeviceNorInTheReference) {
  const TestKernel divide = typed_kernel(kDivide);
  const std::vector<HostTensor> inputs =
      divide.make_inputs({{-kInf, -kInf, 7, kInf}, {-1, 0, 0, -kInf}});
  const auto expect_results = [](const std::vector<HostTensor>& outputs) {
    EXPECT_TRUE(holds(outputs[0], {-kInf, 0, 0, -1}));
    EXPECT_TRUE(holds(outputs[1], {0, 0, 0, -1}));
  };
  expect_results(divide.run(inputs));
  expect_results(evaluate_reference(divide.graph(), inputs));
}

TEST_P(Division, ByALiteralFloorsToo) {
  const TestKernel divide = typed_kernel(R"(kernel divide(a: T[2]) {
    quotient = a // 4
    rest = a % -4
    none = a // 0
    return quotient, rest, none
  })");
  EXPECT_TRUE(divide.gives({{-9, 9}}, {{-3, 2}, {-1, -3}, {0}}));
}

INSTANTIATE_TEST_SUITE_P(, Division, testing::ValuesIn(on_each_device({"i8", "i16", "i32", "i64"})),
                         testing::PrintToStringParamName());

using Negation = Typed;

// A vendor's compiler may narrow any of these to a 16-bit negation, and then lose its overflow.
TEST_P(Negation, WrapsAtBit15) {
  const TestKernel negate = typed_kernel(R"(kernel negate(x: i32[2], a: f32[2]) {
    t = cast(x, T)
    negated = cast(cast(-t, i16), i32)
    absolute = cast(cast(abs(t), i16), i64)
    subtracted = cast(cast(0 - t, i16), i32)
    chosen = where(((-t >> 15) & 1) != 0, a, 3)
    return negated, absolute, subtracted, chosen
  })");
  EXPECT_TRUE(negate.gives({{-32768, 0}, {7, 7}}, {{-32768, 0}, {-32768, 0}, {-32768, 0}, {7, 3}}));
}

INSTANTIATE_TEST_SUITE_P(, Negation,
                         testing::ValuesIn(on_each_device({"i16", "u16", "i32", "i64"})),
                         testing::PrintToStringParamName());

constexpr const char* kCasts = R"(kernel casts(x: T[5]) {
  to_i8 = cast(x, i8)
  to_u16 = cast(x, u16)
  to_i32 = cast(x, i32)
  to_u32 = cast(x, u32)
  to_i64 = cast(x, i64)
  to_e4m3 = cast(x, f8e4m3)
  to_e5m2 = cast(x, f8e5m2)
  return to_i8, to_u16, to_i32, to_u32, to_i64, to_e4m3, to_e5m2
})";

TEST_P(Floats, SaturateAndTruncateToIntegers) {
  const TestKernel casts = typed_kernel(kCasts);
  const std::vector<HostTensor> outputs = casts.run({Values{kNan, kInf, -kInf, 3e9, -1.9}});
  EXPECT_TRUE(holds(outputs[0], {0, 127, -128, 127, -1}));
  EXPECT_TRUE(holds(outputs[1], {0, 65535, 0, 65535, 0}));
  EXPECT_TRUE(holds(outputs[2], {0, 2147483647, -2147483648.0, 2147483647, -1}));
  EXPECT_TRUE(holds(casts.run({Values{kNan, kInf, -kInf, 5e9, -1.9}})[3],
                    {0, 4294967295, 0, 4294967295, 0}));
  EXPECT_TRUE(holds(casts.run({Values{kNan, kInf, -kInf, 1e19, -1.9}})[4],
                    {0, 0x1p63, -0x1p63, 0x1p63, -1}));
}

TEST_P(Floats, SaturateToFp8) {
  const TestKernel casts = typed_kernel(kCasts);
  EXPECT_TRUE(
      holds(casts.run({Values{464, 465, kInf, -kInf, kNan}})[5], {448, 448, 448, -448, kNan}));
  EXPECT_TRUE(holds(casts.run({Values{61440, 65000, kInf, -kInf, kNan}})[6],
                    {57344, 57344, 57344, -57344, kNan}));
}

TEST_P(Floats, AProductIsRoundedBeforeItIsAdded) {
  // (1 + e)^2 rounds to 1 + 2e, so only a fused or unrounded product leaves e^2.
  const double e = subject() == "f64"   ? 0x1p-27
                   : subject() == "f32" ? 0x1p-13
                   : subject() == "f16" ? 0x1p-6
                                        : 0x1p-5;
  const TestKernel products = typed_kernel(R"(kernel products(a: T[2], b: T[2], c: T[2]) {
    apart = a * a - c
    fused = fma(a, a, -c)
    total = sum(a * b)
    return apart, fused, total
  })");
  EXPECT_TRUE(
      products.gives({{1 + e, 1}, {1 + e, -1 - 2 * e}, {1 + 2 * e, 1}}, {{0}, {e * e, 0}, {0}}));
}

INSTANTIATE_TEST_SUITE_P(, Floats, testing::ValuesIn(on_each_device({"f16", "bf16", "f32", "f64"})),
                         testing::PrintToStringParamName());

struct Literal {
  const char* text;
  Scalar value;
};

constexpr Literal kLiterals[] = {
    {"1.00000011920928955", {DType::f32, 0x3f80'0001}},
    {"-0.0", {DType::f32, 0x8000'0000}},
    {"1e-45", {DType::f32, 1}},
    {"3.4028235e38", {DType::f32, 0x7f7f'ffff}},
    {"inf", {DType::f32, 0x7f80'0000}},
    {"-inf", {DType::f32, 0xff80'0000}},
    {"nan", {DType::f32, 0x7fc0'0000}},
    {"1e-20", {DType::f64, std::bit_cast<std::uint64_t>(1e-20)}},
    {"-5e-324", {DType::f64, 0x8000'0000'0000'0001}},
    {"-inf", {DType::f64, 0xfff0'0000'0000'0000}},
    {"nan", {DType::f64, 0x7ff8'0000'0000'0000}},
    {"0.1", {DType::f16, 0x2e66}},
    {"6e-8", {DType::f16, 1}},
    {"0.1", {DType::bf16, 0x3dcd}},
    {"-128", {DType::i8, 0x80}},
    {"-2147483648", {DType::i32, 0x8000'0000}},
    {"4294967295", {DType::u32, 0xffff'ffff}},
    {"-9223372036854775808", {DType::i64, 0x8000'0000'0000'0000}},
    {"18446744073709551615", {DType::u64, 0xffff'ffff'ffff'ffff}},
};

Graph literals_kernel() {
  std::string body;
  std::string outputs;
  for (std::size_t i = 0; i < std::size(kLiterals); ++i) {
    body += fmt::format("y{} = where(x > 0, {}, cast(x, {}))\n", i, kLiterals[i].text,
                        to_string(kLiterals[i].value.dtype));
    outputs += fmt::format("{}y{}", i == 0 ? "" : ", ", i);
  }
  return parse_kernel(
      fmt::format("kernel literals(x: f32[1500]) {{\n{}return {}\n}}", body, outputs));
}

using Literals = DeviceTest;

TEST_P(Literals, ReachTheDeviceBitForBit) {
  const std::vector<HostTensor> outputs = TestKernel(literals_kernel(), device()).run({Values{1}});
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    const Literal& literal = kLiterals[i];
    if (std::isnan(literal.value.to_double())) {
      EXPECT_TRUE(holds(outputs[i], {kNan}));
    } else {
      EXPECT_EQ(outputs[i].get(0).bits, literal.value.bits) << literal.text;
    }
  }
}

TEST_P(Literals, KeepTheirSignsBesideOperators) {
  const TestKernel signs = kernel(R"(kernel signs(x: f32[2]) {
    y = x - -1.5 + -cast(-2, f32) * -(-x)
    return y
  })");
  EXPECT_TRUE(signs.gives({{1, -2}}, {{4.5, -4.5}}));
}

INSTANTIATE_TEST_SUITE_P(, Literals, testing::ValuesIn(on_each_device()),
                         testing::PrintToStringParamName());

TEST(LiteralsInSource, AreTheSameUnderADecimalComma) {
  constexpr const char* kLocale = "de_DE.UTF-8";
  const auto source = [] {
    return generate(literals_kernel(), {.target = find_target("sm_90")}).source;
  };
  const std::string plain = source();
  if (std::setlocale(LC_NUMERIC, kLocale) == nullptr)
    GTEST_SKIP() << "needs the locale " << kLocale;
  const std::locale before = std::locale::global(std::locale(kLocale));
  const std::string german = source();
  std::locale::global(before);
  EXPECT_EQ(german, plain);
}

}  // namespace
}  // namespace kw::test
