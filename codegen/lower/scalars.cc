#include "codegen/lower/scalars.h"

#include <fmt/core.h>

#include "ir/dtype.h"
#include "ops/registry.h"
#include "support/check.h"

namespace kw::kir {
namespace {

bool is_narrow_float(DType dtype) { return compute_type(dtype) != dtype; }

/// Whether a value always fits its dtype.
bool is_exact(const Group& group, const Value& value) {
  if (value.applies(OpCode::cast)) {
    const DType from = group.values[value.operands[0]].dtype;
    return size_of(value.dtype) == 2 && size_of(from) == 1 && from != DType::f8e8m0;
  }
  return value.is<Value::Load, Value::Constant, Value::Argument>() ||
         value.applies(OpCode::negative, OpCode::abs, OpCode::where, OpCode::maximum,
                       OpCode::minimum, OpCode::clip, OpCode::bitcast);
}

bool calls(const Expr& value, std::string_view function) {
  return value.as<Call>() != nullptr && value.as<Call>()->function == function;
}

bool is_unpacked(const Expr& value) { return calls(value, "kw_get"); }

Expr rounded(const Group& group, const Value& value, const Expr& computed) {
  if (!is_narrow_float(value.dtype) || is_unpacked(computed) || is_exact(group, value))
    return computed;
  return call("kw_round_to", scalar(value.dtype), {computed}, {element(value.dtype)});
}

Expr cast(const Expr& operand, DType from, DType to) {
  if (to == DType::boolean) return pattern("$0 != 0", scalar(to), {operand});
  if (is_float(from) && !is_float(to)) {
    return call("kw_saturate", scalar(to),
                {operand, literal(Scalar::from_int(to, smallest_integer(to))),
                 literal(Scalar::from_unsigned(to, largest_integer(to)))});
  }
  // Rounding to f32 and then again would go wrong near ties, unless the first rounds to odd.
  if (is_narrow_float(to) && from != DType::f32 && size_of(from) >= 4) {
    const bool fits_double = from == DType::f64 || size_of(from) == 4;
    return fits_double ? call("kw_round_to_odd", scalar(to), {convert(operand, DType::f64)})
                       : call("kw_integer_to_odd", scalar(to), {operand});
  }
  if (is_integer(from) && size_of(from) < 4 && compute_type(to) == DType::f32) {
    if (size_of(from) == 1 && is_unpacked(operand))
      return call("kw_get_byte_as_float", scalar(to), operand->operands);
    return call("kw_narrow_to_float", scalar(to), {operand});
  }
  return convert(operand, to);
}

/// What has come from memory or from the caller has its own.
Expr bits_of_narrow(const Expr& operand, DType dtype) {
  if (is_unpacked(operand)) return call("kw_get_bits", scalar(DType::u32), operand->operands);
  if (calls(operand, "kw_decode")) return operand->operands[0];
  return call("kw_encode", scalar(DType::u32), {operand}, {element(dtype)});
}

Expr bitcast(const Expr& operand, DType from, DType to) {
  const Expr bits = is_narrow_float(from) ? bits_of_narrow(operand, from) : operand;
  if (is_narrow_float(to))
    return call("kw_decode", scalar(to), {convert(bits, DType::u32)}, {element(to)});
  return size_of(to) < 4 ? convert(bits, to) : call("kw_bitcast", scalar(to), {bits}, {scalar(to)});
}

std::string_view device_text(const OpDef& op, DType operand, MathMode math) {
  if (operand == DType::boolean) return op.device.boolean;
  if (!is_float(operand)) return op.device.integer;
  if (operand == DType::f64) return op.device.f64;
  return math == MathMode::fast && !op.device.fast.empty() ? op.device.fast : op.device.f32;
}

}  // namespace

Expr compute(const Group& group, const Value& value, std::span<const Expr> operands,
             MathMode math) {
  const DType last = group.values[value.operands.back()].dtype;
  // Encoding rounds by itself.
  if (value.applies(OpCode::bitcast)) return bitcast(operands[0], last, value.dtype);
  std::vector<Expr> exact;
  exact.reserve(operands.size());
  for (std::size_t i = 0; i < operands.size(); ++i) {
    exact.push_back(rounded(group, group.values[value.operands[i]], operands[i]));
  }
  if (value.applies(OpCode::cast)) return cast(exact[0], last, value.dtype);
  const std::string_view text = device_text(builtin_op(value.as<Value::Apply>()->op), last, math);
  check(!text.empty(), "an op has a device expression for each dtype that it takes");
  return pattern(text, scalar(value.dtype), std::move(exact));
}

std::optional<std::string> packed_primitive(const Value& value, const Target& target) {
  const int capability = target.compute_capability();
  const bool has_type = (value.dtype == DType::f16 && capability > 0) ||
                        (value.dtype == DType::bf16 && capability >= 90);
  if (!has_type || !value.applies(OpCode::add, OpCode::subtract, OpCode::multiply)) return {};
  return fmt::format("kw_packed_{}_{}", builtin_op(value.as<Value::Apply>()->op).name,
                     to_string(value.dtype));
}

}  // namespace kw::kir
