#pragma once

#include "ir/graph.h"
#include "kernwright/executable.h"
#include "runtime/device/device_backend.h"

namespace kw {

/// What `Executable::compile` loads. Throws InputError as it does.
Program variant_for(const Graph& graph, const DeviceBackend& device, const KernelOptions& options);

/// The same with its sizes bound.
Program program_for(const Kernel& kernel, const DeviceBackend& device,
                    const KernelOptions& options);

}  // namespace kw
