#include "codegen/lower/memory.h"

#include <algorithm>
#include <iterator>

namespace kw::kir {

Expr Loaded::offset_of(const Point& point) const {
  const Expr in_piece =
      transfer.pieces == 1 ? point.element : point.element % (elements / transfer.pieces);
  return transfer.lead + offset_along(transfer.runs, in_piece);
}

Expr Loaded::vector_at(const Point& point) const {
  const Expr piece = transfer.pieces == 1 ? 0 : point.element / (elements / transfer.pieces);
  const Expr access = transfer.accesses == 1 ? 0 : offset_of(point) / transfer.width;
  return vectors.at({offset_along(row_slots.to_loading, point.row_slot), point.column_slot,
                     piece * transfer.accesses + access});
}

Expr Loaded::element_at(const Point& point) const {
  return call("kw_get", scalar(vectors.variable->type.dtype),
              {vector_at(point),
               transfer.accesses == 1 ? offset_of(point) : offset_of(point) % transfer.width});
}

Memory::Memory(const ThreadMap& map)
    : map_(map), builder_(map.builder), tiles_(map), row_cache_(map) {}

int Memory::width(const Columns& columns) const {
  return columns.width * map_.schedule.row_vector();
}

Transfer Memory::transfer_of(ValueId load, const Columns& columns) const {
  const Buffer& buffer = builder_.buffers()[map_.group.values[load].load().buffer];
  return map_.transfers.of_load(load, buffer.extent(), width(columns));
}

Memory::Place Memory::place_of(const Access& direct, const Columns& columns, const Point& point,
                               const Expr& shift, const Offsets& offsets) const {
  const Expr position = map_.position(direct, columns, point) + shift;
  if (!offsets) return {position, boolean(true)};
  const Expr offset = builder_.let("offset", offsets(point));
  return {offset + position, less(-1, offset)};
}

Memory::Place Memory::place_of(const Value& load, const Columns& columns, const Point& point,
                               const Expr& shift, const Offsets& offsets) const {
  const Access direct = direct_part(load.load().access, load.indirection());
  Place place = place_of(direct, columns, point, shift, offsets);
  if (!load.load().is_partial) return place;
  const Extent elements = builder_.buffers()[load.load().buffer].extent();
  const auto [lowest, highest] = range_of(direct, map_.group.dims);
  if (!offsets && lowest.least() >= 0 && surely_less(highest, elements)) return place;
  place.position = builder_.let("at", place.position);
  place.exists =
      both(place.exists, call("kw_is_within", scalar(DType::boolean), {place.position, elements}));
  return place;
}

Loaded Memory::load(ValueId id, const Columns& columns, bool reads_once,
                    const std::map<ValueId, Loaded>& earlier, const Array& wanted,
                    const Offsets& offsets) const {
  const Value::Load& load = map_.group.values[id].load();
  Loaded loaded{
      {}, transfer_of(id, columns), map_.transfers.row_slots(load.access), width(columns)};
  const Transfer& transfer = loaded.transfer;
  for (const auto& [other_id, other] : earlier) {
    const auto* sibling = map_.group.values[other_id].as<Value::Load>();
    if (sibling != nullptr && have_same_vectors(load, transfer, *sibling, other.transfer)) {
      loaded.vectors = other.vectors;
      return loaded;
    }
  }

  const Footprint footprint(load.access, map_.group.dims);
  const bool is_tiled = tiles_.holds_load(id);
  const Type type = vector(map_.group.values[id].dtype, transfer.width);
  const Buffer& buffer = builder_.buffers()[load.buffer];
  const bool is_broadcast =
      !footprint.varies_by_column() || (map_.domain.rows != 1 && !footprint.varies_by_row());
  const bool streams = map_.schedule.streaming && reads_once && transfer.is_whole &&
                       !is_broadcast && buffer.role == BufferRole::input && !is_tiled;
  // Gives the vector, and narrows the condition under which to read it.
  const auto read = [&](const Expr& r, const Expr& u, const Expr& access, Expr& condition) {
    const Point first{r, u, access / transfer.accesses * (loaded.elements / transfer.pieces)};
    if (row_cache_.holds(id) && columns.iteration) return row_cache_.place(id, columns, first);
    Expr from;
    if (is_tiled) {
      from = tiles_.load_address(id, map_.row(r), columns.column(u) + first.element);
    } else {
      const auto [position, exists] =
          place_of(map_.group.values[id], columns, first,
                   access % transfer.accesses * transfer.width - transfer.lead, offsets);
      if (transfer.is_shifted) {
        // A branch around the shift would make each slot wait for the one before it.
        const Expr start = select(std::exchange(condition, boolean(true)), position, 0);
        return call("kw_load_shifted", type, {builder_.read_from(load.buffer), start},
                    {type.width});
      }
      from = builder_.read_from(load.buffer) + position;
      condition = both(condition, exists);
    }
    return call(streams ? "kw_load_once" : "kw_load", type, {from}, {type.width});
  };
  // A vector that serves several rows may be wanted by any of them.
  const bool is_masked = wanted.variable && loaded.row_slots.count == map_.schedule.row_unroll;

  const int accesses = transfer.pieces * transfer.accesses;
  loaded.vectors = builder_.declare_array(derived_name(buffer.name, "in"), type,
                                          {loaded.row_slots.count, columns.slots, accesses});
  builder_.unrolled("r", loaded.row_slots.count, [&](const Expr& slot) {
    const Expr r = offset_along(loaded.row_slots.from_loading, slot);
    builder_.unrolled("u", columns.slots, [&](const Expr& u) {
      builder_.unrolled("e", accesses, [&](const Expr& e) {
        Expr condition = both(both(map_.may_load(load, r), columns.is_valid(u)),
                              is_masked ? wanted.at({r, u}) : boolean(true));
        const Expr elements = read(r, u, e, condition);
        builder_.assign(loaded.vectors.at({slot, u, e}),
                        select(condition, elements, aggregate(type)));
      });
    });
  });
  return loaded;
}

void Memory::store(const Store& store, const Columns& columns, const Point& slot,
                   const Expr& values, const Expr& part, const Offsets& offsets) const {
  const Transfer transfer = map_.transfers.of_store(store, width(columns));
  const bool is_tiled = tiles_.holds_store(store.buffer);
  const bool streams = map_.schedule.streaming_stores && transfer.is_whole && !is_tiled &&
                       builder_.buffers()[store.buffer].role == BufferRole::output;
  const char* primitive = adds_atomically(store, map_.group) ? "kw_add_to"
                          : streams                          ? "kw_store_once"
                                                             : "kw_store";
  builder_.unrolled("e", transfer.pieces, [&](const Expr& piece) {
    const Expr e = piece * transfer.width;
    const Point point{slot.row_slot, slot.column_slot, e};
    const auto write = [&](const Expr& to) {
      builder_.evaluate(call(primitive, {}, {to, transfer.is_whole ? values : address(values[e])},
                             {transfer.width}));
    };
    if (is_tiled) {
      return write(tiles_.store_address(store.buffer, map_.row(slot.row_slot),
                                        columns.column(slot.column_slot) + e));
    }
    const Place place = place_of(direct_part(store.access, indirection_of(store, map_.group)),
                                 columns, point, part * store.part_stride, offsets);
    builder_.when(place.exists, [&] { write(builder_.write_to(store.buffer) + place.position); });
  });
}

void Memory::cache_rows(const std::vector<ValueId>& loads) {
  std::vector<ValueId> whole;
  std::ranges::copy_if(loads, std::back_inserter(whole), [&](ValueId id) {
    return map_.group.values[id].load().is_plain() &&
           transfer_of(id, {.width = map_.schedule.column_vector()}).is_whole;
  });
  row_cache_.fill(whole);
}

void Memory::prefetch(ValueId id, const Columns& columns, std::int64_t rows_ahead,
                      std::int64_t columns_ahead) const {
  const Value::Load& value = map_.group.values[id].load();
  const Footprint footprint(value.access, map_.group.dims);
  if (!value.is_plain() || (rows_ahead != 0 && !footprint.varies_by_row())) return;
  builder_.unrolled("r", map_.schedule.row_unroll, [&](const Expr& r) {
    const Expr row = map_.row(r) + rows_ahead;
    builder_.unrolled("u", columns.slots, [&](const Expr& u) {
      const Expr column = columns.column(u) + columns_ahead;
      const Expr at = footprint.offset + offset_along(footprint.rows, row) +
                      offset_along(footprint.columns, column);
      const Expr is_in_row =
          columns_ahead == 0 ? columns.is_valid(u) : less(column, map_.domain.columns);
      builder_.when(both(less(row, map_.domain.rows), is_in_row), [&] {
        builder_.evaluate(call("kw_prefetch", {}, {builder_.read_from(value.buffer) + at}));
      });
    });
  });
}

}  // namespace kw::kir
