#include "codegen/lower/tiles.h"

#include <algorithm>
#include <utility>

#include "support/arithmetic.h"

namespace kw::kir {

Expr Tiles::Tile::place(const Expr& row, const Expr& column) const {
  const Expr& line = is_transposed ? column : row;
  return address(array[line * length + line / group * gap + (is_transposed ? row : column)]);
}

Tiles::Tiles(const ThreadMap& map) : map_(map) {
  const Schedule& schedule = map.schedule;
  if (!schedule.tile) return;
  const Group& group = map.group;
  const Transfers& transfers = map.transfers;
  first_column_ = map.builder.let("tile_column", map.part * schedule.tile_columns());
  for (ValueId id = 0; id < group.values.size(); ++id) {
    const auto* load = group.values[id].as<Value::Load>();
    if (load == nullptr || !load->is_plain()) continue;
    const DType dtype = group.values[id].dtype;
    const Footprint footprint(load->access, group.dims);
    if (!transfers.is_tiled(footprint, dtype)) continue;
    const Tile& tile = loads_[id] =
        declare(load->buffer, transfers.tile_layout(footprint, dtype, false));
    const Expr global = map.builder.read_from(load->buffer);
    tile.is_transposed ? copy_transposed(tile, global, footprint, true)
                       : copy_rows(tile.array, global + footprint.offset, true);
  }
  for (const Store& store : group.stores) {
    if (indirection_of(store, group) != nullptr) continue;
    const DType dtype = group.values[store.value].dtype;
    const Footprint footprint(store.access, group.dims);
    if (transfers.is_tiled(footprint, dtype))
      stores_[store.buffer] = declare(store.buffer, transfers.tile_layout(footprint, dtype, true));
  }
}

Tiles::Tile Tiles::declare(BufferId buffer, const TileLayout& layout) const {
  const Buffer& memory = map_.builder.buffers()[buffer];
  return {layout, map_.builder.declare_shared(derived_name(memory.name, "tile"),
                                              element(memory.dtype), {layout.elements()})};
}

void Tiles::copy_rows(const Expr& tile, const Expr& global, bool inwards) const {
  FunctionBuilder& b = map_.builder;
  const Domain& domain = map_.domain;
  const int width = kVectorBytes / size_of(tile->type.dtype);
  const int threads = map_.schedule.block_threads();
  const std::int64_t whole = map_.schedule.tile_rows() * domain.columns;
  const Expr start = b.let("start", map_.rows().tile_start * domain.columns);
  const Expr count = b.let("count", domain.rows % map_.schedule.tile_rows() == 0
                                        ? whole
                                        : at_most(domain.rows * domain.columns - start, whole));
  const auto copy = [&](const Expr& at, int elements) {
    const Expr near = address(tile[at]);
    const Expr far = global + (start + at);
    b.evaluate(inwards ? call("kw_copy_async", {}, {near, far}, {elements})
                       : call("kw_copy", {}, {far, near}, {elements}));
  };
  b.unrolled("i", ceil_div(whole, threads * width), [&](const Expr& i) {
    const Expr at = b.let("at", (i * threads + map_.thread) * width);
    b.when(less(at + (width - 1), count), [&] { copy(at, width); });
  });
  if (domain.rows * domain.columns % width == 0) return;
  b.loop("at", count / width * width + map_.thread, count, threads,
         [&](const Expr& at) { copy(at, 1); });
}

// Neighbouring lanes take neighbouring vectors down a column, where memory is contiguous.
void Tiles::copy_transposed(const Tile& tile, const Expr& global, const Footprint& footprint,
                            bool inwards) const {
  FunctionBuilder& b = map_.builder;
  const Schedule& schedule = map_.schedule;
  const Domain& domain = map_.domain;
  const int width = map_.transfers.transposed_width(footprint, tile.array->type.dtype);
  const std::int64_t per_column = schedule.tile_rows() / width;
  const std::int64_t vectors = per_column * schedule.tile_columns();
  const int threads = schedule.block_threads();
  b.unrolled("i", ceil_div(vectors, threads), [&](const Expr& i) {
    const bool is_even = threads % per_column == 0;
    const Expr at = i * threads + map_.thread;
    const Expr down = b.let("down", (is_even ? map_.thread : at) % per_column * width);
    const Expr along = b.let(
        "along", is_even ? map_.thread / per_column + i * (threads / per_column) : at / per_column);
    const Expr row = map_.rows().tile_start + down;
    const Expr column = first_column_ + along;
    Expr exists = vectors % threads == 0 ? boolean(true) : less(at, vectors);
    if (domain.rows % schedule.tile_rows() != 0) exists = both(exists, less(row, domain.rows));
    if (domain.columns != schedule.tile_columns() * schedule.split) {
      exists = both(exists, less(column, domain.columns));
    }
    const Expr near = tile.place(down, along);
    const Expr far = global + (footprint.offset + offset_along(footprint.rows, row) +
                               offset_along(footprint.columns, column));
    b.when(exists, [&] {
      b.evaluate(inwards ? call("kw_copy_async", {}, {near, far}, {width})
                         : call("kw_copy_strided", {}, {far, near, tile.length}, {width}));
    });
  });
}

Expr Tiles::address_in(const Tile& tile, const Expr& row, const Expr& column) const {
  return tile.place(row - map_.rows().tile_start, column - first_column_);
}

Expr Tiles::load_address(ValueId load, const Expr& row, const Expr& column) const {
  return address_in(loads_.at(load), row, column);
}

Expr Tiles::store_address(BufferId buffer, const Expr& row, const Expr& column) const {
  return address_in(stores_.at(buffer), row, column);
}

void Tiles::await_loads() {
  if (loads_.empty() || std::exchange(loads_have_arrived_, true)) return;
  map_.builder.evaluate(call("kw_await_copies", {}));
  map_.builder.barrier();
}

void Tiles::write_back() const {
  if (stores_.empty()) return;
  map_.builder.barrier();
  for (const Store& store : map_.group.stores) {
    if (!holds_store(store.buffer)) continue;
    const Tile& tile = stores_.at(store.buffer);
    const Expr global = map_.builder.write_to(store.buffer);
    const Footprint footprint(store.access, map_.group.dims);
    footprint.is_transposed() ? copy_transposed(tile, global, footprint, false)
                              : copy_rows(tile.array, global, false);
  }
}

}  // namespace kw::kir
