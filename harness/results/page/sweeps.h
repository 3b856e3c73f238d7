#pragma once

#include "harness/results/page/entries.h"
#include "harness/results/page/markup.h"

namespace kw::page {

/// Curves and a heat map for each kernel that was measured at several states.
Markup sweep_figures(const Entries& entries);

/// From the emulator's counts: the bytes of all the sectors touched, over the bytes needed.
std::optional<double> emulated_traffic_ratio(const Entry& entry);

}  // namespace kw::page
