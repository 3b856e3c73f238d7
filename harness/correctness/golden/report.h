#pragma once

#include <span>
#include <string>
#include <vector>

#include "harness/results/stage_result.h"

namespace kw::golden {

/// Within a kind of change the rarest comes first, and each group stays together.
void sort_by_gravity(std::vector<StageResult>& results);

/// A section for each group of sorted results that did not pass, and a tally. With `list_written`,
/// also the line of each golden that was written.
std::string report_text(std::span<const StageResult> results, bool list_written = true);

/// For a golden that was written or removed.
std::string action_line(const StageResult& result);

}  // namespace kw::golden
