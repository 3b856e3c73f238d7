#include "codegen/fusion/group.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "ops/registry.h"
#include "support/check.h"

namespace kw {
namespace {

const OpDef* builtin(std::string_view name) {
  const OpDef* op = builtin_ops().find(name);
  check(op != nullptr, "code generation names only ops that exist");
  return op;
}

}  // namespace

bool ValueTable::ByIdentity::operator()(const Value& a, const Value& b) const {
  const auto identity = [](const Value& v) {
    return std::tie(v.kind, v.dtype, v.operands, v.constant.bits, v.buffer, v.access, v.op,
                    v.reducer, v.across_rows, v.merges_partials, v.member);
  };
  return identity(a) < identity(b);
}

ValueId ValueTable::add(Value value) {
  const auto [entry, is_new] = ids_.try_emplace(value, values_.size());
  if (is_new) values_.push_back(std::move(value));
  return entry->second;
}

ValueId ValueTable::constant(DType dtype, double value) {
  return add({.dtype = dtype, .constant = Scalar::from_double(dtype, value)});
}

ValueId ValueTable::load(BufferId buffer, DType dtype, Access access) {
  return add(
      {.kind = ValueKind::load, .dtype = dtype, .buffer = buffer, .access = std::move(access)});
}

ValueId ValueTable::apply(std::string_view op, std::vector<ValueId> operands) {
  const DType dtype = values_[operands.back()].dtype;
  return add({.kind = ValueKind::apply,
              .dtype = dtype,
              .operands = std::move(operands),
              .op = builtin(op)});
}

ValueId ValueTable::compare(std::string_view op, ValueId left, ValueId right) {
  return add({.kind = ValueKind::apply,
              .dtype = DType::boolean,
              .operands = {left, right},
              .op = builtin(op)});
}

ValueId ValueTable::cast(ValueId operand, DType dtype) {
  if (values_[operand].dtype == dtype) return operand;
  return add({.kind = ValueKind::cast, .dtype = dtype, .operands = {operand}});
}

ValueId ValueTable::state(Reducer reducer, ValueId terms, bool across_rows) {
  return add({.kind = ValueKind::state,
              .dtype = reducer.dtype,
              .operands = {cast(terms, reducer.dtype)},
              .reducer = reducer,
              .across_rows = across_rows});
}

ValueId ValueTable::result(ValueId state, std::string_view member, DType dtype) {
  return add({.kind = ValueKind::result, .dtype = dtype, .operands = {state}, .member = member});
}

void ValueTable::name(ValueId id, const std::string& name) {
  if (values_[id].name.empty()) values_[id].name = name;
}

Group rewrite_values(const Group& group, const ValueRewriter& rewriter) {
  ValueTable table;
  std::vector<ValueId> renamed;
  for (ValueId id = 0; id < group.values.size(); ++id) {
    std::optional<ValueId> replacement = rewriter(id, table, renamed);
    if (!replacement) {
      Value copy = group.values[id];
      for (ValueId& operand : copy.operands) operand = renamed[operand];
      replacement = table.add(std::move(copy));
    }
    table.name(*replacement, group.values[id].name);
    renamed.push_back(*replacement);
  }
  Group result{group.dims, std::move(table).take(), group.stores, group.notes};
  for (Store& store : result.stores) store.value = renamed[store.value];
  return without_dead_values(std::move(result));
}

Group without_dead_values(Group group) {
  std::vector<bool> live(group.values.size());
  for (const Store& store : group.stores) live[store.value] = true;
  for (ValueId id = group.values.size(); id-- > 0;) {
    if (!live[id]) continue;
    for (const ValueId operand : group.values[id].operands) live[operand] = true;
  }
  std::vector<Value> kept;
  std::vector<ValueId> renamed(live.size());
  for (ValueId id = 0; id < live.size(); ++id) {
    if (!live[id]) continue;
    renamed[id] = kept.size();
    kept.push_back(std::move(group.values[id]));
    for (ValueId& operand : kept.back().operands) operand = renamed[operand];
  }
  group.values = std::move(kept);
  for (Store& store : group.stores) store.value = renamed[store.value];
  return group;
}

void for_each_access(Group& group, const std::function<void(Access&)>& visit) {
  for (Value& value : group.values) {
    if (value.kind == ValueKind::load || value.kind == ValueKind::position) visit(value.access);
  }
  for (Store& store : group.stores) visit(store.access);
}

std::vector<ValuePlace> place_values(const Group& group) {
  std::vector<ValuePlace> placements;
  for (const Value& value : group.values) {
    ValuePlace place;
    if (value.kind == ValueKind::load || value.kind == ValueKind::position) {
      place.varies_by_row = varies_along(value.access, group.dims, false);
      place.varies_by_column = varies_along(value.access, group.dims, true);
    }
    for (const ValueId operand : value.operands) {
      const ValuePlace& source = placements[operand];
      place.varies_by_row |= source.varies_by_row;
      place.varies_by_column |= source.varies_by_column;
      place.after_rows |= source.after_rows;
      place.stage = std::max(place.stage, source.stage);
    }
    if (value.kind == ValueKind::state) {
      place.varies_by_row = !value.across_rows;
      place.varies_by_column = place.after_rows = value.across_rows;
      if (!value.across_rows) ++place.stage;
    }
    placements.push_back(place);
  }
  return placements;
}

}  // namespace kw
