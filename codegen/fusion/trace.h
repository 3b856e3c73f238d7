#pragma once

#include <map>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "codegen/fusion/group.h"
#include "ir/graph.h"

namespace kw {

/// A node that a launch stores, with its row-major index.
struct Root {
  NodeId node = 0;
  Access flat;
  std::vector<BufferId> buffers;
};

/// The space of a launch and what it stores. The dimensions count through the operand of its
/// reductions, or else through its roots, in row-major order.
struct Frame {
  std::vector<Dim> dims;
  std::vector<Root> roots;
  /// Whether reductions may also run down the columns.
  bool reduces_across_rows = false;

  bool has_root(NodeId id) const;
  void split(const DimSplit& split);
  /// Counts along a dimension from its other end.
  void flip(std::size_t dim);
  void reorder(std::span<const std::size_t> order);
};

/// A node's elements in memory, with one stride per extent of its shape.
struct Storage {
  BufferId buffer = 0;
  Access layout;
  bool by_value = false;
};

/// A graph, and where it has been cut so far.
struct CutGraph {
  explicit CutGraph(const Graph& whole);

  /// Where a launch of that frame loads the node from. Null if it computes it.
  const Storage* storage_for(const Frame& frame, NodeId id) const;

  const Graph& graph;
  /// The inputs and the cuts.
  std::map<NodeId, Storage> stored;
  /// For each node, the most reductions on a way to it from an input.
  std::vector<int> rounds;
  /// The most terms of a reduction that is written out where it would be cut, and anywhere.
  std::int64_t longest_nested = 0;
  std::int64_t longest_unrolled = 0;
  /// The most rows that may each compute the same reduction.
  std::int64_t most_repeats = 0;
  bool may_reduce_across_rows = false;
};

/// A node that cannot be computed where it is used, and must go through memory.
struct Cut {
  NodeId node = 0;
  std::string reason;
};

/// A frame of just this node, whose reductions `trace` will find.
Frame frame_of(const Graph& graph, NodeId node, std::vector<BufferId> buffers);

/// Follows the roots back to `stored` nodes, through views and reductions, refining the frame as
/// they require.
std::variant<Group, Cut> trace(const CutGraph& source, Frame& frame);

}  // namespace kw
