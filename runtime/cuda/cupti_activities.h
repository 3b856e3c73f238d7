#pragma once

#include <vector>

#include "runtime/cuda/activity_timer.h"

namespace kw {

/// Throws UnavailableError if CUPTI is absent or refuses, or if recording has already started.
void start_recording_activities();
/// Those that have ended since the last call, in any order.
std::vector<Activity> take_recorded_activities();
void stop_recording_activities() noexcept;

}  // namespace kw
