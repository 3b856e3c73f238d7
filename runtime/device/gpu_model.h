#pragma once

#include <string_view>

#include "ir/target.h"

namespace kw {

/// The row of the target table for the model that a driver calls `device_name`, or null.
const Target* known_model(std::string_view device_name, std::string_view arch);

/// In GB/s, for memory that moves data on both edges of its clock.
int peak_bandwidth(int clock_khz, int bus_bits);

}  // namespace kw
