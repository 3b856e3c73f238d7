#pragma once

#include <functional>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "codegen/fusion/coordinates.h"
#include "codegen/fusion/trace.h"

namespace kw {

/// A node that is needed at one row-major index.
struct Need {
  /// The nearest reshape or reduction on the way to the root. Only those can make an index that
  /// the views below them cannot follow.
  std::optional<NodeId> scrambled_by;
  /// How many times the reductions on that way are written out.
  std::size_t copies = 1;
  /// Or the terms of a reduction that is written out.
  std::vector<Access> operands = {};
  /// Of a load, an iota or a scatter, or along the axis of a concatenation.
  Access position = {};
  bool across_rows = false;
  /// Of a gather or a scatter: the dimension that its indices choose along.
  std::size_t chosen = 0;
  /// Of a concatenation: the parts that `position` can reach, and where each ends.
  std::vector<std::pair<NodeId, Extent>> parts = {};
  std::optional<ValueId> value = {};
};

/// Users come before their operands, so one sweep finds every need.
using Needs = std::map<NodeId, std::map<Access, Need>, std::greater<>>;

bool is_unrolled(const Node& node, const Need& need);
/// The node that `need.operands[index]` is an index into.
NodeId operand_of(const Node& node, const Need& need, std::size_t index);

/// Builds a value for each need, and a store for each buffer of the frame's roots.
Group build_group(const CutGraph& source, const Frame& frame, const Coordinates& coordinates,
                  Needs& needs);

}  // namespace kw
