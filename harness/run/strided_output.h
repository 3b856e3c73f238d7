#pragma once

#include <cstdint>
#include <optional>

#include "harness/oracle/reference/host_tensor.h"
#include "runtime/device/device_backend.h"

// An output that foreign code writes into an input with strides or an offset. `input` is that
// input on the host, and `buffer` its storage on the device.
namespace kw {

/// Gathers the elements into `output`, which is contiguous.
void download_strided(DeviceBackend& device, const void* buffer, const HostTensor& input,
                      HostTensor& output);

/// The first element of the storage that is not one of the tensor's, and that differs from `input`.
std::optional<std::int64_t> changed_gap(DeviceBackend& device, const void* buffer,
                                        const HostTensor& input);

}  // namespace kw
