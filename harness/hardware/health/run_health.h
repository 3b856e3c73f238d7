#pragma once

#include <functional>
#include <string_view>
#include <vector>

#include "harness/results/stage_result.h"
#include "kernwright/health.h"

namespace kw::health {

struct HealthRun {
  Status status = Status::skipped;
  std::vector<StageResult> results;
  /// The JSON of the command.
  Json report;
};

/// Has a worker measure, and judges. `say` gets the text for people, as it comes. Throws
/// UnavailableError if a device that is named is absent.
HealthRun run_health(const HealthOptions& options,
                     const std::function<void(std::string_view)>& say);

}  // namespace kw::health
