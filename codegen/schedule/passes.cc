// Divides a group's work into sweeps along the rows. A state is updated in the first sweep in which
// its terms are known, and a store is made likewise. Each sweep then computes what those need, but
// for what an earlier one has kept. A softmax has three: the maximum, the sum and the store.

#include "codegen/schedule/passes.h"

#include <algorithm>

#include "ir/dtype.h"

namespace kw {
namespace {

/// A cast of a load takes less room as the load.
bool is_cheap_to_repeat(const Group& group, const Value& value) {
  const Value& source = value.applies(OpCode::cast) ? group.values[value.operands[0]] : value;
  return source.is<Value::Load, Value::Position>();
}

}  // namespace

Passes plan_passes(const Group& group, bool keeps) {
  const std::vector<ValuePlace> places = place_values(group);
  Passes plan;
  const auto pass_at = [&](std::size_t index) -> Pass& {
    plan.passes.resize(std::max(plan.passes.size(), index + 1));
    return plan.passes[index];
  };
  for (ValueId id = 0; id < places.size(); ++id) {
    const Value& value = group.values[id];
    if (!value.is<Value::State>()) continue;
    pass_at(places[id].stage - (value.state().across_rows ? 0 : 1)).states.push_back(id);
  }
  for (const Store& store : group.stores) {
    if (varies_along(store.access, group.dims, true) && !places[store.value].after_rows) {
      pass_at(places[store.value].stage).stores.push_back(store);
    }
  }

  std::vector<bool> computed(places.size());
  std::vector<std::size_t> last_use(places.size());
  std::vector<int> held_before(plan.passes.size());
  for (std::size_t index = 0; index < plan.passes.size(); ++index) {
    Pass& pass = plan.passes[index];
    std::vector<bool> needed(places.size());
    for (const Store& store : pass.stores) needed[store.value] = true;
    for (const ValueId state : pass.states) {
      for (const ValueId operand : group.values[state].operands) needed[operand] = true;
    }
    for (ValueId id = places.size(); id-- > 0;) {
      const Value& value = group.values[id];
      if (!needed[id] || !places[id].varies_by_column) continue;
      const bool is_kept = computed[id] && keeps && !is_cheap_to_repeat(group, value);
      if (is_kept || (computed[id] && value.is<Value::Load>())) {
        (is_kept ? plan.kept : plan.reloaded).insert(id);
        for (std::size_t later = last_use[id] + 1; later <= index; ++later) {
          held_before[later] += size_of(is_kept ? compute_type(value.dtype) : value.dtype);
          plan.held_bytes = std::max(plan.held_bytes, held_before[later]);
        }
      }
      last_use[id] = index;
      if (is_kept) continue;
      computed[id] = true;
      pass.values.push_back(id);
      // A load that stays in registers needs its offset only once.
      if (keeps && plan.reloaded.contains(id)) continue;
      for (const ValueId operand : value.operands) needed[operand] = true;
    }
    std::ranges::reverse(pass.values);
  }
  return plan;
}

}  // namespace kw
