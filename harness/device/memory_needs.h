#pragma once

#include "ir/graph.h"
#include "runtime/device/device_backend.h"

// Sizes are doubles, since a sum of legal tensors can overflow an integer.
namespace kw {

double input_bytes(const Graph& graph);
double output_bytes(const Graph& graph);

/// Throws UnavailableError unless the program's buffers fit on the device, and `host_bytes` of
/// copies fit on the host beside them. It allocates nothing.
void require_memory(const Program& program, const DeviceInfo& device, double host_bytes = 0);

}  // namespace kw
