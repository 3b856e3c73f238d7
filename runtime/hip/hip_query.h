#pragma once

#include "runtime/device/device_backend.h"
#include "runtime/hip/hip_api.h"

namespace kw {

/// What HIP reports of a GPU, in the units of the target table. Throws UnavailableError.
DeviceInfo query_hip_device(const HipApi& api, int ordinal);

}  // namespace kw
