#include "harness/oracle/reference/tile.h"

#include <algorithm>
#include <cstring>

#include "ir/float_formats.h"

namespace kw::reference {
namespace {

template <class T, class Function>
void update(void* array, std::size_t count, Function function) {
  T* elements = static_cast<T*>(array);
  std::transform(elements, elements + count, elements, function);
}

/// As round_to, but in a form that vectorises.
float round_to_bf16(float value) {
  const auto bits = std::bit_cast<std::uint32_t>(value);
  const auto rounded = std::bit_cast<float>((bits + 0x7fff + (bits >> 16 & 1)) & 0xffff'0000);
  return std::isnan(value) ? value : rounded;
}

bool is_subnormal(float value) { return (value != 0) & (std::abs(value) < Limits<float>::min()); }

}  // namespace

void narrow_array(void* array, std::size_t count, DType dtype) {
  if (dtype == DType::f32 || size_of(dtype) == 8) return;
  const int unused = dtype == DType::boolean ? 63 : 64 - 8 * size_of(dtype);
  if (dtype == DType::bf16) {
    update<float>(array, count, [](float a) { return round_to_bf16(a); });
  } else if (is_float(dtype)) {
    // Only a cast takes an infinity to the largest finite value of a type that has one.
    const bool has_infinity = float_format(dtype).has_infinity;
    update<float>(array, count, [&](float a) {
      return has_infinity && std::isinf(a) ? a : static_cast<float>(round_to(dtype, a));
    });
  } else if (is_signed_integer(dtype)) {
    update<std::int64_t>(array, count, [&](std::int64_t a) { return a << unused >> unused; });
  } else {
    update<std::uint64_t>(array, count, [&](std::uint64_t a) { return a << unused >> unused; });
  }
}

void narrow_tile(const Tile& tile, std::size_t count, DType dtype) {
  narrow_array(tile.value, count, dtype);
  if (tile.exact()) return;
  narrow_array(tile.low, count, dtype);
  narrow_array(tile.high, count, dtype);
}

void allow_rounding(const Tile& tile, std::size_t count, DType dtype) {
  const Intervals<float> range = tile.as<float>();
  std::array<float, kTileElements> rounded;
  for (std::size_t first = 0; first < count; first += kTileElements) {
    const std::size_t size = std::min<std::size_t>(kTileElements, count - first);
    const auto widen = [&](float* ends, float (*outer)(float, float)) {
      std::copy_n(ends, size, rounded.begin());
      narrow_array(rounded.data(), size, dtype);
      std::transform(ends, ends + size, rounded.begin(), ends, outer);
    };
    widen(range.low + first, lower<float>);
    widen(range.high + first, higher<float>);
  }
}

Tile with_bounds(const Tile& tile, TileStorage& storage, std::size_t count, Lane lane) {
  if (tile.exact()) {
    std::memcpy(&storage.low, tile.value, count * lane_size(lane));
    std::memcpy(&storage.high, tile.value, count * lane_size(lane));
  }
  return storage.tile();
}

Tile allow_tolerance(const Tile& tile, TileStorage& storage, std::size_t count,
                     const Tolerance& tolerance) {
  const DType dtype = tolerance.dtype;
  const Tile widened = with_bounds(tile, storage, count, lane_of(dtype));
  visit_lane(lane_of(dtype), [&]<class T>(T) {
    const Intervals<T> range = widened.as<T>();
    for (std::size_t i = 0; i < count; ++i) {
      if constexpr (std::is_floating_point_v<T>) {
        if (!std::isfinite(range.value[i])) continue;
        const double room = tolerance.absolute + tolerance.relative * std::abs(range.value[i]);
        if (room == 0) continue;
        range.low[i] = static_cast<T>(range.low[i] - room);
        range.high[i] = static_cast<T>(range.high[i] + room);
      } else {
        const long double room = std::floor(tolerance.absolute);
        range.low[i] = std::max<long double>(range.low[i] - room, smallest_integer(dtype));
        range.high[i] = std::min<long double>(range.high[i] + room, largest_integer(dtype));
      }
    }
  });
  return widened;
}

Tile allow_flushing(const Tile& tile, TileStorage& storage, std::size_t count) {
  const Intervals<float> in = tile.as<float>();
  int found = 0;
  for (std::size_t i = 0; i < count; ++i) {
    found |= static_cast<int>(is_subnormal(in.low[i])) | static_cast<int>(is_subnormal(in.high[i]));
  }
  if (found == 0) return tile;
  const Intervals<float> out = with_bounds(tile, storage, count, Lane::f32).as<float>();
  for (std::size_t i = 0; i < count; ++i) {
    if (out.low[i] > 0 && is_subnormal(out.low[i])) out.low[i] = 0.0F;
    if (out.high[i] < 0 && is_subnormal(out.high[i])) out.high[i] = -0.0F;
  }
  return storage.tile();
}

}  // namespace kw::reference
