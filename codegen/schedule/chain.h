#pragma once

#include <span>
#include <vector>

#include "codegen/schedule/plan.h"

// Work that follows a `top_k` in its kernel.
namespace kw {

/// Moves each group that waits only for a `top_k` and what follows it to just behind those.
void put_followers_next(FusedGraph& fused);

/// The last launch, with those that it is chained to, if the first of them selects.
std::span<const PlannedLaunch> open_chain(std::span<const PlannedLaunch> launches);

/// Knobs that give the group the chain's blocks, the best first. None if it would not pay.
std::vector<Settings> chaining_knobs(std::span<const PlannedLaunch> chain, const Group& group,
                                     const Target& target);

/// Whether each block of the launch reads only those of the chain's results that it has stored
/// itself.
bool can_follow(std::span<const PlannedLaunch> chain, const PlannedLaunch& launch,
                std::span<const Buffer> buffers);

}  // namespace kw
