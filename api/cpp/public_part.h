#pragma once

#include "harness/results/stage_result.h"

namespace kw {

/// Throws InputError if the result is that of a mistake.
Result public_part(const StageResult& result);

}  // namespace kw
