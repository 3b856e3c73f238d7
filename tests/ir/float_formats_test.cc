#include "ir/float_formats.h"

#include <gtest/gtest.h>

#include <cmath>
#include <string>

#include "ir/dtype.h"
#include "ir/scalar.h"

namespace kw {
namespace {

/// A format as its specification gives it, apart from the tables under test.
struct Specification {
  DType dtype;
  int fraction_bits;
  int bias;
  std::uint64_t largest_code;
  bool has_infinity;

  std::uint64_t sign_bit() const { return std::uint64_t{1} << (8 * size_of(dtype) - 1); }
  /// Carries on past the largest finite code.
  double value(std::uint64_t code) const {
    const auto exponent = static_cast<int>(code >> fraction_bits);
    const double fraction = std::ldexp(code % (1U << fraction_bits), -fraction_bits);
    return exponent == 0 ? std::ldexp(fraction, 1 - bias)
                         : std::ldexp(1 + fraction, exponent - bias);
  }
  double decode(std::uint64_t code) const { return Scalar{dtype, code}.to_double(); }
  std::uint64_t encode(double number) const { return Scalar::from_double(dtype, number).bits; }
  std::uint64_t overflow_code() const { return is_fp8(dtype) ? largest_code : largest_code + 1; }
};

class FloatFormats : public testing::TestWithParam<Specification> {};

TEST_P(FloatFormats, EveryCodeWidensToItsValue) {
  const Specification& format = GetParam();
  for (std::uint64_t code = 0; code < format.sign_bit(); ++code) {
    const double positive = format.decode(code);
    const double negative = format.decode(code | format.sign_bit());
    ASSERT_TRUE(!std::signbit(positive) && std::signbit(negative)) << code;
    const bool is_infinity = format.has_infinity && code == format.largest_code + 1;
    if (code > format.largest_code && !is_infinity) {
      ASSERT_TRUE(std::isnan(positive) && std::isnan(negative)) << code;
    } else {
      ASSERT_EQ(positive, is_infinity ? INFINITY : format.value(code)) << code;
      ASSERT_EQ(negative, -positive) << code;
    }
  }
}

TEST_P(FloatFormats, EveryIntervalRoundsToNearestEven) {
  const Specification& format = GetParam();
  for (std::uint64_t code = 0; code <= format.largest_code; ++code) {
    const std::uint64_t next = std::min(code + 1, format.overflow_code());
    const double tie = (format.value(code) + format.value(code + 1)) / 2;
    const std::pair<double, std::uint64_t> probes[] = {{format.value(code), code},
                                                       {std::nextafter(tie, 0), code},
                                                       {tie, code % 2 == 0 ? code : next},
                                                       {std::nextafter(tie, INFINITY), next}};
    for (const auto& [number, wanted] : probes) {
      ASSERT_EQ(format.encode(number), wanted) << number;
      ASSERT_EQ(format.encode(-number), wanted | format.sign_bit()) << number;
      ASSERT_EQ(round_to(format.dtype, number), format.decode(wanted)) << number;
    }
  }
}

TEST_P(FloatFormats, ExtremesOverflowUnderflowOrStayNan) {
  const Specification& format = GetParam();
  EXPECT_EQ(format.encode(1e300), format.overflow_code());
  EXPECT_EQ(format.encode(-INFINITY),
            (format.largest_code + (format.has_infinity ? 1 : 0)) | format.sign_bit());
  EXPECT_EQ(format.encode(5e-324), 0U);
  EXPECT_TRUE(std::isnan(format.decode(format.encode(NAN))));
}

TEST(Fp8, ACastOfInfinitySaturates) { EXPECT_EQ(to_f8e5m2(-INFINITY), 0xfb); }

TEST_P(FloatFormats, ConstantsMatchTheSpecification) {
  const Specification& format = GetParam();
  const FloatFormat& constants = float_format(format.dtype);
  EXPECT_EQ(constants.largest, format.value(format.largest_code));
  EXPECT_EQ(constants.smallest_normal, format.value(1U << format.fraction_bits));
  EXPECT_EQ(constants.smallest_subnormal, format.value(1));
  EXPECT_EQ(constants.unit_roundoff, std::ldexp(0.5, -format.fraction_bits));
}

INSTANTIATE_TEST_SUITE_P(, FloatFormats,
                         testing::Values(Specification{DType::f16, 10, 15, 0x7bff, true},
                                         Specification{DType::bf16, 7, 127, 0x7f7f, true},
                                         Specification{DType::f8e4m3, 3, 7, 0x7e, false},
                                         Specification{DType::f8e5m2, 2, 15, 0x7b, true}),
                         [](const auto& row) { return std::string(to_string(row.param.dtype)); });

TEST(Scalar, WideIntegersRoundOnce) {
  constexpr std::int64_t kTie = (std::int64_t{1} << 60) + (std::int64_t{1} << 52);
  EXPECT_EQ(Scalar::from_int(DType::bf16, kTie).to_double(), 0x1p60);
  EXPECT_EQ(Scalar::from_int(DType::bf16, -kTie - 1).to_double(), -0x1.02p60);
  EXPECT_EQ(Scalar::from_unsigned(DType::f32, UINT64_MAX).to_double(), 0x1p64);
  EXPECT_EQ(Scalar::from_int(DType::f64, kTie + 1).to_double(), 0x1.01p60);
}

TEST(Scalar, FloatsSaturateAndIntegersWrap) {
  EXPECT_EQ(Scalar::from_double(DType::i64, 0x1p63).to_int(), INT64_MAX);
  EXPECT_EQ(Scalar::from_double(DType::i16, -INFINITY).to_int(), INT16_MIN);
  EXPECT_EQ(Scalar::from_double(DType::u64, 0x1p63).bits, std::uint64_t{1} << 63);
  EXPECT_EQ(Scalar::from_double(DType::u8, -3).bits, 0U);
  EXPECT_EQ(Scalar::from_double(DType::boolean, NAN).bits, 1U);
  EXPECT_EQ(Scalar::from_int(DType::i8, 200).to_int(), -56);
}

TEST(DTypes, NamesReadBack) {
  for (const DType dtype : all_dtypes()) EXPECT_EQ(parse_dtype(to_string(dtype)), dtype);
  EXPECT_EQ(parse_dtype("bfloat16"), DType::bf16);
  EXPECT_FALSE(parse_dtype("float").has_value());
}

}  // namespace
}  // namespace kw
