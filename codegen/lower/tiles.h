#pragma once

#include <map>

#include "codegen/lower/thread_map.h"

namespace kw::kir {

/// Operands that pass through shared memory, so that global memory sees whole, aligned vectors
/// although the threads work on short odd rows or on a transpose.
class Tiles {
 public:
  /// Starts to copy the block's share of each such load.
  explicit Tiles(const ThreadMap& map);

  bool holds_load(ValueId load) const { return loads_.contains(load); }
  bool holds_store(BufferId buffer) const { return stores_.contains(buffer); }

  /// The address of an element. The first for a load must come after `await_loads`.
  Expr load_address(ValueId load, const Expr& row, const Expr& column) const;
  Expr store_address(BufferId buffer, const Expr& row, const Expr& column) const;

  void await_loads();
  void write_back() const;

 private:
  struct Tile : TileLayout {
    Expr array;

    Expr place(const Expr& row, const Expr& column) const;
  };

  Tile declare(BufferId buffer, const TileLayout& layout) const;
  void copy_rows(const Expr& tile, const Expr& global, bool inwards) const;
  void copy_transposed(const Tile& tile, const Expr& global, const Footprint& footprint,
                       bool inwards) const;
  Expr address_in(const Tile& tile, const Expr& row, const Expr& column) const;

  const ThreadMap& map_;
  std::map<ValueId, Tile> loads_;
  std::map<BufferId, Tile> stores_;
  Expr first_column_ = 0;
  bool loads_have_arrived_ = false;
};

}  // namespace kw::kir
