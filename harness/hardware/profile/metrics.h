#pragma once

#include <string>
#include <vector>

#include "runtime/device/counters/counters.h"
#include "runtime/device/device_backend.h"

namespace kw {

/// Throws UnavailableError if the device has none.
Counters& counters_of(DeviceBackend& device);

/// Each name once, in order. Throws InputError if there is none.
std::vector<std::string> distinct_metrics(const std::vector<std::string>& names);

/// Whether its samples may be added, as those of a ratio may not.
bool has_total(const std::string& metric, DeviceKind device);

}  // namespace kw
