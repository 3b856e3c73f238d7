#pragma once

#include <cstdint>
#include <utility>

#include "codegen/fusion/group.h"
#include "codegen/fusion/scratch.h"

// Ways to make two launches of one group. Each adds the scratch buffers that join them.
namespace kw {

/// The first round of reductions, and the rest, which loads their results and may load their
/// stores.
std::pair<Group, Group> split_first_stage(const Group& group, Scratch& scratch);

struct PartialLayout {
  std::int64_t parts = 1;
  /// Splits the states that reduce across rows, and not those that reduce along them.
  bool across_rows = false;
  /// The partial states of one result are neighbours in memory.
  bool parts_innermost = false;
};

/// A group that stores each part's states, and one that merges them and does what follows.
std::pair<Group, Group> split_partials(const Group& group, const PartialLayout& layout,
                                       Scratch& scratch);

}  // namespace kw
