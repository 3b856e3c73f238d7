#include "codegen/lower/row_cache.h"

namespace kw::kir {

Expr RowCache::place(ValueId load, const Columns& columns, const Point& point) const {
  const Expr slot =
      (columns.iteration * columns.slots + point.column_slot) * map_.schedule.row_unroll;
  return arrays_.at(load)[(slot + point.row_slot) * map_.schedule.block_threads() + map_.thread];
}

void RowCache::start_copies(ValueId load) {
  const Schedule& schedule = map_.schedule;
  const Value::Load& value = map_.group.values[load].load();
  arrays_[load] = builder_.declare_shared(
      derived_name(builder_.buffers()[value.buffer].name, "rows"),
      vector(map_.group.values[load].dtype, schedule.vector),
      {slot_count(map_.domain, schedule) * schedule.row_unroll * schedule.block_threads()});
  map_.for_each_iteration([&](const Columns& columns) {
    builder_.unrolled("r", schedule.row_unroll, [&](const Expr& r) {
      builder_.unrolled("u", columns.slots, [&](const Expr& u) {
        builder_.when(both(map_.may_load(value, r), columns.is_valid(u)), [&] {
          const Expr from =
              builder_.read_from(value.buffer) + map_.position(value.access, columns, {r, u});
          builder_.evaluate(call("kw_copy_async", {}, {address(place(load, columns, {r, u})), from},
                                 {schedule.vector}));
        });
      });
    });
  });
}

void RowCache::fill(const std::vector<ValueId>& loads) {
  if (loads.empty()) return;
  for (const ValueId load : loads) start_copies(load);
  builder_.evaluate(call("kw_await_copies", {}));
}

}  // namespace kw::kir
