#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "codegen/fusion/group.h"
#include "ir/graph.h"

namespace kw {

/// The coordinates that gathers and concatenations choose along their operands' axes.
///
/// While tracing, each is one more dimension after those of the frame. So an index that depends on
/// one is still affine, and views pass it on like any other. Only where an index becomes a position
/// is the coordinate replaced by what it stands for. An index has strides up to the last coordinate
/// that it depends on.
class Coordinates {
 public:
  /// Gives the value of a node at an index.
  using Lookup = std::function<ValueId(NodeId, const Access&)>;

  explicit Coordinates(std::vector<Dim> frame) : dims_(std::move(frame)), rank_(dims_.size()) {}

  /// A gather's: the element `flat` of `indices`. Returns its dimension.
  std::size_t add_chosen(const Extent& extent, NodeId indices, Access flat);
  /// A concatenation's: `position`, where that lies on the operand's axis.
  std::size_t add_shifted(const Extent& extent, Access position);

  /// `index` plus `stride` times a coordinate.
  Access moved(Access index, std::size_t dim, const Extent& stride) const;
  bool affect(const Access& index) const { return index.strides.size() > rank_; }
  /// As `kw::remap`, where only the frame's dimensions can be split.
  std::variant<Access, DimSplit, NotAffine> remap(const Access& flat, const Extents& shape,
                                                  const Access& layout) const;
  /// Bounds on an index.
  std::pair<Extent, Extent> range_of(const Access& index) const;

  /// As an i64. It may be anything where a coordinate is off its axis.
  ValueId position(ValueTable& table, const Access& position, const Lookup& lookup) const;
  ValueId load(ValueTable& table, BufferId buffer, DType dtype, const Access& position,
               const Lookup& lookup) const;
  /// What a store to `position` holds.
  ValueId placed(ValueTable& table, ValueId value, const Access& position, bool adds,
                 const Lookup& lookup) const;
  /// `value` where a gather's coordinate is on its axis, and zero elsewhere.
  ValueId guarded(ValueTable& table, ValueId value, std::size_t dim, const Lookup& lookup) const;

 private:
  struct Coordinate {
    std::optional<NodeId> indices;
    Access access;
  };
  /// A position over the frame alone, and the gathers' coordinates that add to it.
  struct Resolved {
    Access affine;
    std::vector<std::pair<std::size_t, Extent>> chosen = {};
    bool is_partial = false;
  };
  struct Displaced {
    Access access;
    Indirection indirection;
    ValueId offset = 0;
  };

  Resolved resolve(Access position) const;
  ValueId chosen(std::size_t dim, const Lookup& lookup) const;
  ValueId is_on_axis(ValueTable& table, std::size_t dim, const Lookup& lookup) const;
  Displaced displace(ValueTable& table, Resolved position, const Lookup& lookup) const;

  std::vector<Dim> dims_;
  std::size_t rank_;
  std::vector<Coordinate> coordinates_;
};

}  // namespace kw
