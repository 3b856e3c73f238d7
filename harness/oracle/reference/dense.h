#pragma once

#include <cstdint>
#include <span>

#include "harness/oracle/reference/tile.h"
#include "kernwright/types.h"

namespace kw::reference {

/// A whole tensor of Intervals, contiguous and in its lane.
struct Dense {
  TensorType type;
  Tile tile;
};

/// A shape as the elements before an axis, along it and after it.
struct AroundAxis {
  AroundAxis(const Shape& shape, std::int64_t axis)
      : outer(element_count({shape.begin(), shape.begin() + axis})),
        length(shape[axis]),
        inner(element_count({shape.begin() + axis + 1, shape.end()})) {}

  std::int64_t outer;
  std::int64_t length;
  std::int64_t inner;
};

/// Where `from` has the element that broadcasting puts at the row-major `index` of `to`.
inline std::int64_t broadcast_source(std::int64_t index, std::span<const std::int64_t> to,
                                     std::span<const std::int64_t> from) {
  std::int64_t source = 0;
  std::int64_t stride = 1;
  for (std::size_t back = 1; back <= from.size(); ++back) {
    const std::int64_t extent = to[to.size() - back];
    if (from[from.size() - back] != 1) {
      source += index % extent * stride;
      stride *= extent;
    }
    index /= extent;
  }
  return source;
}

/// Fewer elements than this are not worth starting threads for.
inline constexpr std::int64_t kWorthThreads = 1 << 14;

}  // namespace kw::reference
