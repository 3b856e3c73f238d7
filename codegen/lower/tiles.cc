#include "codegen/lower/tiles.h"

#include <algorithm>
#include <utility>

#include "support/arithmetic.h"

namespace kw::kir {

Tiles::Tiles(const ThreadMap& map) : map_(map) {
  if (!map.schedule.tile) return;
  const Group& group = map.group;
  for (ValueId id = 0; id < group.values.size(); ++id) {
    if (!group.values[id].is<Value::Load>()) continue;
    const Value::Load& value = group.values[id].load();
    const Footprint footprint(value.access, group.dims);
    if (fits_whole_rows(footprint, group.values[id].dtype)) {
      loads_[id] = declare_rows(value.buffer);
      copy_rows(loads_[id].array, map.builder.read_from(value.buffer) + footprint.offset, true);
    } else if (footprint.is_transposed()) {
      loads_[id] = load_transposed(group.values[id], footprint);
    }
  }
  for (const Store& store : group.stores) {
    if (fits_whole_rows({store.access, group.dims}, group.values[store.value].dtype)) {
      stores_[store.buffer] = declare_rows(store.buffer);
    }
  }
}

bool Tiles::fits_whole_rows(const Footprint& footprint, DType dtype) const {
  const int width = kVectorBytes / size_of(dtype);
  const Schedule& schedule = map_.schedule;
  return map_.domain.stages > 0 && footprint.is_dense() && schedule.split == 1 &&
         footprint.offset % width == 0 && schedule.tile_rows() * map_.domain.columns % width == 0;
}

Tiles::Tile Tiles::declare_rows(BufferId buffer) const {
  const Buffer& memory = map_.builder.buffers()[buffer];
  const std::int64_t columns = map_.domain.columns;
  return {map_.builder.declare_shared(derived_name(memory.name, "tile"), element(memory.dtype),
                                      {map_.schedule.tile_rows() * columns}),
          columns, 1};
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

Tiles::Tile Tiles::load_transposed(const Value& load, const Footprint& footprint) const {
  FunctionBuilder& b = map_.builder;
  const Schedule& schedule = map_.schedule;
  const Domain& domain = map_.domain;
  const std::int64_t rows = schedule.tile_rows();
  const std::int64_t columns = schedule.tile_columns();
  // One more word per column sends the elements of a row to different banks.
  const std::int64_t pitch = rows + std::max(1, 4 / size_of(load.dtype));
  const std::string name = derived_name(b.buffers()[load.load().buffer].name, "tile");
  Tile tile{b.declare_shared(name, element(load.dtype), {columns * pitch}), 1, pitch,
            b.let("tile_column", map_.part * columns)};

  const int threads = schedule.block_threads();
  b.unrolled("i", rows * columns / threads, [&](const Expr& i) {
    const bool is_even = threads % rows == 0;
    const Expr at = i * threads + map_.thread;
    const Expr down = b.let("down", (is_even ? map_.thread : at) % rows);
    const Expr along =
        b.let("along", is_even ? map_.thread / rows + i * (threads / rows) : at / rows);
    Expr row = map_.rows().tile_start + down;
    Expr column = tile.first_column + along;
    if (domain.rows % rows != 0) row = at_most(row, domain.rows - 1);
    if (domain.columns != columns * schedule.split) column = at_most(column, domain.columns - 1);
    const Expr from = footprint.offset + offset_along(footprint.rows, row) +
                      offset_along(footprint.columns, column);
    b.evaluate(call(
        "kw_copy_async", {},
        {address(tile.array[along * pitch + down]), b.read_from(load.load().buffer) + from}, {1}));
  });
  return tile;
}

Expr Tiles::address_in(const Tile& tile, const Expr& row, const Expr& column) const {
  return address(tile.array[(row - map_.rows().tile_start) * tile.row_stride +
                            (column - tile.first_column) * tile.column_stride]);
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
  for (const auto& [buffer, tile] : stores_) {
    copy_rows(tile.array, map_.builder.write_to(buffer), false);
  }
}

}  // namespace kw::kir
