#pragma once

#include <span>
#include <vector>

#include "harness/oracle/reference/host_tensor.h"
#include "ir/program.h"
#include "runtime/device/device_backend.h"

namespace kw {

/// Runs `program` once and returns its outputs, which start poisoned. `inputs` are in the graph's
/// order and layouts: `HostTensor(graph, input)`. A fault in a kernel throws ExecutionError.
std::vector<HostTensor> run_program(const Graph& graph, const Program& program,
                                    DeviceBackend& device, std::span<const HostTensor> inputs);

}  // namespace kw
