#pragma once

#include <string_view>

#include "ir/target.h"

namespace kw {

/// The row of the target table for the model that a driver calls `device_name`, or null.
const Target* known_model(std::string_view device_name, std::string_view arch);

/// In GB/s.
int peak_bandwidth(int clock_khz, int bus_bits, int transfers_per_clock = 2);

}  // namespace kw
