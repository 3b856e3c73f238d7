#include "harness/oracle/reference/tile_reader.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <numeric>
#include <utility>

#include "ir/float_formats.h"
#include "ir/rules.h"

namespace kw::reference {
namespace {

using Axis = TileReader::Axis;
using Axes = TileReader::Axes;

/// Splits `count` positions from `first` on into runs along the innermost axis, and calls
/// `visit(offset in memory, positions before the run, length)` for each.
template <class Visit>
void for_each_run(const Axes& axes, std::int64_t first, std::int64_t count, Visit visit) {
  std::array<std::int64_t, kMaxRank> index;
  std::int64_t offset = 0;
  for (std::size_t axis = 0; axis < axes.size(); ++axis) {
    index[axis] = first % axes[axis].extent;
    first /= axes[axis].extent;
    offset += index[axis] * axes[axis].stride;
  }
  for (std::int64_t done = 0; done < count;) {
    const std::int64_t length = std::min(count - done, axes[0].extent - index[0]);
    visit(offset, done, length);
    done += length;
    offset -= std::exchange(index[0], 0) * axes[0].stride;
    for (std::size_t axis = 1; axis < axes.size(); ++axis) {
      offset += axes[axis].stride;
      if (++index[axis] < axes[axis].extent) break;
      offset -= std::exchange(index[axis], 0) * axes[axis].stride;
    }
  }
}

/// Copies `rows.extent` by `columns.extent` elements to a tile whose rows are `pitch` apart.
using CopyBlock = void (*)(const std::byte* source, Axis rows, Axis columns, std::byte* tile,
                           std::int64_t pitch);

template <class Stored, auto decode>
void copy_block(const std::byte* source, Axis rows, Axis columns, std::byte* tile,
                std::int64_t pitch) {
  const auto* in = reinterpret_cast<const Stored*>(source);
  auto* __restrict out = reinterpret_cast<decltype(decode(Stored{}))*>(tile);
  // The inner loop follows memory, unless that would make it very short.
  const bool down_columns = rows.extent >= 8 && (rows.stride == 1 && columns.stride > 1);
  if (down_columns || (columns.extent < 8 && rows.extent > columns.extent)) {
    for (std::int64_t c = 0; c < columns.extent; ++c, in += columns.stride, ++out) {
      for (std::int64_t r = 0; r < rows.extent; ++r) out[r * pitch] = decode(in[r * rows.stride]);
    }
    return;
  }
  for (std::int64_t r = 0; r < rows.extent; ++r, in += rows.stride, out += pitch) {
    if (columns.stride == 0) {
      std::fill_n(out, columns.extent, decode(*in));
    } else if (columns.stride == 1) {
      for (std::int64_t c = 0; c < columns.extent; ++c) out[c] = decode(in[c]);
    } else {
      for (std::int64_t c = 0; c < columns.extent; ++c) out[c] = decode(in[c * columns.stride]);
    }
  }
}

template <class Stored, class Held>
Held widen(Stored value) {
  return value;
}

std::int64_t truth(std::uint8_t value) { return value != 0 ? 1 : 0; }

template <class Stored, class Held>
constexpr CopyBlock kWidening = copy_block<Stored, widen<Stored, Held>>;

CopyBlock block_copier(DType dtype) {
  switch (dtype) {
    case DType::boolean:
      return copy_block<std::uint8_t, truth>;
    case DType::i8:
      return kWidening<std::int8_t, std::int64_t>;
    case DType::i16:
      return kWidening<std::int16_t, std::int64_t>;
    case DType::i32:
      return kWidening<std::int32_t, std::int64_t>;
    case DType::u8:
      return kWidening<std::uint8_t, std::uint64_t>;
    case DType::u16:
      return kWidening<std::uint16_t, std::uint64_t>;
    case DType::u32:
      return kWidening<std::uint32_t, std::uint64_t>;
    case DType::i64:
    case DType::u64:
      return kWidening<std::uint64_t, std::uint64_t>;
    case DType::f16:
      return copy_block<std::uint16_t, f16_to_float>;
    case DType::bf16:
      return copy_block<std::uint16_t, bf16_to_float>;
    case DType::f32:
      return kWidening<float, float>;
    case DType::f64:
      return kWidening<double, double>;
    case DType::f8e4m3:
      return copy_block<std::uint8_t, f8e4m3_to_float>;
    case DType::f8e4m3fnuz:
      return copy_block<std::uint8_t, fnuz_to_float<kF8e4m3fnuzFormat>>;
    case DType::f8e5m2fnuz:
      return copy_block<std::uint8_t, fnuz_to_float<kF8e5m2fnuzFormat>>;
    case DType::f8e8m0:
      return copy_block<std::uint8_t, f8e8m0_to_float>;
    case DType::f8e5m2:
      break;
  }
  return copy_block<std::uint8_t, f8e5m2_to_float>;
}

}  // namespace

Window flat_window(std::int64_t tile, std::int64_t elements) {
  const std::int64_t first = tile * kTileElements;
  return {.first_column = first, .columns = std::min(kTileElements, elements - first)};
}

IntList every_axis(std::size_t rank) {
  IntList axes(rank);
  std::iota(axes.begin(), axes.end(), 0);
  return axes;
}

TileReader::TileReader(View view, const IntList& column_axes) : view_(std::move(view)) {
  for (std::int64_t axis = std::ssize(view_.shape); axis-- > 0;) {
    const Axis next{view_.shape[axis], view_.strides[axis]};
    if (next.extent == 1) continue;
    Axes& axes = std::ranges::binary_search(column_axes, axis) ? columns_ : rows_;
    Axis& last = axes.back();
    if (last.extent == 1) {
      last = next;
    } else if (next.stride == last.stride * last.extent) {
      last.extent *= next.extent;
    } else {
      axes.push_back(next);
    }
  }
}

Tile TileReader::read(const Window& window, TileStorage& storage) const {
  const Tile tile = storage.tile();
  read_array(view_.value, window, tile.value);
  if (exact()) return tile.only_values();
  read_array(view_.low, window, tile.low);
  read_array(view_.high, window, tile.high);
  const std::size_t bytes = window.size() * lane_size(lane_of(view_.dtype));
  return std::memcmp(tile.low, tile.high, bytes) == 0 ? tile.only_values() : tile;
}

void TileReader::read_array(const std::byte* source, const Window& window, void* tile) const {
  const CopyBlock copy = block_copier(view_.dtype);
  const std::int64_t stored_size = size_of(view_.dtype);
  const std::int64_t held_size = lane_size(lane_of(view_.dtype));
  const auto copy_rows = [&](std::int64_t row_offset, std::int64_t row, std::int64_t rows) {
    const auto copy_columns = [&](std::int64_t offset, std::int64_t column, std::int64_t columns) {
      copy(source + (view_.offset + row_offset + offset) * stored_size, {rows, rows_[0].stride},
           {columns, columns_[0].stride},
           static_cast<std::byte*>(tile) + (row * window.columns + column) * held_size,
           window.columns);
    };
    for_each_run(columns_, window.first_column, window.columns, copy_columns);
  };
  for_each_run(rows_, window.first_row, window.rows, copy_rows);
}

}  // namespace kw::reference
