#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "codegen/schedule/domain.h"

// How a thread's elements of a load or a store become accesses. The lowering emits these, and the
// cost model counts them.
namespace kw {

/// An axis in groups of neighbouring indices.
struct GroupedRuns {
  /// From the first index of one group to that of the next.
  std::vector<Run> outer;
  /// Within a group.
  std::vector<Run> inner;
};

/// Empty unless every aligned group of `count` indices has the same offsets within it.
std::optional<GroupedRuns> group_runs(std::span<const Run> runs, std::int64_t count);

/// The part of a position that one axis gives. `Index` is a number, or an expression for one.
template <class Index>
Index offset_along(std::span<const Run> runs, const Index& index) {
  Index offset = 0;
  Extent inner = 1;
  for (std::size_t i = runs.size(); i-- > 0;) {
    const Index coordinate = i == 0 ? index / inner : index / inner % runs[i].extent;
    offset = coordinate * runs[i].stride + offset;
    inner *= runs[i].extent;
  }
  return offset;
}

/// A slot's elements, as `pieces` with a position each. A piece lies within `accesses` aligned
/// vectors of `width` that follow each other, and its elements are picked from those in registers.
/// Four elements of a slice with offset 1 and step 2 are one piece, in two vectors of four:
///
///     . a . b | . c . d        lead = 1, runs = {4, 2}
struct Transfer {
  int pieces = 1;
  int accesses = 1;
  int width = 1;
  /// From the start of the first vector to the piece's first element.
  std::int64_t lead = 0;
  /// From there to the others.
  std::vector<Run> runs = {};
  /// The slot is one vector, in order.
  bool is_whole = false;
  /// It is one too, but starts anywhere, and is shifted out of the aligned vectors around it.
  bool is_shifted = false;
};

/// Whether one load's vectors serve the other.
bool have_same_vectors(const Value::Load& a, const Transfer& of_a, const Value::Load& b,
                       const Transfer& of_b);

/// A thread's row slots, of which those that would load the same elements share one.
struct RowSlots {
  /// The slots that load.
  int count = 1;
  /// From a row slot to its number among those, and back.
  std::vector<Run> to_loading;
  std::vector<Run> from_loading;
};

/// A tile in shared memory: `lines` of `length` elements. A gap after each `group` of lines puts
/// the groups, which neighbouring lanes read across, in different banks.
struct TileLayout {
  std::int64_t lines = 1;
  std::int64_t length = 1;
  int group = 1;
  int gap = 0;
  /// A line is a column.
  bool is_transposed = false;

  std::int64_t elements() const { return lines * length + lines / group * gap; }
};

/// The transfers of one launch, for slots of `elements`.
class Transfers {
 public:
  Transfers(const Group& group, const Domain& domain, const Schedule& schedule);

  /// For the last pass, where `peels_last_pass`.
  void peel() { peeling_ = Peeling(domain_, schedule_, true); }

  Transfer of_load(ValueId id, const Extent& buffer_elements, int elements) const;
  Transfer of_store(const Store& store, int elements) const;
  RowSlots row_slots(const Access& access) const;

  /// Whether it goes through a tile in shared memory, as whole rows or as a transpose.
  bool is_tile_of_rows(const Footprint& footprint, DType dtype) const;
  bool is_tiled(const Footprint& footprint, DType dtype) const;
  /// Of an access that is tiled.
  TileLayout tile_layout(const Footprint& footprint, DType dtype, bool stores) const;
  /// Elements per access between memory and the tile of a transpose.
  int transposed_width(const Footprint& footprint, DType dtype) const;

 private:
  bool is_whole(const Footprint& footprint, int elements) const;
  /// Vectors as wide as the offset is the same for, and aligned to.
  Transfer of_indirect(const Value& value, int elements) const;
  std::optional<Transfer> in_pieces(const Value::Load& load, DType dtype, int elements, int piece,
                                    const Extent& buffer_elements) const;

  const Group& group_;
  const Domain& domain_;
  const Schedule& schedule_;
  Peeling peeling_;
};

}  // namespace kw
