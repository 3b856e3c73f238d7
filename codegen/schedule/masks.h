#pragma once

#include <map>
#include <vector>

#include "codegen/fusion/group.h"

namespace kw {

/// A load's element matters only where a condition has the value `keeps`.
struct Mask {
  /// What computes the condition for each column, operands first, and the condition last. It
  /// follows from positions and from what is known of a row before its first pass.
  std::vector<ValueId> values;
  bool keeps = true;
};

/// The loads that `where` discards for some columns, as a causal mask or a row's length does.
std::map<ValueId, Mask> find_masks(const Group& group);

}  // namespace kw
