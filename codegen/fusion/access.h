#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <variant>
#include <vector>

#include "ir/extent.h"

namespace kw {

/// One dimension of the space that a kernel runs over. The column dimensions together index a
/// position within a row, and the others index the row. Reductions run along rows.
struct Dim {
  Extent extent = 1;
  bool is_column = false;
  /// A row dimension that is reduced all the same, by the launch that merges partial states.
  bool is_factored = false;
  /// A row dimension that the reductions across rows keep.
  bool is_batch = false;
};

/// The same, where the columns are what the reductions across rows keep.
std::vector<Dim> with_batches_as_columns(std::vector<Dim> dims);

/// An element's position as `offset + Σ strides[d] * coordinate[d]` over a list of Dims.
struct Access {
  Extents strides;
  Extent offset = 0;

  bool operator==(const Access&) const = default;
  std::strong_ordering operator<=>(const Access& other) const;
};

/// How an access depends on data. An offset is added to its position, and where that offset is
/// negative nothing is accessed.
///
/// The access has strides that stand in for the offset, as if the data counted upwards. So it looks
/// as dense and as well aligned as it is, and only the lowering needs to know better.
struct Indirection {
  /// Those strides: not zero just where the offset can change.
  Access stand_in;
  /// Every offset is a multiple of this.
  std::int64_t step = 1;

  auto operator<=>(const Indirection&) const = default;
};

/// Without the strides that stand in for an offset, if there is one.
Access direct_part(Access access, const Indirection* indirection);

/// Neighbouring dimensions that one stride walks through.
struct Run {
  Extent extent = 1;
  Extent stride = 0;
};

/// Drops runs of one element and joins neighbours that continue each other. Outermost first.
std::vector<Run> merge_runs(std::span<const Run> runs);

/// The product of the column extents, or of the row extents.
Extent axis_extent(std::span<const Dim> dims, bool columns);

/// Counts through the column dimensions, or the row dimensions, in row-major order.
Access axis_index(std::span<const Dim> dims, bool columns);

bool varies_along(const Access& access, std::span<const Dim> dims, bool columns);
Extent distinct_elements(const Access& access, std::span<const Dim> dims);

/// A bound on the positions, for all sizes.
std::int64_t reach_of(const Access& access, std::span<const Dim> dims);
/// The least position and the greatest.
std::pair<Extent, Extent> range_of(const Access& access, std::span<const Dim> dims);
/// The dimensions, from the longest stride to the shortest, by their hints.
std::vector<std::size_t> memory_order(const Access& access);

template <class T>
std::vector<T> permuted(const std::vector<T>& items, std::span<const std::size_t> order) {
  std::vector<T> result;
  result.reserve(order.size());
  for (const std::size_t index : order) result.push_back(items[index]);
  return result;
}

/// Asks for a dimension to be cut in two, of which the second has `inner` elements.
struct DimSplit {
  std::size_t dim = 0;
  Extent inner = 1;
};
struct NotAffine {};

void split_dim(std::vector<Dim>& dims, const DimSplit& split);
void split_dim(Access& access, const DimSplit& split);

/// Turns `flat`, a row-major index into `shape`, into the position that `layout` gives the same
/// element. `layout` has one stride per extent of `shape`.
std::variant<Access, DimSplit, NotAffine> remap(const Access& flat, std::span<const Dim> dims,
                                                const Extents& shape, const Access& layout);

}  // namespace kw
