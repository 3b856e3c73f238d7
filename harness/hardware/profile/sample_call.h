#pragma once

#include <span>
#include <string>
#include <vector>

#include "harness/hardware/profile/expectations.h"
#include "harness/hardware/profile/profile_stage.h"
#include "harness/hardware/profile/profiled_call.h"

namespace kw {

/// Samples the metrics, or the default ones, over `request.calls` calls, and adds the timeline to
/// `result`. Expectations are of the totals.
void sample_call(const ProfiledCall& call, const ProfileRequest& request,
                 const std::vector<std::string>& metrics, std::span<const Expectation> expectations,
                 StageResult& result);

}  // namespace kw
