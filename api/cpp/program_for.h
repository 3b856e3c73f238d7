#pragma once

#include "kernwright/executable.h"
#include "runtime/device/device_backend.h"

namespace kw {

/// What `Executable::compile` loads. Throws InputError as it does.
Program program_for(const Kernel& kernel, const DeviceBackend& device,
                    const KernelOptions& options);

}  // namespace kw
