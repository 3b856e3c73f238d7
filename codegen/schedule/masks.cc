// A sweep from the stores to the loads finds for each value the one side of a `where` through which
// all its uses pass, if there is one.

#include "codegen/schedule/masks.h"

#include <algorithm>
#include <optional>
#include <utility>

namespace kw {
namespace {

std::vector<ValueId> column_values_behind(const Group& group, const std::vector<ValuePlace>& places,
                                          ValueId last) {
  std::vector<bool> needed(last + 1);
  needed[last] = true;
  std::vector<ValueId> values;
  for (ValueId id = last + 1; id-- > 0;) {
    if (!needed[id] || !places[id].varies_by_column) continue;
    values.insert(values.begin(), id);
    for (const ValueId operand : group.values[id].operands) needed[operand] = true;
  }
  return values;
}

}  // namespace

std::map<ValueId, Mask> find_masks(const Group& group) {
  const std::vector<ValuePlace> places = place_values(group);
  std::vector<bool> is_early;
  for (ValueId id = 0; id < places.size(); ++id) {
    const Value& value = group.values[id];
    is_early.push_back(places[id].stage == 0 && !places[id].after_rows &&
                       (!places[id].varies_by_column ||
                        (!value.is<Value::Load>() &&
                         std::ranges::all_of(value.operands, [&](ValueId from) -> bool {
                           return is_early[from];
                         }))));
  }

  // A condition and its value; empty for a value that is always needed.
  using Side = std::optional<std::pair<ValueId, bool>>;
  std::map<ValueId, Side> sides;
  const auto use = [&](ValueId id, const Side& side) {
    if (sides.try_emplace(id, side).first->second != side) sides[id].reset();
  };
  for (const Store& store : group.stores) use(store.value, {});
  std::map<ValueId, Mask> masks;
  const std::vector<Value::Load> loads = group.all<Value::Load>();
  for (ValueId id = places.size(); id-- > 0;) {
    const Value& value = group.values[id];
    const Side side = value.is<Value::State>() || !places[id].varies_by_column ? Side() : sides[id];
    const bool selects = value.applies(OpCode::where) && is_early[value.operands[0]] &&
                         places[value.operands[0]].varies_by_column;
    for (std::size_t i = 0; i < value.operands.size(); ++i) {
      use(value.operands[i], selects && i > 0 ? std::pair(value.operands[0], i == 1) : side);
    }
    // Other rows, or another load of the buffer, could want the same vector.
    if (side && value.is<Value::Load>() &&
        distinct_elements(*value.access(), group.dims) == group.rows() * group.columns() &&
        std::ranges::count(loads, value.load().buffer, &Value::Load::buffer) == 1) {
      masks[id] = {column_values_behind(group, places, side->first), side->second};
    }
  }
  return masks;
}

}  // namespace kw
