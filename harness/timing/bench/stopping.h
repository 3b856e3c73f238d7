#pragma once

#include <span>

#include "harness/timing/bench/timing_options.h"

namespace kw {

/// Whether the options' rule is content with these times, which took `seconds` to gather.
bool has_enough(std::span<const double> times, double seconds, const TimingOptions& options);

}  // namespace kw
