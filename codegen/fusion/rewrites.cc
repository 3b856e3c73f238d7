#include "codegen/fusion/rewrites.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <set>

#include "ir/dtype.h"
#include "ir/float_formats.h"

namespace kw {
namespace {

/// The state of which `id` is the result, if it is a row reduction of that kind.
const Value* state_behind(const Group& group, ValueId id, ReducerKind kind) {
  const Value& result = group.values[id];
  if (!result.is<Value::Result>()) return nullptr;
  const Value& state = group.values[result.operands[0]];
  return state.state().reducer.kind == kind && !state.state().across_rows ? &state : nullptr;
}

/// The value `x - max(x)`, if `id` is `sum(exp(x - max(x)))`.
const Value* shifted_terms(const Group& group, ValueId id) {
  const Value* sum = state_behind(group, id, ReducerKind::sum);
  if (sum == nullptr) return nullptr;
  const Value& power = group.values[sum->operands[0]];
  if (!power.applies(OpCode::exp)) return nullptr;
  const Value& shifted = group.values[power.operands[0]];
  if (!shifted.applies(OpCode::subtract)) return nullptr;
  const Value* max = state_behind(group, shifted.operands[1], ReducerKind::max);
  return max != nullptr && max->operands[0] == shifted.operands[0] ? &shifted : nullptr;
}

/// A power of two that brings `divisor` to where its reciprocal is a normal number.
ValueId range_scale(ValueTable& table, ValueId divisor) {
  const DType dtype = table[divisor].dtype;
  const FloatFormat& format = float_format(dtype);
  const auto number = [&](double value) { return table.constant(dtype, value); };
  const ValueId size = table.apply(OpCode::abs, {divisor});
  const ValueId is_tiny = table.compare(OpCode::less, size, number(format.smallest_normal));
  const ValueId is_huge = table.compare(OpCode::greater, size, number(1 / format.smallest_normal));
  const ValueId unless_tiny = table.apply(OpCode::where, {is_huge, number(0.25), number(1)});
  return table.apply(OpCode::where, {is_tiny, number(1 / format.unit_roundoff), unless_tiny});
}

/// The significant bits of an f32, if it is a narrower type's value.
std::optional<int> narrow_digits(const Group& group, ValueId id) {
  const Value& value = group.values[id];
  if (!value.applies(OpCode::cast)) return {};
  const DType from = group.values[value.operands[0]].dtype;
  if (size_of(from) > 2) return {};
  return is_float(from) ? -std::ilogb(float_format(from).unit_roundoff) : 8 * size_of(from);
}

bool is_narrow_float(const Value& value) { return compute_type(value.dtype) != value.dtype; }

/// Whether bits reach it that no arithmetic has made.
bool is_moved(const Value& value, const std::vector<bool>& earlier) {
  if (!is_narrow_float(value)) return false;
  if (value.is<Value::Placed>()) return earlier[value.operands[0]];
  if (value.applies(OpCode::where)) return earlier[value.operands[1]] || earlier[value.operands[2]];
  // Any other constant comes through f32 as it is.
  if (value.is<Value::Constant>()) return value.dtype == DType::f8e5m2;
  return value.is<Value::Load, Value::Argument>() || value.applies(OpCode::bitcast);
}

/// The bits of a value of 8 or 16, from those of the values before it.
ValueId bits_of(ValueTable& table, Value value, ValueId itself, const std::vector<ValueId>& renamed,
                const std::vector<ValueId>& bits) {
  const DType dtype = size_of(value.dtype) == 1 ? DType::u8 : DType::u16;
  const std::vector<ValueId>& from = value.operands;
  if (!is_narrow_float(value)) return table.cast(itself, dtype);
  if (value.applies(OpCode::bitcast)) return bits[from[0]];
  if (value.applies(OpCode::where))
    return table.apply(OpCode::where, {renamed[from[0]], bits[from[1]], bits[from[2]]});
  if (value.is<Value::Placed>())
    return table.add({std::move(value.node), dtype, {bits[from[0]], renamed[from[1]]}});
  if (const auto* constant = value.as<Value::Constant>())
    return table.add({Value::Constant{{dtype, constant->scalar.bits}}, dtype});
  return table.add({Value::Apply{OpCode::bitcast}, dtype, {itself}});
}

}  // namespace

Group move_as_bits(const Group& group) {
  if (std::ranges::none_of(group.values, is_narrow_float)) return group;
  ValueTable table;
  std::vector<ValueId> renamed;
  std::vector<ValueId> bits;
  std::vector<bool> moved;
  for (const Value& value : group.values) {
    Value copy = value;
    for (ValueId& operand : copy.operands) operand = renamed[operand];
    const bool has_bits = size_of(value.dtype) <= 2;
    const bool reads_bits = has_bits && value.applies(OpCode::bitcast);
    if (reads_bits) copy.operands = {bits[value.operands[0]]};
    const ValueId own = reads_bits && !is_narrow_float(value)
                            ? table.cast(copy.operands[0], value.dtype)
                            : table.add(std::move(copy));
    table.name(own, value.name);
    renamed.push_back(own);
    bits.push_back(has_bits ? bits_of(table, value, own, renamed, bits) : own);
    moved.push_back(is_moved(value, moved));
  }
  Group result{group.dims, std::move(table).take(), group.stores, group.notes};
  for (Store& store : result.stores)
    store.value = (moved[store.value] ? bits : renamed)[store.value];
  return without_dead_values(std::move(result));
}

Group multiply_by_reciprocals(const Group& group, const std::set<BufferId>& reduced) {
  const std::vector<ValuePlace> places = place_values(group);
  std::vector<bool> is_reduced;
  is_reduced.reserve(group.values.size());
  for (const Value& value : group.values) {
    is_reduced.push_back(value.is<Value::State>() ||
                         (value.is<Value::Load>() && reduced.contains(value.load().buffer)) ||
                         std::ranges::any_of(value.operands, [&](ValueId from) -> bool {
                           return is_reduced[from];
                         }));
  }
  const auto is_shared = [&](const ValuePlace& divisor, const ValuePlace& quotient) {
    return quotient.varies_by_column && !quotient.after_rows &&
           (!divisor.varies_by_column || (!divisor.varies_by_row && quotient.varies_by_row));
  };
  return rewrite_values(
      group, [&](ValueId id, ValueTable& table, const auto& renamed) -> std::optional<ValueId> {
        const Value& value = group.values[id];
        if (!value.applies(OpCode::divide) || !is_reduced[value.operands[1]] ||
            !is_shared(places[value.operands[1]], places[id])) {
          return {};
        }
        // A 16-bit division rounds only its quotient, so the reciprocal must stay in f32.
        const DType wide = compute_type(value.dtype);
        ValueId dividend = table.cast(renamed[value.operands[0]], wide);
        ValueId divisor = table.cast(renamed[value.operands[1]], wide);
        // A sum of exponentials that has 1 among its terms is always in range.
        if (shifted_terms(group, value.operands[1]) == nullptr) {
          const ValueId scale = range_scale(table, divisor);
          dividend = table.apply(OpCode::multiply, {dividend, scale});
          divisor = table.apply(OpCode::multiply, {divisor, scale});
        }
        const ValueId reciprocal = table.apply(OpCode::divide, {table.constant(wide, 1), divisor});
        table.name(reciprocal, "reciprocal");
        return table.cast(table.apply(OpCode::multiply, {dividend, reciprocal}), value.dtype);
      });
}

Group reduce_exponentials_online(const Group& group) {
  std::set<ValueId> maxima;
  for (ValueId id = 0; id < group.values.size(); ++id) {
    if (const Value* shifted = shifted_terms(group, id)) maxima.insert(shifted->operands[1]);
  }
  return rewrite_values(
      group, [&](ValueId id, ValueTable& table, const auto& renamed) -> std::optional<ValueId> {
        const DType dtype = group.values[id].dtype;
        const auto read = [&](ValueId terms, std::string_view member) {
          return table.result(table.state({ReducerKind::exp_sum, dtype}, renamed[terms]), member,
                              dtype);
        };
        if (maxima.contains(id)) {
          return read(state_behind(group, id, ReducerKind::max)->operands[0], "top");
        }
        if (const Value* shifted = shifted_terms(group, id))
          return read(shifted->operands[0], "total");
        return {};
      });
}

Group fuse_exact_products(const Group& group) {
  return rewrite_values(
      group, [&](ValueId id, ValueTable& table, const auto& renamed) -> std::optional<ValueId> {
        const Value& sum = group.values[id];
        const Value::State plain{{ReducerKind::sum, DType::f32}, false, false};
        if (!sum.is<Value::State>() || sum.state() != plain) return {};
        const Value& product = group.values[sum.operands[0]];
        if (!product.applies(OpCode::multiply)) return {};
        const auto left = narrow_digits(group, product.operands[0]);
        const auto right = narrow_digits(group, product.operands[1]);
        if (!left || !right || *left + *right > std::numeric_limits<float>::digits) return {};
        return table.add({Value::State{plain.reducer, false, false, true},
                          sum.dtype,
                          {renamed[product.operands[0]], renamed[product.operands[1]]}});
      });
}

Group narrow_comparisons(const Group& group) {
  constexpr std::int64_t kLimit = 1 << 30;
  const std::vector<ValuePlace> places = place_values(group);
  const auto is_small_position = [&](ValueId id) {
    const auto* position = group.values[id].as<Value::Position>();
    return position != nullptr && reach_of(position->access, group.dims) < kLimit;
  };
  const auto can_narrow = [&](ValueId id) {
    return is_small_position(id) || !places[id].varies_by_column;
  };
  return rewrite_values(
      group, [&](ValueId id, ValueTable& table, const auto& renamed) -> std::optional<ValueId> {
        const Value& value = group.values[id];
        if (!value.applies(OpCode::equal, OpCode::not_equal, OpCode::less, OpCode::less_equal,
                           OpCode::greater, OpCode::greater_equal) ||
            std::ranges::none_of(value.operands, is_small_position) ||
            !std::ranges::all_of(value.operands, can_narrow)) {
          return {};
        }
        const auto narrowed = [&](ValueId side) {
          if (is_small_position(side)) return table.cast(renamed[side], DType::i32);
          const ValueId least = table.constant(DType::i64, -1);
          const ValueId most = table.constant(DType::i64, kLimit);
          return table.cast(table.apply(OpCode::clip, {renamed[side], least, most}), DType::i32);
        };
        const ValueId left = narrowed(value.operands[0]);
        return table.compare(value.as<Value::Apply>()->op, left, narrowed(value.operands[1]));
      });
}

}  // namespace kw
