#pragma once

#include <vector>

#include "codegen/fusion/group.h"
#include "codegen/schedule/schedule.h"

namespace kw {

/// The access whose order in memory the threads should follow: the largest, of those the one whose
/// order most bytes have, and then a load where the group reduces and a store where it does not.
const Access& leading_access(const Group& group);

/// Orders the dimensions as the leading access does. A group that reduces nothing is also divided
/// into rows and columns.
Group arrange(Group group);

/// The row dimensions along which some load stays the same, by their bytes, the most first.
std::vector<std::size_t> shared_dims(const Group& group);

// What the knobs `columns`, `rfactor` and `share` do to an arranged group. False if they do not
// fit.
bool set_columns(Group& group, std::int64_t columns);
bool factor_reduction(Group& group, Factor factor);
bool share_rows(Group& group, const Schedule& schedule);

}  // namespace kw
