#pragma once

#include <optional>
#include <string>

#include "codegen/schedule/domain.h"
#include "ir/target.h"

namespace kw {

/// Words of the one fault that a default schedule can have.
inline constexpr const char* kGridLimit = "a grid has at most";

/// Why the schedule cannot be lowered for this domain and target, if it cannot.
std::optional<std::string> find_fault(const Schedule& schedule, const Domain& domain,
                                      const Target& target);

Extent row_tiles(const Domain& domain, const Schedule& schedule);
/// Those of one batch, over which `blocks` loop.
Extent batch_tiles(const Domain& domain, const Schedule& schedule);
Extent grid_blocks(const Domain& domain, const Schedule& schedule);
std::int64_t most_blocks(const Schedule& schedule, const Target& target);

/// Whether the parts of a row meet in this way. Parts that reduce nothing need not meet.
bool finishes_by(Finish finish, const Domain& domain, const Schedule& schedule);

/// Programmatic dependent launch.
bool can_overlap_launches(const Target& target);

}  // namespace kw
