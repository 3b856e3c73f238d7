#pragma once

#include "harness/results/stage_result.h"
#include "kernwright/stages.h"

namespace kw {

/// Throws InputError if the result is that of a mistake.
Result public_part(const StageResult& result);
BenchResult bench_result_of(const StageResult& timed);

}  // namespace kw
