#pragma once

#include <cstdint>
#include <span>

#include "harness/results/stage_result.h"
#include "harness/run/kernel_context.h"

namespace kw {

/// Adds to the result of a kernel that is otherwise right: a failure if a row's bits change with
/// its place or, where the batch is a size, with that. `ranges` has the values that each size may
/// take.
void check_batch_invariance(const KernelContext& context, std::span<const Size> ranges,
                            std::uint64_t seed, StageResult& result);

}  // namespace kw
