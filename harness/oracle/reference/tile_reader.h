#pragma once

#include <cstdint>
#include <vector>

#include "harness/oracle/reference/tile.h"
#include "harness/oracle/reference/view.h"

namespace kw::reference {

/// Part of a tensor seen as a matrix: some of its axes index the rows and the rest the columns,
/// both in row-major order. A tile holds the window row by row.
struct Window {
  std::int64_t first_row = 0;
  std::int64_t rows = 1;
  std::int64_t first_column = 0;
  std::int64_t columns = 0;

  std::size_t size() const { return rows * columns; }
};

/// Tile number `tile` of a tensor that is seen as one row of `elements`.
Window flat_window(std::int64_t tile, std::int64_t elements);

/// Each axis of a tensor of this rank: as the column axes, they make it one row.
IntList every_axis(std::size_t rank);

/// Copies windows of a view into tiles.
class TileReader {
 public:
  /// `column_axes` is sorted.
  TileReader(View view, const IntList& column_axes);

  bool exact() const { return view_.low == nullptr; }
  Tile read(const Window& window, TileStorage& storage) const;

  struct Axis {
    std::int64_t extent = 1;
    std::int64_t stride = 0;
  };
  /// Innermost first, with neighbours merged where their strides allow. Never empty.
  using Axes = std::vector<Axis>;

 private:
  void read_array(const std::byte* source, const Window& window, void* tile) const;

  View view_;
  Axes rows_ = Axes(1);
  Axes columns_ = Axes(1);
};

}  // namespace kw::reference
