#include "harness/device/memory_needs.h"

#include <fmt/core.h>

#include "kernwright/error.h"
#include "runtime/device/system_memory.h"
#include "support/limits.h"

namespace kw {

double input_bytes(const Graph& graph) {
  double bytes = 0;
  for (const Input& input : graph.inputs) {
    bytes += static_cast<double>(storage_elements(graph, input)) *
             size_of(graph.nodes[input.node].type.dtype);
  }
  return bytes;
}

double output_bytes(const Graph& graph) {
  double bytes = 0;
  for (const Output& output : graph.outputs) {
    const TensorType& type = graph.nodes[output.node].type;
    bytes += static_cast<double>(element_count(type.shape)) * size_of(type.dtype);
  }
  return bytes;
}

void require_memory(const Program& program, const DeviceInfo& device, double host_bytes) {
  double device_bytes = 0;
  for (const Buffer& buffer : program.buffers) device_bytes += static_cast<double>(buffer.bytes());
  const std::string what = fmt::format("the tensors of '{}'", program.name);
  if (device.kind == DeviceKind::emulator) {
    return require_system_memory(host_bytes + device_bytes, what + " on the emulator");
  }
  const auto capacity = static_cast<double>(device.memory_bytes);
  if (device_bytes > capacity) {
    throw UnavailableError(fmt::format("not enough device memory for {}: {} needed, and {} has {}",
                                       what, format_bytes(device_bytes), device.name,
                                       format_bytes(capacity)));
  }
  require_system_memory(host_bytes, what);
}

}  // namespace kw
