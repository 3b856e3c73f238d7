#pragma once

#include <map>
#include <optional>

#include "codegen/fusion/group.h"

namespace kw {

/// A load's element matters only where each of these conditions has the value beside it. They
/// follow from positions and from what is known of a row before its first pass.
using Mask = std::map<ValueId, bool>;

/// The loads that `where` discards in places, as a causal mask, a row's length or a concatenation
/// does.
std::map<ValueId, Mask> find_masks(const Group& group);

/// For a launch that only sums gathered terms, a value of each row from whose column on they are
/// all zero.
std::optional<ValueId> find_row_length(const Group& group);

}  // namespace kw
