#include <algorithm>
#include <cmath>

#include "ir/dtype.h"
#include "ir/float_formats.h"
#include "ops/define_meaning.h"
#include "ops/op_lists.h"
#include "ops/type_rules.h"

namespace kw {
namespace {

TensorType cast_type(const OpDef&, std::span<const TensorType> operands, Attributes& attributes) {
  return {std::get<DType>(attributes.at("dtype")), operands[0].shape};
}

template <class T>
void select(const void* const* operands, void* result, std::size_t count, DType) {
  const auto* condition = static_cast<const std::int64_t*>(operands[0]);
  for (std::size_t i = 0; i < count; ++i) {
    static_cast<T*>(result)[i] = static_cast<const T*>(operands[condition[i] != 0 ? 1 : 2])[i];
  }
}

template <class From>
void convert(const void* const* operands, void* result, std::size_t count, DType dtype) {
  const auto* in = static_cast<const From*>(operands[0]);
  const auto fill = [&](auto function) {
    std::transform(in, in + count, static_cast<decltype(function(From{}))*>(result), function);
  };
  if (dtype == DType::boolean) return fill([](From a) -> std::int64_t { return a != 0; });
  if (dtype == DType::f64) return fill([](From a) { return static_cast<double>(a); });
  if (dtype == DType::f32 || (is_float(dtype) && !is_fp8(dtype) && std::is_same_v<From, float>)) {
    return fill([](From a) { return static_cast<float>(a); });
  }
  // Going through f32 on the way to a narrower float would round twice.
  if constexpr (std::is_floating_point_v<From>) {
    if (is_float(dtype))
      return fill([&](From a) { return static_cast<float>(round_to(dtype, a)); });
    fill([&](From a) { return Scalar::from_double(dtype, a).to_int(); });
  } else {
    if (!is_float(dtype)) return fill([](From a) { return a; });
    fill([&](From a) { return static_cast<float>(round_to(dtype, sticky_double(a))); });
  }
}

/// A cast to the same dtype changes nothing, so it does not saturate either.
void convert_f8e5m2(const void* const* operands, void* result, std::size_t count, DType dtype) {
  convert<float>(operands, result, count, dtype == DType::f8e5m2 ? DType::f32 : dtype);
}

ArrayFunction converter_of(DType from) {
  if (from == DType::f8e5m2) return convert_f8e5m2;
  return visit_lane(lane_of(from), []<class From>(From) -> ArrayFunction { return convert<From>; });
}

constexpr Meaning kWhere{
    {select<float>, select<double>, select<std::int64_t>, select<std::uint64_t>}};
constexpr Meaning kCast{.by_dtype = converter_of};

}  // namespace

std::vector<OpDef> logic_ops() {
  return {
      {.name = "less",
       .code = OpCode::less,
       .symbol = "<",
       .operand_count = 2,
       .infer = gives_bool<Takes::numbers_and_bool>,
       .device = {.f32 = "$0 < $1", .f64 = "$0 < $1", .integer = "$0 < $1", .boolean = "$0 < $1"},
       .meaning = meaning([](auto a, auto b) { return a < b; })},
      {.name = "less_equal",
       .code = OpCode::less_equal,
       .symbol = "<=",
       .operand_count = 2,
       .infer = gives_bool<Takes::numbers_and_bool>,
       .device =
           {.f32 = "$0 <= $1", .f64 = "$0 <= $1", .integer = "$0 <= $1", .boolean = "$0 <= $1"},
       .meaning = meaning([](auto a, auto b) { return a <= b; })},
      {.name = "greater",
       .code = OpCode::greater,
       .symbol = ">",
       .operand_count = 2,
       .infer = gives_bool<Takes::numbers_and_bool>,
       .device = {.f32 = "$0 > $1", .f64 = "$0 > $1", .integer = "$0 > $1", .boolean = "$0 > $1"},
       .meaning = meaning([](auto a, auto b) { return a > b; })},
      {.name = "greater_equal",
       .code = OpCode::greater_equal,
       .symbol = ">=",
       .operand_count = 2,
       .infer = gives_bool<Takes::numbers_and_bool>,
       .device =
           {.f32 = "$0 >= $1", .f64 = "$0 >= $1", .integer = "$0 >= $1", .boolean = "$0 >= $1"},
       .meaning = meaning([](auto a, auto b) { return a >= b; })},
      {.name = "equal",
       .code = OpCode::equal,
       .symbol = "==",
       .operand_count = 2,
       .infer = gives_bool<Takes::numbers_and_bool>,
       .device =
           {.f32 = "$0 == $1", .f64 = "$0 == $1", .integer = "$0 == $1", .boolean = "$0 == $1"},
       .meaning = meaning([](auto a, auto b) { return a == b; }, Trend::equality)},
      {.name = "not_equal",
       .code = OpCode::not_equal,
       .symbol = "!=",
       .operand_count = 2,
       .infer = gives_bool<Takes::numbers_and_bool>,
       .device =
           {.f32 = "$0 != $1", .f64 = "$0 != $1", .integer = "$0 != $1", .boolean = "$0 != $1"},
       .meaning = meaning([](auto a, auto b) { return a != b; }, Trend::equality)},
      {.name = "isnan",
       .code = OpCode::isnan,
       .operand_count = 1,
       .infer = gives_bool<Takes::numbers>,
       .device = {.f32 = "kw_is_nan($0)", .f64 = "kw_is_nan($0)", .integer = "false"},
       .meaning = meaning([](auto a) { return std::isnan(a); })},
      {.name = "isinf",
       .code = OpCode::isinf,
       .operand_count = 1,
       .infer = gives_bool<Takes::numbers>,
       .device = {.f32 = "kw_is_infinite($0)", .f64 = "kw_is_infinite($0)", .integer = "false"},
       .meaning = meaning([](auto a) { return std::isinf(a); })},
      {.name = "isfinite",
       .code = OpCode::isfinite,
       .operand_count = 1,
       .infer = gives_bool<Takes::numbers>,
       .device = {.f32 = "kw_is_finite($0)", .f64 = "kw_is_finite($0)", .integer = "true"},
       .meaning = meaning([](auto a) { return std::isfinite(a); })},
      {.name = "bitwise_and",
       .code = OpCode::bitwise_and,
       .symbol = "&",
       .operand_count = 2,
       .infer = same_type<Takes::integers_and_bool>,
       .device = {.integer = "$0 & $1", .boolean = "$0 && $1"},
       .meaning = meaning(
           nullptr, [](auto a, auto b) { return a & b; }, Trend::erratic)},
      {.name = "bitwise_or",
       .code = OpCode::bitwise_or,
       .symbol = "|",
       .operand_count = 2,
       .infer = same_type<Takes::integers_and_bool>,
       .device = {.integer = "$0 | $1", .boolean = "$0 || $1"},
       .meaning = meaning(
           nullptr, [](auto a, auto b) { return a | b; }, Trend::erratic)},
      {.name = "bitwise_xor",
       .code = OpCode::bitwise_xor,
       .symbol = "^",
       .operand_count = 2,
       .infer = same_type<Takes::integers_and_bool>,
       .device = {.integer = "$0 ^ $1", .boolean = "$0 != $1"},
       .meaning = meaning(
           nullptr, [](auto a, auto b) { return a ^ b; }, Trend::erratic)},
      {.name = "bitwise_invert",
       .code = OpCode::bitwise_invert,
       .symbol = "~",
       .operand_count = 1,
       .infer = same_type<Takes::integers_and_bool>,
       .device = {.integer = "~$0", .boolean = "!$0"},
       .meaning = meaning(
           nullptr, [](auto a) { return ~a; }, Trend::erratic)},
      {.name = "bitwise_left_shift",
       .code = OpCode::bitwise_left_shift,
       .symbol = "<<",
       .operand_count = 2,
       .infer = same_type<Takes::integers>,
       .device = {.integer = "kw_shift_left($0, $1)"},
       .meaning = meaning(
           nullptr, [](auto a, auto b) { return wrapping(b) < 64 ? wrapping(a) << b : 0; },
           Trend::erratic)},
      {.name = "bitwise_right_shift",
       .code = OpCode::bitwise_right_shift,
       .symbol = ">>",
       .operand_count = 2,
       .infer = same_type<Takes::integers>,
       .device = {.integer = "kw_shift_right($0, $1)"},
       .meaning = meaning(
           nullptr, [](auto a, auto b) { return wrapping(b) < 64 ? a >> b : a >> 63 >> 1; },
           Trend::erratic)},
      {.name = "where",
       .code = OpCode::where,
       .operand_count = 3,
       .first_value_operand = 1,
       .infer = same_type<Takes::anything>,
       .device = {.f32 = "$0 ? $1 : $2",
                  .f64 = "$0 ? $1 : $2",
                  .integer = "$0 ? $1 : $2",
                  .boolean = "$0 ? $1 : $2"},
       .meaning = &kWhere},
      {.name = "cast",
       .code = OpCode::cast,
       .operand_count = 1,
       .attributes = {{"dtype", AttributeKind::dtype, true, true}},
       .infer = cast_type,
       .meaning = &kCast},
  };
}

}  // namespace kw
