#include "harness/run/run_program.h"

#include "harness/device/memory_needs.h"
#include "harness/oracle/inputs/families.h"
#include "harness/run/program_buffers.h"
#include "support/check.h"

namespace kw {

std::vector<HostTensor> run_program(const Graph& graph, const Program& program,
                                    DeviceBackend& device, std::span<const HostTensor> inputs) {
  check(inputs.size() == graph.inputs.size(), "there is a tensor for each input");
  require_memory(program, device.info(), output_bytes(graph));
  const LoadedProgram loaded(device, program);
  ProgramBuffers buffers(loaded, graph);
  std::vector<HostTensor> outputs = allocate_outputs(graph);
  buffers.upload(inputs);
  buffers.run();
  buffers.download(outputs);
  return outputs;
}

}  // namespace kw
