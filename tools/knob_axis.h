#pragma once

#include <span>
#include <string>
#include <string_view>

#include "harness/timing/bench/axis.h"

// An --axis over a schedule knob, for bench, compare and tune.
namespace kw::cli {

/// Without the "schedule." that marks a knob which has a param's name.
std::string knob_of(std::string_view axis);

/// Throws InputError, which lists `params`, unless the axis is a knob that takes each value.
void check_knob_axis(const Axis& axis, std::span<const std::string_view> params);

}  // namespace kw::cli
