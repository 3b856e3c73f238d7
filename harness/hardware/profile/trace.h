#pragma once

#include <span>
#include <string>

#include "harness/results/stage_result.h"

namespace kw {

/// Chrome's trace format, which Perfetto opens: for each sampled result a process, with its kernels
/// and a track for each metric.
std::string chrome_trace(std::span<const StageResult> results);

}  // namespace kw
