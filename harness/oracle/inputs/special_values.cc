#include "harness/oracle/inputs/special_values.h"

#include <algorithm>
#include <cmath>
#include <initializer_list>

#include "ir/dtype.h"
#include "ir/float_formats.h"

namespace kw {
namespace {

void add(std::vector<Scalar>& values, Scalar value) {
  if (std::ranges::count(values, value) == 0) values.push_back(value);
}

void add_both_signs(std::vector<Scalar>& values, DType dtype,
                    std::initializer_list<double> magnitudes) {
  for (const double magnitude : magnitudes) {
    add(values, Scalar::from_double(dtype, magnitude));
    add(values, Scalar::from_double(dtype, -magnitude));
  }
}

}  // namespace

std::vector<Scalar> special_values(DType dtype) {
  if (dtype == DType::boolean) return {};
  std::vector<Scalar> values{Scalar::from_int(dtype, 0)};
  add_both_signs(values, dtype, {INFINITY, 1, 2});
  if (is_float(dtype)) {
    // A GPU's own NaN has every bit of its payload set, which carries over if it is rounded.
    add(values, {dtype, ~std::uint64_t{0} >> (65 - 8 * size_of(dtype))});
    add_both_signs(values, dtype, {NAN, 0.5, 1.5, 2.5, 1e-5});
    // Ties for bf16 and f16, and what rounds the other way if it is rounded to f32 first.
    add_both_signs(values, dtype, {1 + 0x1p-8, 1 + 0x3p-8, 1 + 0x1p-11, 1 + 0x1p-11 + 0x1p-30});
    add_both_signs(values, dtype, {128, 465, 65520, 0x1p31, 5e9, 0x1p63, 2e19});
    return values;
  }
  const int bits = 8 * size_of(dtype);
  add(values, Scalar::from_int(dtype, smallest_integer(dtype) + 1));
  add(values, Scalar::from_unsigned(dtype, largest_integer(dtype) - 1));
  add(values, Scalar::from_unsigned(dtype, largest_integer(dtype) / 2 + 1));
  add_both_signs(values, dtype, {bits - 1.0, bits + 0.0, 257, 0x1p24 + 1, 0x1p30 + 0x1p22 + 1});
  // This rounds the other way to f32 if it is rounded to f64 first.
  if (bits == 64)
    add(values, Scalar::from_int(dtype, (std::int64_t{1} << 60) + (std::int64_t{1} << 36) + 1));
  return values;
}

std::vector<Scalar> range_ends(DType dtype) {
  std::vector<Scalar> values;
  if (!is_float(dtype)) return values;
  const FloatFormat& format = float_format(dtype);
  add_both_signs(values, dtype,
                 {0, 1, format.smallest_subnormal, format.smallest_normal * 0.75,
                  format.smallest_normal, std::sqrt(format.smallest_normal) / 2, format.largest});
  return values;
}

}  // namespace kw
