#pragma once

#include "kernwright/argument.h"
#include "kernwright/device.h"
#include "kernwright/kernel.h"

// Copies between a host tensor and a device buffer that has the layout of `spec`. The tensor has
// the spec's type. Its strides are the spec's too, unless the spec is contiguous.
namespace kw::python {

void upload_tensor(const LaunchArgument::Described& tensor, const TensorSpec& spec,
                   const DeviceBuffer& to);
void download_tensor(const DeviceBuffer& from, const TensorSpec& spec,
                     const LaunchArgument::Described& tensor);

}  // namespace kw::python
