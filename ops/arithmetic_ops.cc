#include <cmath>

#include "ops/define_meaning.h"
#include "ops/op_lists.h"
#include "ops/type_rules.h"

namespace kw {
namespace {

template <class T>
std::uint64_t floor_divide(T a, T b) {
  if (b == 0) return 0;
  if constexpr (std::is_signed_v<T>) {
    // The host traps on the smallest integer divided by -1.
    if (b == -1) return 0 - wrapping(a);
    if (a % b != 0 && (a < 0) != (b < 0)) return a / b - 1;
  }
  return a / b;
}

template <class T>
T larger(T a, T b) {
  if constexpr (std::is_floating_point_v<T>) {
    if (std::isnan(b) || (a == b && std::signbit(a))) return b;
  }
  return a < b ? b : a;
}

template <class T>
T smaller(T a, T b) {
  if constexpr (std::is_floating_point_v<T>) {
    if (std::isnan(b) || (a == b && std::signbit(b))) return b;
  }
  return b < a ? b : a;
}

}  // namespace

std::vector<OpDef> arithmetic_ops() {
  return {
      {.name = "add",
       .code = OpCode::add,
       .symbol = "+",
       .operand_count = 2,
       .infer = same_type<Takes::numbers>,
       .device = {.f32 = "$0 + $1", .f64 = "$0 + $1", .integer = "kw_add($0, $1)"},
       .meaning = meaning([](auto a, auto b) { return a + b; },
                          [](auto a, auto b) { return wrapping(a) + wrapping(b); })},
      {.name = "subtract",
       .code = OpCode::subtract,
       .symbol = "-",
       .operand_count = 2,
       .infer = same_type<Takes::numbers>,
       .device = {.f32 = "$0 - $1", .f64 = "$0 - $1", .integer = "kw_subtract($0, $1)"},
       .meaning = meaning([](auto a, auto b) { return a - b; },
                          [](auto a, auto b) { return wrapping(a) - wrapping(b); })},
      {.name = "multiply",
       .code = OpCode::multiply,
       .symbol = "*",
       .operand_count = 2,
       .infer = same_type<Takes::numbers>,
       .device = {.f32 = "$0 * $1", .f64 = "$0 * $1", .integer = "kw_multiply($0, $1)"},
       .meaning = meaning([](auto a, auto b) { return a * b; },
                          [](auto a, auto b) { return wrapping(a) * wrapping(b); })},
      {.name = "divide",
       .code = OpCode::divide,
       .symbol = "/",
       .operand_count = 2,
       .infer = same_type<Takes::floats>,
       .device = {.f32 = "$0 / $1", .f64 = "$0 / $1", .fast = "kw_fast_divide($0, $1)"},
       .meaning = meaning([](auto a, auto b) { return a / b; }, nullptr, Trend::monotone,
                          {.fast = {.ulps = 2.5}})},
      {.name = "floor_divide",
       .code = OpCode::floor_divide,
       .symbol = "//",
       .operand_count = 2,
       .infer = same_type<Takes::integers>,
       .device = {.integer = "kw_floor_divide($0, $1)"},
       .meaning = meaning(
           nullptr, [](auto a, auto b) { return floor_divide(a, b); }, Trend::erratic)},
      {.name = "remainder",
       .code = OpCode::remainder,
       .symbol = "%",
       .operand_count = 2,
       .infer = same_type<Takes::integers>,
       .device = {.integer = "kw_remainder($0, $1)"},
       .meaning = meaning(
           nullptr,
           [](auto a, auto b) {
             return b == 0 ? 0 : wrapping(a) - floor_divide(a, b) * wrapping(b);
           },
           Trend::erratic)},
      {.name = "negative",
       .code = OpCode::negative,
       .symbol = "-",
       .operand_count = 1,
       .infer = same_type<Takes::numbers>,
       .device = {.f32 = "-$0", .f64 = "-$0", .integer = "kw_negative($0)"},
       .meaning = meaning([](auto a) { return -a; }, [](auto a) { return 0 - wrapping(a); })},
      {.name = "abs",
       .code = OpCode::abs,
       .operand_count = 1,
       .infer = same_type<Takes::numbers>,
       .device = {.f32 = "fabsf($0)", .f64 = "fabs($0)", .integer = "kw_abs($0)"},
       .meaning = meaning([](auto a) { return std::abs(a); },
                          [](auto a) { return a > 0 ? wrapping(a) : 0 - wrapping(a); })},
      {.name = "sign",
       .code = OpCode::sign,
       .operand_count = 1,
       .infer = same_type<Takes::numbers>,
       .device = {.f32 = "kw_sign($0)", .f64 = "kw_sign($0)", .integer = "kw_sign($0)"},
       .meaning = meaning([](auto a) { return a > 0   ? 1
                                              : a < 0 ? -1
                                                      : a; },
                          [](auto a) { return a > 0    ? 1
                                              : a == 0 ? 0
                                                       : -1; })},
      {.name = "fma",
       .code = OpCode::fma,
       .operand_count = 3,
       .infer = same_type<Takes::floats>,
       .device = {.f32 = "fmaf($0, $1, $2)", .f64 = "fma($0, $1, $2)"},
       .meaning = meaning([](auto a, auto b, auto c) { return std::fma(a, b, c); }, nullptr)},
      {.name = "maximum",
       .code = OpCode::maximum,
       .operand_count = 2,
       .infer = same_type<Takes::numbers_and_bool>,
       .device = {.f32 = "kw_maximum($0, $1)",
                  .f64 = "kw_maximum($0, $1)",
                  .integer = "kw_larger($0, $1)",
                  .boolean = "$0 || $1"},
       .meaning = meaning([](auto a, auto b) { return larger(a, b); })},
      {.name = "minimum",
       .code = OpCode::minimum,
       .operand_count = 2,
       .infer = same_type<Takes::numbers_and_bool>,
       .device = {.f32 = "kw_minimum($0, $1)",
                  .f64 = "kw_minimum($0, $1)",
                  .integer = "kw_smaller($0, $1)",
                  .boolean = "$0 && $1"},
       .meaning = meaning([](auto a, auto b) { return smaller(a, b); })},
      {.name = "clip",
       .code = OpCode::clip,
       .operand_count = 3,
       .infer = same_type<Takes::numbers>,
       .device = {.f32 = "kw_minimum(kw_maximum($0, $1), $2)",
                  .f64 = "kw_minimum(kw_maximum($0, $1), $2)",
                  .integer = "kw_smaller(kw_larger($0, $1), $2)"},
       .meaning = meaning([](auto a, auto b, auto c) { return smaller(larger(a, b), c); })},
  };
}

}  // namespace kw
