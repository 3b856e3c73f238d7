#pragma once

#include <memory>

#include "kernwright/device.h"
#include "runtime/device/device_backend.h"

namespace kw {

/// The way between the public handle and what it wraps.
struct DeviceAccess {
  static const std::shared_ptr<DeviceBackend>& backend(const Device& device);
  static Device wrap(std::shared_ptr<DeviceBackend> backend);
};

}  // namespace kw
