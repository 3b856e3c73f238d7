#include "codegen/fusion/group.h"

#include <algorithm>
#include <tuple>
#include <utility>

namespace kw {

const Access* Value::access() const {
  if (is<Position>()) return &as<Position>()->access;
  if (is<Placed>()) return &as<Placed>()->access;
  return is<Load>() ? &load().access : nullptr;
}

const Indirection* Value::indirection() const {
  if (is<Placed>()) return &as<Placed>()->indirection;
  return is<Load>() && load().indirection ? &*load().indirection : nullptr;
}

bool ValueTable::ByIdentity::operator()(const Value& a, const Value& b) const {
  return std::tie(a.node, a.dtype, a.operands) < std::tie(b.node, b.dtype, b.operands);
}

ValueId ValueTable::add(Value value) {
  const auto [entry, is_new] = ids_.try_emplace(value, values_.size());
  if (is_new) values_.push_back(std::move(value));
  return entry->second;
}

ValueId ValueTable::constant(DType dtype, double value) {
  return add({Value::Constant{Scalar::from_double(dtype, value)}, dtype});
}

ValueId ValueTable::count(DType dtype, const Extent& extent) {
  if (extent.is_fixed()) return constant(dtype, static_cast<double>(extent.hint()));
  return cast(add({Value::Count{extent}, DType::i64}), dtype);
}

ValueId ValueTable::load(BufferId buffer, DType dtype, Access access) {
  return add({Value::Load{buffer, std::move(access)}, dtype});
}

ValueId ValueTable::apply(OpCode op, std::vector<ValueId> operands) {
  const DType dtype = values_[operands.back()].dtype;
  return add({Value::Apply{op}, dtype, std::move(operands)});
}

ValueId ValueTable::compare(OpCode op, ValueId left, ValueId right) {
  return add({Value::Apply{op}, DType::boolean, {left, right}});
}

ValueId ValueTable::cast(ValueId operand, DType dtype) {
  if (values_[operand].dtype == dtype) return operand;
  return add({Value::Apply{OpCode::cast}, dtype, {operand}});
}

ValueId ValueTable::state(Reducer reducer, ValueId terms, bool across_rows) {
  return add({Value::State{reducer, across_rows}, reducer.dtype, {cast(terms, reducer.dtype)}});
}

ValueId ValueTable::result(ValueId state, std::string_view member, DType dtype) {
  return add({Value::Result{member}, dtype, {state}});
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
  Group result{group.dims, std::move(table).take(), group.stores, group.notes,
               group.is_batch_invariant};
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
    if (auto* load = std::get_if<Value::Load>(&value.node)) {
      visit(load->access);
      if (load->indirection) visit(load->indirection->stand_in);
    }
    if (auto* placed = std::get_if<Value::Placed>(&value.node)) {
      visit(placed->access);
      visit(placed->indirection.stand_in);
    }
    if (auto* position = std::get_if<Value::Position>(&value.node)) visit(position->access);
  }
  for (Store& store : group.stores) visit(store.access);
}

Group at_hints(Group group) {
  for (Dim& dim : group.dims) dim.extent = dim.extent.hint();
  for_each_access(group, [](Access& access) {
    for (Extent& stride : access.strides) stride = stride.hint();
    access.offset = access.offset.hint();
  });
  for (Store& store : group.stores) store.part_stride = store.part_stride.hint();
  return group;
}

const Indirection* indirection_of(const Store& store, const Group& group) {
  const Value& value = group.values[store.value];
  return value.is<Value::Placed>() ? value.indirection() : nullptr;
}

bool adds_atomically(const Store& store, const Group& group) {
  const auto* placed = group.values[store.value].as<Value::Placed>();
  return placed != nullptr && placed->adds;
}

Group clearing_of(const std::vector<BufferId>& buffers, const Buffer& each, std::string note) {
  Group group{.values = {{Value::Constant{{each.dtype, 0}}, each.dtype}},
              .notes = {std::move(note)}};
  if (each.extent() != 1) group.dims = {{each.extent()}};
  for (const BufferId buffer : buffers)
    group.stores.push_back({buffer, axis_index(group.dims, false)});
  return group;
}

std::vector<BufferId> boards_of(const Group& group) {
  std::vector<BufferId> boards;
  for (const Value::Scan& scan : group.all<Value::Scan>()) {
    if (scan.board) boards.push_back(*scan.board);
  }
  return boards;
}

std::vector<ValuePlace> place_values(const Group& group) {
  std::vector<ValuePlace> placements;
  for (const Value& value : group.values) {
    ValuePlace place;
    if (const Access* access = value.access()) {
      place.varies_by_row = varies_along(*access, group.dims, false);
      place.varies_by_column = varies_along(*access, group.dims, true);
    }
    for (const ValueId operand : value.operands) {
      const ValuePlace& source = placements[operand];
      place.varies_by_row |= source.varies_by_row;
      place.varies_by_column |= source.varies_by_column;
      place.after_rows |= source.after_rows;
      place.stage = std::max(place.stage, source.stage);
    }
    if (value.is<Value::Scan>()) place.varies_by_row = place.varies_by_column = true;
    if (const auto* state = value.as<Value::State>()) {
      place.varies_by_row = !state->across_rows;
      place.varies_by_column = place.after_rows = state->across_rows;
      if (!state->across_rows) ++place.stage;
    }
    placements.push_back(place);
  }
  return placements;
}

}  // namespace kw
