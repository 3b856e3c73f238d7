#pragma once

#include <optional>

#include "harness/device/open_device.h"

namespace kw {

/// `wanted` with the GPU that falls to this process, where mpirun or srun has started several on
/// one node: they take the GPUs in turn. It stays as it is if there is no GPU of its kind.
DeviceSpec own_gpu(const DeviceSpec& wanted, const std::optional<Target>& target);

}  // namespace kw
