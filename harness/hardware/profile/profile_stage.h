#pragma once

#include "harness/results/stage_result.h"
#include "harness/worker/case.h"
#include "ir/graph.h"
#include "ir/program.h"

namespace kw {

/// Counts, diagnoses or samples one call, as the case's ProfileSettings say. A mistake in those
/// throws SettingsError.
StageResult profile_stage(const Case& job, const Graph& graph, Program program,
                          DeviceBackend& device);

}  // namespace kw
