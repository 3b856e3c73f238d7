// What a thread needs of a segment before it sweeps it: the loads, with their masks and the offsets
// of those that are indirect, and the scans. Each may rest on the others, so they are made on
// demand. The arithmetic that leads to them is written out again for each, and the compiler finds
// what they have in common.
#include <algorithm>

#include "codegen/lower/registers.h"
#include "codegen/schedule/lockstep.h"

namespace kw::kir {

bool Registers::is_at_hand(ValueId id, const Segment& segment) const {
  if (group_.values[id].is<Value::Constant, Value::Count, Value::Argument>()) return true;
  if (places_[id].varies_by_column) return segment.loaded.contains(id) || segment.kept.contains(id);
  return row_.loaded.contains(id) ||
         (row_.kept.contains(id) && places_[id].stage < finished_stages_);
}

Expr Registers::recompute(ValueId id, Known& known, const Segment& segment, const Point& point) {
  if (known.contains(id) || is_at_hand(id, segment)) return value_at(id, known, segment, point);
  const Value& value = group_.values[id];
  if (!value.is<Value::Result>()) {
    for (const ValueId operand : value.operands) recompute(operand, known, segment, point);
  }
  return known[id] = builder_.let(name_of(id), evaluate(id, known, segment, point));
}

Array Registers::wanted_slots(const Mask& mask, const Segment& segment) {
  const Columns& columns = segment.columns;
  Array wanted = builder_.declare_array("wanted", scalar(DType::boolean),
                                        {map_.schedule.row_unroll, columns.slots});
  builder_.unrolled("r", map_.schedule.row_unroll, [&](const Expr& r) {
    builder_.unrolled("u", columns.slots, [&](const Expr& u) {
      builder_.assign(wanted.at({r, u}), boolean(false));
      builder_.unrolled("e", memory_.width(columns), [&](const Expr& e) {
        Known known;
        Expr holds = boolean(true);
        for (const auto& [id, keeps] : mask) {
          const Expr condition = recompute(id, known, segment, {r, u, e});
          holds = both(holds, keeps ? condition : equal(condition, boolean(false)));
        }
        builder_.assign(wanted.at({r, u}), either(wanted.at({r, u}), holds));
      });
    });
  });
  return wanted;
}

Offsets Registers::offsets_of(ValueId id, const Segment& segment) {
  const Value& value = group_.values[id];
  if (value.indirection() == nullptr) return {};
  return [this, offset = value.operands.back(), &segment](const Point& point) {
    Known known;
    return recompute(offset, known, segment, point);
  };
}

Offsets Registers::offsets_of(const Store& store, const Segment& segment) {
  return indirection_of(store, group_) != nullptr ? offsets_of(store.value, segment) : Offsets{};
}

void Registers::fetch(ValueId id, Segment& segment, bool reads_once) {
  const Array wanted = masks_.contains(id) ? wanted_slots(masks_.at(id), segment) : Array{};
  segment.loaded[id] = memory_.load(id, segment.columns, reads_once, segment.loaded, wanted,
                                    offsets_of(id, segment));
}

void Registers::start_scans(const Pass& pass) {
  scanners_.clear();
  for (const ValueId id : pass.values) {
    if (const auto* scan = group_.values[id].as<Value::Scan>())
      scanners_.try_emplace(id, map_, *scan);
  }
}

void Registers::scan(ValueId id, Segment& segment) {
  const Schedule& schedule = map_.schedule;
  const Columns& columns = segment.columns;
  const Value& value = group_.values[id];
  const int width = memory_.width(columns);
  const Array terms = builder_.declare_lists("scanned", scalar(value.dtype),
                                             {schedule.row_unroll, schedule.row_vector()},
                                             std::int64_t{columns.slots} * columns.width);
  const auto for_each_term = [&](const std::function<void(const Point&, const Expr&)>& body) {
    builder_.unrolled("r", schedule.row_unroll, [&](const Expr& r) {
      builder_.unrolled("u", columns.slots, [&](const Expr& u) {
        builder_.unrolled("e", width, [&](const Expr& e) {
          const Point point{r, u, e};
          body(point, terms.at({r, map_.row_element(
                                       point)})[u * columns.width + map_.column_element(point)]);
        });
      });
    });
  };
  // Columns past the row's end come last, so whatever they hold reaches no result.
  for_each_term([&](const Point& point, const Expr& term) {
    Known known;
    builder_.assign(term, recompute(value.operands[0], known, segment, point));
  });
  scanners_.at(id).run(terms, columns);
  const Array results = builder_.declare_array(name_of(id), scalar(value.dtype),
                                               {schedule.row_unroll, columns.slots, width});
  for_each_term([&](const Point& point, const Expr& term) {
    builder_.assign(results.at({point.row_slot, point.column_slot, point.element}), term);
  });
  segment.kept[id] = results;
}

void Registers::load(const Pass& pass, Segment& segment) {
  const bool reads_once =
      map_.schedule.residency != Residency::none || &pass == &passes_.passes.back();
  // Loads from memory are under way before the wait for the tiles.
  for (const bool from_tiles : {false, true}) {
    for (const ValueId id : pass.values) {
      const auto* load = group_.values[id].as<Value::Load>();
      if (load != nullptr && !load->indirection && !segment.loaded.contains(id) &&
          memory_.tiles().holds_load(id) == from_tiles) {
        fetch(id, segment, reads_once);
      }
    }
    memory_.tiles().await_loads();
  }
  if (const std::int64_t ahead = columns_to_prefetch(map_.domain, map_.schedule)) {
    for (const auto& entry : segment.loaded)
      memory_.prefetch(entry.first, segment.columns, 0, ahead);
  }
  for (const ValueId id : pass.values) {
    if (is_at_hand(id, segment)) continue;
    if (group_.values[id].is<Value::Load>()) fetch(id, segment, false);
    if (group_.values[id].is<Value::Scan>()) scan(id, segment);
  }
}

}  // namespace kw::kir
