#pragma once

#include <span>
#include <string>

#include "harness/results/stage_result.h"

namespace kw {

/// Bench results in version 1.0.0 of NVBench's file format, as far as its compare scripts read it.
/// `device` is as in our own reports.
std::string nvbench_json(const Json& device, std::span<const StageResult> results);

}  // namespace kw
