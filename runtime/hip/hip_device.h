#pragma once

#include <memory>
#include <vector>

#include "runtime/device/device_backend.h"

namespace kw {

/// Never empty: throws UnavailableError with the reason instead.
std::vector<DeviceInfo> list_hip_devices();

/// `device` is one of those listed. It compiles for `target`, which it must be able to run.
std::unique_ptr<DeviceBackend> open_hip_device(const DeviceInfo& device, const Target& target);

}  // namespace kw
