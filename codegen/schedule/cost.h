#pragma once

#include "codegen/schedule/work.h"

namespace kw {

/// The time that the launch adds to a call, with a cold L2.
double predict_us(const LaunchWork& work, const Target& target);

/// What no schedule can beat: the launch, and these bytes.
double least_us(double bytes, const Target& target);

}  // namespace kw
