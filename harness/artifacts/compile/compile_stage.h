#pragma once

#include <string>

#include "harness/results/stage_result.h"
#include "ir/graph.h"
#include "ir/program.h"

namespace kw {

/// The key in a case's settings for source to compile in place of what is generated today.
inline constexpr const char* kStoredSource = "stored_source";

/// Compiles for the program's target, with no device, and reports each kernel's resources. Unless
/// `folder` is empty, the program is exported there.
StageResult compile_stage(const Graph& graph, Program program, const std::string& folder = {});

}  // namespace kw
