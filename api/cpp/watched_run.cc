#include "api/cpp/watched_run.h"

#include <fmt/core.h>

#include <algorithm>

#include "api/cpp/call_checker.h"
#include "api/cpp/program_for.h"
#include "harness/run/program_buffers.h"
#include "ir/sizes.h"
#include "ops/registry.h"
#include "runtime/device/device_access.h"

namespace kw {

void run_watched(const Executable& executable, const KernelOptions& options,
                 std::span<const LaunchArgument> arguments) {
  const Kernel& kernel = executable.kernel();
  DeviceBackend& device = *DeviceAccess::backend(executable.device());
  PackedCall call;
  CallChecker(kernel, device.info()).pack(arguments, call);
  const Graph graph = bind_sizes(kernel.graph(), call.sizes, builtin_ops());
  std::vector<HostTensor> inputs;
  for (std::size_t i = 0; i < graph.inputs.size(); ++i) {
    const std::span<std::byte> bytes = inputs.emplace_back(graph, graph.inputs[i]).bytes();
    // The emulator's memory is the host's.
    std::copy_n(static_cast<const std::byte*>(call.pointers[i]), bytes.size(), bytes.begin());
  }

  const LoadedProgram loaded(
      device, program_for(kernel.at({call.sizes.begin(), call.sizes.end()}), device, options));
  ProgramBuffers buffers(loaded, graph);
  buffers.upload(inputs);
  buffers.start_checking(graph);
  std::string findings;
  for (const Finding& finding : buffers.run().failures) {
    findings += fmt::format("\n{}: {}", finding.kind, finding.message);
  }
  if (!findings.empty())
    throw ExecutionError(fmt::format("'{}' is faulty:{}", graph.name, findings));
}

}  // namespace kw
