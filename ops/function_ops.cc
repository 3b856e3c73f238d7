#include <cmath>

#include "ops/define_meaning.h"
#include "ops/op_lists.h"
#include "ops/type_rules.h"

namespace kw {
namespace {

template <class T>
Wider<T> wider(T value) {
  return value;
}

/// A negative exponent gives the true power, truncated.
template <class T>
std::uint64_t integer_power(T base, T exponent) {
  if constexpr (std::is_signed_v<T>) {
    if (exponent < 0) return base == 1 || base == -1 ? (exponent % 2 == 0 ? 1 : base) : 0;
  }
  if (exponent == 0) return 1;
  const std::uint64_t half = integer_power(base, exponent / 2);
  return half * half * (exponent % 2 == 0 ? 1 : wrapping(base));
}

/// The powers of zero and infinity are exact in any type, and glibc's `powl(-inf, -2^63)` is wrong.
template <class T>
Wider<T> float_power(T base, T exponent) {
  if (base == 0 || std::isinf(base)) return std::pow(base, exponent);
  return std::pow(wider(base), wider(exponent));
}

}  // namespace

// A budget lists ulps for CUDA f32, CUDA f64, HIP f32 and HIP f64; docs/bounds.md gives the
// sources.
std::vector<OpDef> function_ops() {
  return {
      {.name = "sqrt",
       .code = OpCode::sqrt,
       .operand_count = 1,
       .infer = same_type<Takes::floats>,
       .device = {.f32 = "sqrtf($0)", .f64 = "sqrt($0)", .fast = "kw_fast_sqrt($0)"},
       .meaning = meaning([](auto a) { return std::sqrt(a); }, nullptr, Trend::monotone,
                          {0, 0, 1, 1, {.ulps = 3}})},
      {.name = "rsqrt",
       .code = OpCode::rsqrt,
       .operand_count = 1,
       .infer = same_type<Takes::floats>,
       .device = {.f32 = "rsqrtf($0)", .f64 = "rsqrt($0)"},
       .meaning = meaning([](auto a) { return 1 / std::sqrt(wider(a)); }, nullptr, Trend::monotone,
                          {2, 1, 2, 2})},
      {.name = "exp",
       .code = OpCode::exp,
       .operand_count = 1,
       .infer = same_type<Takes::floats>,
       .device = {.f32 = "expf($0)", .f64 = "exp($0)", .fast = "kw_fast_exp($0)"},
       .meaning = meaning([](auto a) { return std::exp(wider(a)); }, nullptr, Trend::monotone,
                          {3, 1, 3, 3, {.ulps_per_x = 1.2}})},
      {.name = "exp2",
       .code = OpCode::exp2,
       .operand_count = 1,
       .infer = same_type<Takes::floats>,
       .device = {.f32 = "exp2f($0)", .f64 = "exp2($0)"},
       .meaning = meaning([](auto a) { return std::exp2(wider(a)); }, nullptr, Trend::monotone,
                          {2, 1, 3, 3})},
      {.name = "expm1",
       .code = OpCode::expm1,
       .operand_count = 1,
       .infer = same_type<Takes::floats>,
       .device = {.f32 = "expm1f($0)", .f64 = "expm1($0)"},
       .meaning = meaning([](auto a) { return std::expm1(wider(a)); }, nullptr, Trend::monotone,
                          {1, 1, 3, 3})},
      {.name = "log",
       .code = OpCode::log,
       .operand_count = 1,
       .infer = same_type<Takes::floats>,
       .device = {.f32 = "logf($0)", .f64 = "log($0)", .fast = "kw_fast_log($0)"},
       .meaning = meaning([](auto a) { return std::log(wider(a)); }, nullptr, Trend::monotone,
                          {1, 1, 3, 3, {.ulps = 3, .absolute = 0x1p-21}})},
      {.name = "log2",
       .code = OpCode::log2,
       .operand_count = 1,
       .infer = same_type<Takes::floats>,
       .device = {.f32 = "log2f($0)", .f64 = "log2($0)", .fast = "kw_fast_log2($0)"},
       .meaning = meaning([](auto a) { return std::log2(wider(a)); }, nullptr, Trend::monotone,
                          {1, 2, 3, 3, {.ulps = 2, .absolute = 0x1p-22}})},
      {.name = "log1p",
       .code = OpCode::log1p,
       .operand_count = 1,
       .infer = same_type<Takes::floats>,
       .device = {.f32 = "log1pf($0)", .f64 = "log1p($0)"},
       .meaning = meaning([](auto a) { return std::log1p(wider(a)); }, nullptr, Trend::monotone,
                          {1, 1, 2, 2})},
      {.name = "sin",
       .code = OpCode::sin,
       .operand_count = 1,
       .infer = same_type<Takes::floats>,
       .device = {.f32 = "sinf($0)", .f64 = "sin($0)"},
       .meaning = meaning([](auto a) { return std::sin(wider(a)); }, nullptr, Trend::wave,
                          {2, 2, 4, 4, {.absolute = 0x1p-20, .absolute_per_x = 0x1p-22}})},
      {.name = "cos",
       .code = OpCode::cos,
       .operand_count = 1,
       .infer = same_type<Takes::floats>,
       .device = {.f32 = "cosf($0)", .f64 = "cos($0)"},
       .meaning = meaning([](auto a) { return std::cos(wider(a)); }, nullptr, Trend::wave,
                          {2, 2, 4, 4, {.absolute = 0x1p-20, .absolute_per_x = 0x1p-22}})},
      {.name = "tanh",
       .code = OpCode::tanh,
       .operand_count = 1,
       .infer = same_type<Takes::floats>,
       .device = {.f32 = "tanhf($0)", .f64 = "tanh($0)", .fast = "kw_fast_tanh($0)"},
       .meaning = meaning([](auto a) { return std::tanh(wider(a)); }, nullptr, Trend::monotone,
                          {2, 2, 5, 5, {.ulps = 0x1p12}})},
      {.name = "erf",
       .code = OpCode::erf,
       .operand_count = 1,
       .infer = same_type<Takes::floats>,
       .device = {.f32 = "erff($0)", .f64 = "erf($0)"},
       .meaning = meaning([](auto a) { return std::erf(wider(a)); }, nullptr, Trend::monotone,
                          {3, 2, 16, 16})},
      {.name = "pow",
       .code = OpCode::pow,
       .operand_count = 2,
       .infer = same_type<Takes::numbers>,
       .device = {.f32 = "powf($0, $1)",
                  .f64 = "pow($0, $1)",
                  .integer = "kw_integer_power($0, $1)"},
       .meaning = meaning([](auto a, auto b) { return float_power(a, b); },
                          [](auto a, auto b) { return integer_power(a, b); }, Trend::power,
                          {4, 2, 16, 16, {.ulps = 270, .ulps_per_y = 1.4}})},
      {.name = "floor",
       .code = OpCode::floor,
       .operand_count = 1,
       .infer = same_type<Takes::numbers>,
       .device = {.f32 = "floorf($0)", .f64 = "floor($0)", .integer = "$0"},
       .meaning = meaning([](auto a) { return std::floor(a); }, [](auto a) { return a; })},
      {.name = "ceil",
       .code = OpCode::ceil,
       .operand_count = 1,
       .infer = same_type<Takes::numbers>,
       .device = {.f32 = "ceilf($0)", .f64 = "ceil($0)", .integer = "$0"},
       .meaning = meaning([](auto a) { return std::ceil(a); }, [](auto a) { return a; })},
      {.name = "trunc",
       .code = OpCode::trunc,
       .operand_count = 1,
       .infer = same_type<Takes::numbers>,
       .device = {.f32 = "truncf($0)", .f64 = "trunc($0)", .integer = "$0"},
       .meaning = meaning([](auto a) { return std::trunc(a); }, [](auto a) { return a; })},
      {.name = "round",
       .code = OpCode::round,
       .operand_count = 1,
       .infer = same_type<Takes::numbers>,
       .device = {.f32 = "rintf($0)", .f64 = "rint($0)", .integer = "$0"},
       .meaning = meaning([](auto a) { return std::nearbyint(a); }, [](auto a) { return a; })},
  };
}

}  // namespace kw
