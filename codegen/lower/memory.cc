#include "codegen/lower/memory.h"

#include <algorithm>
#include <iterator>

namespace kw::kir {

Expr Loaded::vector_at(const Point& point) const {
  return vectors.at({point.row_slot, point.column_slot, point.element});
}

Expr Loaded::element_at(const Point& point) const {
  return call("kw_get", scalar(vectors.variable->type.dtype),
              {vector_at(point), is_whole ? point.element : 0});
}

Memory::Memory(const ThreadMap& map)
    : map_(map), builder_(map.builder), tiles_(map), row_cache_(map) {}

int Memory::width(const Columns& columns) const {
  return columns.width * map_.schedule.row_vector();
}

bool Memory::is_whole(const Footprint& footprint, const Columns& columns) const {
  const int elements = width(columns);
  if (elements == 1) return true;
  if (map_.peeling.edge_columns == 0) return footprint.is_vector(map_.schedule.lanes, elements);

  // Peeling aligns the leading access, and with it those that are out of line by as much.
  const Footprint& lead = map_.domain.lead;
  const auto in_step = [&](std::int64_t own, std::int64_t leading) {
    return (own - (map_.peeling.has_head ? leading : 0)) % elements == 0;
  };
  return footprint.has_unit_columns() && in_step(footprint.offset, lead.offset) &&
         std::ranges::equal(footprint.row_strides, lead.row_strides, in_step);
}

Loaded Memory::load(ValueId id, const Columns& columns, bool reads_once) const {
  const Value::Load& value = map_.group.values[id].load();
  const Schedule& schedule = map_.schedule;
  const Footprint footprint(value.access, map_.group.dims);
  const bool is_tiled = tiles_.holds_load(id);
  const bool whole = is_whole(footprint, columns) && !(is_tiled && footprint.is_transposed());
  const Run& inner = footprint.along(schedule.lanes).back();
  const bool is_uniform =
      inner.stride == 0 && (footprint.along(schedule.lanes).size() == 1 ||
                            (inner.extent % width(columns) == 0 && !map_.peeling.has_head));
  const int pieces = whole || is_uniform ? 1 : width(columns);
  const int row_slots = footprint.varies_by_row() ? schedule.row_unroll : 1;
  const Type type = vector(map_.group.values[id].dtype, whole ? width(columns) : 1);

  const Buffer& buffer = builder_.buffers()[value.buffer];
  const bool is_broadcast =
      !footprint.varies_by_column() || (map_.domain.rows > 1 && !footprint.varies_by_row());
  const bool streams = schedule.streaming && reads_once && whole && !is_broadcast &&
                       buffer.role == BufferRole::input;
  const auto read = [&](const Point& point) {
    if (row_cache_.holds(id) && columns.iteration) return row_cache_.place(id, columns, point);
    const Expr from =
        is_tiled ? tiles_.load_address(id, map_.row(point.row_slot),
                                       columns.column(point.column_slot) + point.element)
                 : builder_.read_from(value.buffer) + map_.position(value.access, columns, point);
    return call(streams && !is_tiled ? "kw_load_once" : "kw_load", type, {from}, {type.width});
  };

  Loaded loaded{builder_.declare_array(derived_name(buffer.name, "in"), type,
                                       {row_slots, columns.slots, pieces}),
                whole};
  builder_.unrolled("r", row_slots, [&](const Expr& r) {
    builder_.unrolled("u", columns.slots, [&](const Expr& u) {
      builder_.unrolled("e", pieces, [&](const Expr& e) {
        builder_.assign(loaded.vector_at({r, u, e}),
                        select(both(map_.may_load(value, r), columns.is_valid(u)), read({r, u, e}),
                               aggregate(type)));
      });
    });
  });
  return loaded;
}

void Memory::store(const Store& store, const Columns& columns, const Point& slot,
                   const Expr& values, const Expr& part) const {
  const int elements = width(columns);
  const bool whole =
      is_whole({store.access, map_.group.dims}, columns) && store.part_stride % elements == 0;
  const bool streams = map_.schedule.streaming_stores && whole &&
                       !tiles_.holds_store(store.buffer) &&
                       builder_.buffers()[store.buffer].role == BufferRole::output;
  builder_.unrolled("e", whole ? 1 : elements, [&](const Expr& e) {
    const Point point{slot.row_slot, slot.column_slot, e};
    const Expr to =
        tiles_.holds_store(store.buffer)
            ? tiles_.store_address(store.buffer, map_.row(slot.row_slot),
                                   columns.column(slot.column_slot) + e)
            : builder_.write_to(store.buffer) +
                  (map_.position(store.access, columns, point) + part * store.part_stride);
    builder_.evaluate(call(streams ? "kw_store_once" : "kw_store", {},
                           {to, whole ? values : address(values[e])}, {whole ? elements : 1}));
  });
}

void Memory::cache_rows(const std::vector<ValueId>& loads) {
  std::vector<ValueId> whole;
  std::ranges::copy_if(loads, std::back_inserter(whole), [&](ValueId id) {
    const Footprint footprint(map_.group.values[id].load().access, map_.group.dims);
    return is_whole(footprint, {.width = map_.schedule.column_vector()});
  });
  row_cache_.fill(whole);
}

void Memory::prefetch(ValueId id, const Columns& columns, std::int64_t rows_ahead) const {
  const Value::Load& value = map_.group.values[id].load();
  const Footprint footprint(value.access, map_.group.dims);
  if (!footprint.varies_by_row()) return;
  builder_.unrolled("r", map_.schedule.row_unroll, [&](const Expr& r) {
    const Expr row = map_.row(r) + rows_ahead;
    builder_.unrolled("u", columns.slots, [&](const Expr& u) {
      const Expr at = footprint.offset + offset_along(footprint.rows, row) +
                      offset_along(footprint.columns, columns.column(u));
      builder_.when(both(less(row, map_.domain.rows), columns.is_valid(u)), [&] {
        builder_.evaluate(call("kw_prefetch", {}, {builder_.read_from(value.buffer) + at}));
      });
    });
  });
}

}  // namespace kw::kir
