// A sweep from the stores to the loads finds for each value the sides of `where`s through which all
// its uses pass.
#include "codegen/schedule/masks.h"

#include <algorithm>

#include "ir/dtype.h"

namespace kw {
namespace {

/// Whether another load could want the same vector.
bool has_sibling(const Group& group, const Value::Load& load) {
  constexpr std::int64_t kFarApart = 64;
  return std::ranges::count_if(group.all<Value::Load>(), [&](const Value::Load& other) {
           const Extent gap = other.access.offset - load.access.offset;
           return other.buffer == load.buffer && other.access.strides == load.access.strides &&
                  magnitude(gap).least() < kFarApart;
         }) > 1;
}

const Value& before_cast(const Group& group, ValueId id) {
  const Value& value = group.values[id];
  const bool keeps = value.applies(OpCode::cast) && size_of(value.dtype) >= 4;
  return keeps ? group.values[value.operands[0]] : value;
}

/// Whether the condition is on a position along dimensions that the access has no stride for.
bool is_along_stack(const Group& group, ValueId condition, const Access& access) {
  const Value& value = group.values[condition];
  if (!value.applies(OpCode::less)) return false;
  const auto* position = before_cast(group, value.operands[0]).as<Value::Position>();
  for (std::size_t d = 0; position != nullptr && d < group.dims.size(); ++d) {
    if (position->access.strides[d] != 0 && access.strides[d] != 0) return false;
  }
  return position != nullptr;
}

/// The `length` of `sum(where(column < length, terms, 0))`.
std::optional<ValueId> length_summed(const Group& group, const Value& state) {
  const Value& terms = before_cast(group, state.operands[0]);
  if (state.state().reducer.kind != ReducerKind::sum || state.state().across_rows ||
      state.state().adds_products || !terms.applies(OpCode::where)) {
    return {};
  }
  const Value& condition = group.values[terms.operands[0]];
  const auto* filler = group.values[terms.operands[2]].as<Value::Constant>();
  if (filler == nullptr || filler->scalar.to_double() != 0 || !condition.applies(OpCode::less))
    return {};
  const auto* column = before_cast(group, condition.operands[0]).as<Value::Position>();
  if (column == nullptr || column->access != axis_index(group.dims, true) ||
      !is_signed_integer(group.values[condition.operands[1]].dtype) ||
      group.columns().most() >= 1 << 30) {
    return {};
  }
  return condition.operands[1];
}

}  // namespace

std::map<ValueId, Mask> find_masks(const Group& group) {
  const std::vector<ValuePlace> places = place_values(group);
  std::vector<bool> is_early;
  for (ValueId id = 0; id < places.size(); ++id) {
    const Value& value = group.values[id];
    is_early.push_back(places[id].stage == 0 && !places[id].after_rows &&
                       (!places[id].varies_by_column ||
                        (!value.is<Value::Load, Value::Scan>() &&
                         std::ranges::all_of(value.operands, [&](ValueId from) -> bool {
                           return is_early[from];
                         }))));
  }

  std::map<ValueId, Mask> sides;
  const auto use = [&](ValueId id, const Mask& mask) {
    std::erase_if(sides.try_emplace(id, mask).first->second, [&](const auto& side) {
      return !mask.contains(side.first) || mask.at(side.first) != side.second;
    });
  };
  for (const Store& store : group.stores) use(store.value, {});
  std::map<ValueId, Mask> masks;
  const std::vector<Value::Load> loads = group.all<Value::Load>();
  for (ValueId id = places.size(); id-- > 0;) {
    const Value& value = group.values[id];
    Mask mask =
        value.is<Value::State, Value::Scan>() || !places[id].varies_by_column ? Mask() : sides[id];
    const bool selects = value.applies(OpCode::where) && is_early[value.operands[0]];
    for (std::size_t i = 0; i < value.operands.size(); ++i) {
      Mask narrower = mask;
      if (selects && i > 0) narrower.emplace(value.operands[0], i == 1);
      use(value.operands[i], narrower);
    }
    if (!value.is<Value::Load>()) continue;
    const bool is_own =
        distinct_elements(*value.access(), group.dims) == group.rows() * group.columns() &&
        std::ranges::count(loads, value.load().buffer, &Value::Load::buffer) == 1;
    // The parts of a stack have no stride along it, and look broadcast.
    if (!is_own && (has_sibling(group, value.load()) ||
                    (value.load().is_plain() && !std::ranges::any_of(mask, [&](const auto& side) {
                       return is_along_stack(group, side.first, *value.access());
                     })))) {
      continue;
    }
    if (!mask.empty()) masks[id] = std::move(mask);
  }
  return masks;
}

std::optional<ValueId> find_row_length(const Group& group) {
  if (std::ranges::none_of(group.values,
                           [](const Value& value) { return value.indirection() != nullptr; }))
    return {};
  const std::vector<ValuePlace> places = place_values(group);
  std::optional<ValueId> length;
  for (const Value& value : group.values) {
    if (value.is<Value::Scan>()) return {};
    if (!value.is<Value::State>()) continue;
    const std::optional<ValueId> own = length_summed(group, value);
    if (!own || (length && length != own) || places[*own].varies_by_column ||
        places[*own].stage > 0)
      return {};
    length = own;
  }
  const bool stores_columns = std::ranges::any_of(group.stores, [&](const Store& store) {
    return varies_along(store.access, group.dims, true);
  });
  return stores_columns ? std::nullopt : length;
}

}  // namespace kw
