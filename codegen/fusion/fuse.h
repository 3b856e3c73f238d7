#pragma once

#include <cstdint>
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

/// How far fusion goes. Each way does what the one before it does, and more.
enum class Fusion : std::uint8_t {
  /// A launch for each output and each cut.
  separate,
  /// Those that read the same elements share a launch.
  merged,
  /// A short reduction is written out, term by term, where it would be cut.
  nested,
  /// Every short reduction is.
  unrolled,
};

struct FusedGraph {
  /// The arguments, then the values that go through memory.
  std::vector<Buffer> buffers;
  /// Each comes after those whose stores it loads.
  std::vector<Group> groups;
  std::vector<Overwrite> overwrites;
  /// The most roundings of a term in a reduction that is written out.
  std::int64_t depth = 0;
};

/// Divides a graph of primitives (primitives.h) into groups.
FusedGraph fuse(const Graph& graph, Fusion fusion = Fusion::merged);

/// The ways that could give other groups than `Fusion::merged` has given.
std::vector<Fusion> other_fusions(const Graph& graph, const FusedGraph& merged);

}  // namespace kw
