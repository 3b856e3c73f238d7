#pragma once

#include <map>
#include <vector>

#include "codegen/lower/row_cache.h"
#include "codegen/lower/thread_map.h"
#include "codegen/lower/tiles.h"

namespace kw::kir {

/// A load's elements in a thread's registers.
struct Loaded {
  /// By loading row slot, column slot, and access.
  Array vectors;
  Transfer transfer;
  RowSlots row_slots;
  /// Elements in a slot.
  int elements = 1;

  /// The vector that holds the element.
  Expr vector_at(const Point& point) const;
  Expr element_at(const Point& point) const;

 private:
  /// From the start of its piece's first vector.
  Expr offset_of(const Point& point) const;
};

/// Gives the offset of an indirect access at a point. Empty for any other access.
using Offsets = std::function<Expr(const Point&)>;

/// A thread's loads and stores, each as wide as its strides and alignment allow.
class Memory {
 public:
  explicit Memory(const ThreadMap& map);

  Tiles& tiles() { return tiles_; }

  /// `reads_once` allows a streaming load. Vectors that are among `earlier` are not loaded again.
  /// `wanted`, if there is one, has a flag for each slot; the others read as zero.
  Loaded load(ValueId id, const Columns& columns, bool reads_once,
              const std::map<ValueId, Loaded>& earlier, const Array& wanted,
              const Offsets& offsets) const;
  /// `values` is the list of a slot's elements.
  void store(const Store& store, const Columns& columns, const Point& slot, const Expr& values,
             const Expr& part, const Offsets& offsets) const;

  /// Copies the thread's vectors of these loads to shared memory, where `load` then finds them.
  void cache_rows(const std::vector<ValueId>& loads);
  /// Asks for the vectors of a load that come so many rows or columns later.
  void prefetch(ValueId id, const Columns& columns, std::int64_t rows_ahead,
                std::int64_t columns_ahead = 0) const;

  /// Elements in a slot.
  int width(const Columns& columns) const;

 private:
  Transfer transfer_of(ValueId load, const Columns& columns) const;
  /// A place in a buffer, and whether to access it.
  struct Place {
    Expr position;
    Expr exists;
  };
  Place place_of(const Value& load, const Columns& columns, const Point& point, const Expr& shift,
                 const Offsets& offsets) const;
  /// `shift` elements from the point's own.
  Place place_of(const Access& direct, const Columns& columns, const Point& point,
                 const Expr& shift, const Offsets& offsets) const;

  const ThreadMap& map_;
  FunctionBuilder& builder_;
  Tiles tiles_;
  RowCache row_cache_;
};

}  // namespace kw::kir
