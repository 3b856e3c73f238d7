#pragma once

#include <cstddef>
#include <cstdint>

#include "harness/oracle/reference/interval.h"
#include "ir/dtype.h"
#include "support/arithmetic.h"

namespace kw::reference {

/// The most elements in a tile: few enough that an op's arrays stay in the first caches, and a
/// multiple of 64 so that no two tiles share a word of an ElementSet.
inline constexpr std::int64_t kTileElements = 2048;

inline std::size_t lane_size(Lane lane) { return lane == Lane::f32 ? 4 : 8; }

/// The Intervals of consecutive elements, as three arrays of T.
template <class T>
struct Intervals {
  T* value;
  T* low;
  T* high;

  bool exact() const { return low == value; }
  Interval<T> operator[](std::size_t i) const { return {value[i], low[i], high[i]}; }
  Intervals from(std::size_t first) const { return {value + first, low + first, high + first}; }
  void set(std::size_t i, const Interval<T>& element) const {
    value[i] = element.value;
    low[i] = element.low;
    high[i] = element.high;
  }
};

/// Intervals of any lane. Where every element is exact, the three arrays are one.
struct Tile {
  void* value = nullptr;
  void* low = nullptr;
  void* high = nullptr;

  bool exact() const { return low == value; }
  Tile only_values() const { return {value, value, value}; }
  template <class T>
  Intervals<T> as() const {
    return {static_cast<T*>(value), static_cast<T*>(low), static_cast<T*>(high)};
  }
};

template <class T>
Tile tile_of(Intervals<T> elements) {
  return {elements.value, elements.low, elements.high};
}

/// Room for one of a tile's arrays.
struct alignas(64) TileArray {
  std::byte bytes[kTileElements * 8];
};

/// Room for a tile.
struct TileStorage {
  TileArray value;
  TileArray low;
  TileArray high;

  Tile tile() { return {&value, &low, &high}; }
};

/// `value` is in the lane of `dtype`.
template <class T>
Scalar to_scalar(DType dtype, T value) {
  if constexpr (std::is_floating_point_v<T>) {
    return Scalar::from_double(dtype, value);
  } else {
    return Scalar::from_unsigned(dtype, value);
  }
}

/// Any value of `dtype`.
template <class T>
Interval<T> whole_range(T value, DType dtype) {
  if constexpr (std::is_floating_point_v<T>) {
    return Interval<T>::anything(value);
  } else {
    return {value, static_cast<T>(smallest_integer(dtype)), static_cast<T>(largest_integer(dtype))};
  }
}

/// Rounds or wraps an array from its lane to `dtype`.
void narrow_array(void* array, std::size_t count, DType dtype);
void narrow_tile(const Tile& tile, std::size_t count, DType dtype);
/// Widens ranges of f32 to hold their ends rounded to `dtype` too.
void allow_rounding(const Tile& tile, std::size_t count, DType dtype);

/// Gives an exact tile bounds of its own in `storage`, which holds its values.
Tile with_bounds(const Tile& tile, TileStorage& storage, std::size_t count, Lane lane);

/// The room that a user grants to an output. An integer gets only `absolute`, and a bool none.
struct Tolerance {
  DType dtype = DType::f32;
  double absolute = 0;
  double relative = 0;
};

/// The tile, which `storage` holds, with that room beyond each end.
Tile allow_tolerance(const Tile& tile, TileStorage& storage, std::size_t count,
                     const Tolerance& tolerance);

/// The tile, which `storage` holds, with zero allowed in place of each f32 subnormal.
Tile allow_flushing(const Tile& tile, TileStorage& storage, std::size_t count);

}  // namespace kw::reference
