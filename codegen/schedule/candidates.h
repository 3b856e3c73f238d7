#pragma once

#include <vector>

#include "codegen/schedule/domain.h"
#include "ir/target.h"

// Schedules for the cost model to rank. Each is a few knobs, around which the strategies fill in
// the rest. Many turn out to be illegal.
namespace kw {

/// Other ways to run an arranged group than that of `first`.
std::vector<Settings> other_strategies(const Group& group, const Domain& domain,
                                       const Schedule& first, const Target& target);

/// One or two knobs changed: mostly counts, doubled or halved. The device holds `wave` of the
/// schedule's blocks at once.
std::vector<Settings> neighbours(const Domain& domain, const Schedule& schedule, std::int64_t wave);

}  // namespace kw
