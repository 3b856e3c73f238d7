#pragma once

#include <vector>

#include "codegen/schedule/plan.h"

namespace kw {

/// Fills in `Plan::kernels`. A launch that joins others may get their size of block, unless there
/// are overrides.
void join_launches(Plan& plan, const Target& target, const std::vector<Override>& overrides);

}  // namespace kw
