#include "codegen/lower/registers.h"

#include <fmt/core.h>

#include <algorithm>

#include "codegen/lower/combine.h"
#include "codegen/lower/scalars.h"

namespace kw::kir {

Registers::Registers(const ThreadMap& map, Memory& memory, const Passes& passes)
    : map_(map),
      builder_(map.builder),
      group_(map.group),
      memory_(memory),
      passes_(passes),
      places_(place_values(map.group)),
      masks_(find_masks(map.group)) {}

std::string Registers::name_of(ValueId id) const {
  const std::string& name = group_.values[id].name;
  const std::string number = fmt::format("v{}", id);
  return name.empty() ? number : derived_name(name, number);
}

const Array& Registers::start_state(ValueId id, const Columns& columns) {
  const Value::State& value = group_.values[id].state();
  const int slots = value.across_rows ? columns.slots : map_.schedule.row_unroll;
  const int width = value.across_rows ? columns.width : map_.schedule.row_vector();
  const Array& states = states_[id] = builder_.declare_array(
      fmt::format("{}_state", value.reducer.name()), state(value.reducer), {slots, width});
  builder_.unrolled("i", slots, [&](const Expr& i) {
    builder_.unrolled("e", width, [&](const Expr& e) {
      builder_.assign(states.at({i, e}), identity_of(value.reducer));
    });
  });
  return states;
}

void Registers::start_selection(ValueId state) {
  selectors_.try_emplace(state, map_, group_.values[state].state().reducer);
}

void Registers::finish_selections(const Pass& pass) const {
  for (const ValueId state : pass.states) {
    if (selectors_.contains(state)) selectors_.at(state).finish();
  }
}

/// Whether it is a result of `top_k`, which stays in shared memory.
bool Registers::is_selected(ValueId id) const {
  const Value& value = group_.values[id];
  return value.is<Value::Result>() && selectors_.contains(value.operands[0]);
}

Expr Registers::longest_row(ValueId length) {
  const Expr longest = builder_.declare("longest", convert(0, DType::i64));
  map_.for_each_row([&](const Expr& r, const Expr& e) {
    const Expr own = convert(value_at(length, {}, row_, {r, 0, e}), DType::i64);
    builder_.assign(longest, select(less(longest, own), own, longest));
  });
  return longest;
}

Expr Registers::value_at(ValueId id, const Known& known, const Segment& segment,
                         const Point& point) const {
  const Value& value = group_.values[id];
  if (const auto* constant = value.as<Value::Constant>()) return literal(constant->scalar);
  if (const auto* count = value.as<Value::Count>()) return convert(count->extent, DType::i64);
  if (const auto* argument = value.as<Value::Argument>())
    return builder_.argument(argument->buffer);
  if (known.contains(id)) return known.at(id);
  const bool is_per_row = !places_[id].varies_by_column;
  const Segment& holder = is_per_row ? row_ : segment;
  const Point at = is_per_row ? Point{point.row_slot, 0, map_.row_element(point)} : point;
  if (holder.loaded.contains(id)) return holder.loaded.at(id).element_at(at);
  return holder.kept.at(id).at({at.row_slot, at.column_slot, at.element});
}

Expr Registers::evaluate(ValueId id, const Known& known, const Segment& segment,
                         const Point& point) const {
  const Value& value = group_.values[id];
  if (const auto* position = value.as<Value::Position>()) {
    return convert(map_.position(position->access, segment.columns, point), DType::i64);
  }
  if (value.is<Value::Placed>()) return value_at(value.operands[0], known, segment, point);
  if (const auto* result = value.as<Value::Result>()) {
    const Value::State& source = group_.values[value.operands[0]].state();
    const Expr slot = source.across_rows ? point.column_slot : point.row_slot;
    const Expr state = states_.at(value.operands[0]).at({slot, point.element});
    const bool is_field =
        std::ranges::count(source.reducer.fields(), result->member, &StateField::name) != 0;
    return is_field ? member(state, result->member, scalar(value.dtype))
                    : method(state, result->member, scalar(value.dtype));
  }
  std::vector<Expr> operands;
  operands.reserve(value.operands.size());
  for (const ValueId operand : value.operands) {
    operands.push_back(value_at(operand, known, segment, point));
  }
  return compute(group_, value, operands, map_.math);
}

void Registers::compute_row_values(int stage) {
  const auto is_computed_here = [&](ValueId id) {
    return !places_[id].varies_by_column && places_[id].stage == stage && !is_selected(id);
  };
  std::vector<bool> escapes(places_.size());
  for (const Store& store : group_.stores) escapes[store.value] = true;
  for (ValueId id = 0; id < places_.size(); ++id) {
    if (is_computed_here(id)) continue;
    for (const ValueId operand : group_.values[id].operands) escapes[operand] = true;
  }

  std::vector<ValueId> computed;
  for (ValueId id = 0; id < places_.size(); ++id) {
    const Value& value = group_.values[id];
    if (!is_computed_here(id)) continue;
    if (value.is<Value::Load>()) {
      row_.loaded[id] =
          memory_.load(id, row_.columns, false, row_.loaded, {}, offsets_of(id, row_));
    } else if (!value.is<Value::Constant, Value::Count, Value::Argument, Value::State>()) {
      computed.push_back(id);
      if (!escapes[id]) continue;
      row_.kept[id] =
          builder_.declare_array(name_of(id), scalar(value.dtype),
                                 {map_.schedule.row_unroll, 1, map_.schedule.row_vector()});
    }
  }
  map_.for_each_row([&](const Expr& r, const Expr& e) {
    Known known;
    for (const ValueId id : computed) {
      const Expr result = evaluate(id, known, row_, {r, 0, e});
      if (escapes[id]) {
        builder_.assign(row_.kept[id].at({r, 0, e}), result);
      } else {
        known[id] = builder_.let(name_of(id), result);
      }
    }
  });
  finished_stages_ = stage + 1;
}

Expr Registers::declare_output(const Store& store, int width) {
  const std::string name = derived_name(builder_.buffers()[store.buffer].name, "out");
  return builder_.declare_lists(name, scalar(group_.values[store.value].dtype), {}, width).at({});
}

void Registers::store_slot(const Store& store, const Columns& columns, const Point& slot,
                           const Expr& part, const std::function<Expr(Expr)>& value_of_element) {
  const int width = memory_.width(columns);
  const Expr values = declare_output(store, width);
  builder_.unrolled("e", width,
                    [&](const Expr& e) { builder_.assign(values[e], value_of_element(e)); });
  memory_.store(store, columns, slot, values, part, offsets_of(store, row_));
}

void Registers::store_row_values(const Expr& is_writer) {
  for (const Store& store : group_.stores) {
    if (is_selected(store.value))
      selectors_.at(group_.values[store.value].operands[0]).store(store);
  }
  builder_.unrolled("r", map_.schedule.row_unroll, [&](const Expr& r) {
    builder_.when(both(is_writer, map_.stores_row(r)), [&] {
      for (const Store& store : group_.stores) {
        if (varies_along(store.access, group_.dims, true) || is_selected(store.value)) continue;
        store_slot(store, row_.columns, {r}, map_.part,
                   [&](const Expr& e) { return value_at(store.value, {}, row_, {r, 0, e}); });
      }
    });
  });
}

void Registers::store_column_states(const Columns& columns, const Expr& part) {
  builder_.unrolled("u", columns.slots, [&](const Expr& u) {
    builder_.when(columns.is_valid(u), [&] {
      for (const Store& store : group_.stores) {
        if (!places_[store.value].after_rows) continue;
        store_slot(store, columns, {0, u}, part,
                   [&](const Expr& e) { return evaluate(store.value, {}, row_, {0, u, e}); });
      }
    });
  });
}

/// Computes a value on whole vectors, if its operands are whole vectors and the target can.
void Registers::pack(ValueId id, Segment& segment) {
  const Value& value = group_.values[id];
  const auto primitive = packed_primitive(value, map_.target);
  const int width = memory_.width(segment.columns);
  if (!primitive || width == 1 || !std::ranges::all_of(value.operands, [&](ValueId operand) {
        return segment.loaded.contains(operand) && segment.loaded.at(operand).transfer.is_whole;
      })) {
    return;
  }
  const Type type = vector(value.dtype, width);
  const int row_slots = map_.schedule.row_unroll;
  const Loaded& result = segment.loaded[id] = {
      builder_.declare_array(name_of(id), type, {row_slots, segment.columns.slots, 1}),
      segment.loaded[value.operands[0]].transfer,
      {row_slots, {{row_slots, 1}}},
      width};
  builder_.unrolled("r", row_slots, [&](const Expr& r) {
    builder_.unrolled("u", segment.columns.slots, [&](const Expr& u) {
      const auto operand = [&](int i) {
        return segment.loaded[value.operands[i]].vector_at({r, u});
      };
      builder_.assign(result.vector_at({r, u}), call(*primitive, type, {operand(0), operand(1)}));
    });
  });
}

void Registers::update(ValueId state, std::span<const Array> operands, const Columns& columns,
                       const Expr& row_slot) {
  if (selectors_.contains(state)) return selectors_.at(state).offer(operands[0].at({0}), columns);
  const Reducer& reducer = group_.values[state].state().reducer;
  builder_.unrolled("e", map_.schedule.row_vector(), [&](const Expr& e) {
    const Expr target = states_.at(state).at({row_slot, e});
    std::vector<Expr> arguments;
    for (const Array& terms : operands) arguments.push_back(terms.at({e}));
    arguments.push_back(columns.valid ? columns.valid : call("kw_every", {}));
    if (group_.values[state].state().adds_products) {
      arguments.insert(arguments.begin(), target);
      return builder_.evaluate(call("kw_add_products", {}, arguments, {columns.width}));
    }
    if (reducer.tracks_index()) {
      arguments.push_back(convert(columns.first, reducer.index));
      arguments.push_back(convert(columns.step, reducer.index));
    }
    builder_.evaluate(method(target, "update", {}, arguments, {columns.width}));
  });
}

void Registers::sweep(const Pass& pass, Segment& segment) {
  const Schedule& schedule = map_.schedule;
  const Columns& columns = segment.columns;
  const int width = memory_.width(columns);
  for (const ValueId id : pass.values) {
    if (group_.values[id].is<Value::Scan>()) continue;
    if (!segment.loaded.contains(id)) pack(id, segment);
    if (segment.loaded.contains(id) || !passes_.kept.contains(id)) continue;
    segment.kept[id] = builder_.declare_array(name_of(id), scalar(group_.values[id].dtype),
                                              {schedule.row_unroll, columns.slots, width});
  }

  builder_.unrolled("r", schedule.row_unroll, [&](const Expr& r) {
    std::map<ValueId, std::vector<Array>> terms;
    for (const ValueId id : pass.states) {
      const Value::State& state = group_.values[id].state();
      if (state.across_rows || state.merges_partials) continue;
      while (terms[id].size() < group_.values[id].operands.size()) {
        terms[id].push_back(builder_.declare_lists(
            fmt::format("{}_{}", state.reducer.name(), state.adds_products ? "factors" : "terms"),
            scalar(state.reducer.dtype), {schedule.row_vector()}, columns.slots * columns.width));
      }
    }
    builder_.unrolled("u", columns.slots, [&](const Expr& u) {
      std::vector<Expr> outputs;
      outputs.reserve(pass.stores.size());
      for (const Store& store : pass.stores) {
        outputs.push_back(declare_output(store, width));
      }
      builder_.unrolled("e", width, [&](const Expr& e) {
        const Point point{r, u, e};
        Known known;
        for (const ValueId id : pass.values) {
          if (segment.loaded.contains(id) || group_.values[id].is<Value::Scan>()) continue;
          known[id] = builder_.let(name_of(id), evaluate(id, known, segment, point));
          if (passes_.kept.contains(id)) builder_.assign(segment.kept[id].at({r, u, e}), known[id]);
        }
        const auto value_of = [&](ValueId id) { return value_at(id, known, segment, point); };
        for (const ValueId id : pass.states) {
          const Value& value = group_.values[id];
          if (terms.contains(id)) {
            for (std::size_t i = 0; i < value.operands.size(); ++i) {
              const Expr list = terms[id][i].at({map_.row_element(point)});
              builder_.assign(list[u * columns.width + map_.column_element(point)],
                              value_of(value.operands[i]));
            }
            continue;
          }
          std::vector<Expr> fields;
          fields.reserve(value.operands.size());
          for (const ValueId operand : value.operands) fields.push_back(value_of(operand));
          const bool across_rows = value.state().across_rows;
          const Expr target =
              across_rows ? states_[id].at({u, e}) : states_[id].at({r, map_.row_element(point)});
          builder_.when(across_rows ? map_.has_row(r) : columns.is_valid(u), [&] {
            builder_.evaluate(method(target, "merge", {}, {aggregate(target->type, fields)}));
          });
        }
        for (std::size_t i = 0; i < outputs.size(); ++i) {
          builder_.assign(outputs[i][e], value_of(pass.stores[i].value));
        }
      });
      for (std::size_t i = 0; i < outputs.size(); ++i) {
        const Store& store = pass.stores[i];
        const Expr into_run = map_.phase(store.access, columns, {r, u}, std::max(schedule.halo, 1));
        builder_.when(both(map_.stores_row(r, into_run), columns.is_valid(u)), [&] {
          memory_.store(store, columns, {r, u}, outputs[i], 0, offsets_of(store, segment));
        });
      }
    });
    for (const auto& [id, lists] : terms) update(id, lists, columns, r);
  });
}

}  // namespace kw::kir
