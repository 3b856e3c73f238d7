#include "codegen/schedule/instructions.h"

#include <map>

#include "ir/dtype.h"

namespace kw {

double instructions_of(OpCode op, DType operand) {
  static const std::map<OpCode, double> unusual = {
      {OpCode::divide, 10}, {OpCode::floor_divide, 24}, {OpCode::remainder, 24},
      {OpCode::sqrt, 8},    {OpCode::rsqrt, 4},         {OpCode::exp, 8},
      {OpCode::exp2, 4},    {OpCode::expm1, 24},        {OpCode::log, 24},
      {OpCode::log2, 24},   {OpCode::log1p, 28},        {OpCode::sin, 24},
      {OpCode::cos, 24},    {OpCode::tanh, 16},         {OpCode::erf, 24},
      {OpCode::pow, 70},    {OpCode::clip, 2},          {OpCode::negative, 0},
      {OpCode::abs, 0},     {OpCode::var, 3},           {OpCode::logsumexp, 8},
      {OpCode::philox, 12}};
  const auto found = unusual.find(op);
  if (found == unusual.end()) return size_of(operand) == 8 ? 2 : 1;
  return found->second * (size_of(operand) == 8 ? 4 : 1);
}

double instructions_of(const Group& group, const Value& value) {
  if (value.is<Value::Load>()) return size_of(value.dtype) < 4 ? 1 : 0;
  if (value.is<Value::Position>()) return 1;
  if (value.is<Value::Scan>()) return 6;
  if (!value.is<Value::Apply>() || value.applies(OpCode::negative, OpCode::abs)) return 0;

  const DType from = group.values[value.operands.back()].dtype;
  const double rounding = compute_type(value.dtype) != value.dtype ? 1 : 0;
  // A byte's unpacking is half of its conversion.
  if (value.applies(OpCode::cast) && size_of(from) == 1 && is_integer(from)) return rounding + 1;
  if (value.applies(OpCode::cast))
    return rounding + (compute_type(from) == compute_type(value.dtype) ? 0 : 2);
  return rounding + instructions_of(value.as<Value::Apply>()->op, from);
}

StateInstructions instructions_of(const Reducer& reducer) {
  if (reducer.tracks_index()) return {3, 14, 8};
  if (reducer.kind == ReducerKind::moments) return {4, 22, 20};
  if (reducer.kind == ReducerKind::exp_sum) return {8, 8, 6};
  return {};
}

}  // namespace kw
