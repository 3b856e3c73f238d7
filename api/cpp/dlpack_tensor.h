#pragma once

#include "kernwright/argument.h"
#include "kernwright/kernel.h"
#include "runtime/device/device_backend.h"

namespace kw {

/// The start of the tensor's storage, `spec.offset` elements before its first. Throws InputError
/// with the cause unless it is on `device` and has the spec's dtype, shape and strides.
void* dlpack_storage(const LaunchArgument::Described& tensor, const TensorSpec& spec,
                     const DeviceInfo& device);

bool is_read_only(const LaunchArgument::Described& tensor);

}  // namespace kw
