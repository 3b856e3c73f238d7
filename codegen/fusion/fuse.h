#pragma once

#include <cstdint>
#include <set>
#include <vector>

#include "codegen/fusion/group.h"
#include "ir/graph.h"

namespace kw {

/// An output that is written over an input. Until a schedule shows where that is safe, the groups
/// store it in scratch.
struct Overwrite {
  BufferId scratch = 0;
  BufferId input = 0;
};

/// How far fusion goes. Each way after `merged` is a change to that.
enum class Fusion : std::uint8_t {
  /// A launch for each output and each cut.
  separate,
  /// Those that read the same elements, and reduce along the same axes, share a launch.
  rows,
  /// So do those that reduce down the columns of the others' rows.
  merged,
  /// A pass that broadcasts a cut reduction back does not join its launch, and is free to join
  /// others.
  staged,
  /// A reduction first goes along the axes of another, in its launch.
  factored,
  /// Where a reduction would be cut, it is written out if it is short, or else computed again for
  /// each of a few rows that share it.
  nested,
  /// Every short reduction is written out.
  unrolled,
};

inline constexpr Fusion kFusions[] = {Fusion::separate, Fusion::rows,     Fusion::merged,
                                      Fusion::staged,   Fusion::factored, Fusion::nested,
                                      Fusion::unrolled};

struct FusedGraph {
  /// The arguments, then the values that go through memory.
  std::vector<Buffer> buffers;
  /// Each comes after those whose stores it loads.
  std::vector<Group> groups;
  std::vector<Overwrite> overwrites;
  /// The most roundings of a term in a reduction that is written out.
  std::int64_t depth = 0;
  /// The buffers whose values depend on a reduction.
  std::set<BufferId> reduced = {};
  bool is_batch_invariant = false;
  /// Whether a root joined a reduction that was cut, as a further pass.
  bool has_joined_pass = false;
};

/// The most elements in a window, along all its axes; 1 if there is none. Neighbouring windows
/// overlap, and only terms that are written out share their loads.
std::int64_t largest_window(const Graph& graph);

/// Divides a graph of primitives (primitives.h) into groups.
FusedGraph fuse(const Graph& graph, Fusion fusion = Fusion::merged);

/// The ways that could give other groups than `Fusion::merged` has given.
std::vector<Fusion> other_fusions(const Graph& graph, const FusedGraph& merged);

}  // namespace kw
