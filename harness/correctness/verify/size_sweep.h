#pragma once

#include <span>

#include "harness/correctness/verify/verify_program.h"
#include "harness/run/kernel_context.h"

namespace kw {

/// Verifies a kernel with sizes across `ranges`, which has the values that each may take.
StageResult verify_sizes(const KernelContext& context, std::span<const Size> ranges,
                         const VerifySettings& settings);

}  // namespace kw
