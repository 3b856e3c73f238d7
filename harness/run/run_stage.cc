#include "harness/run/run_stage.h"

#include "harness/oracle/reference/reference.h"
#include "harness/oracle/tensor_files/tensor_files.h"
#include "harness/run/run_program.h"

namespace kw {

StageResult run_stage(const RunRequest& request, const KernelContext& context) {
  const Graph& graph = context.graph;
  const std::vector<HostTensor> inputs =
      blaming_settings([&] { return read_inputs(graph, request.inputs); });
  const std::vector<HostTensor> outputs =
      context.device ? run_program(graph, context.program, context.device(), inputs)
                     : evaluate_reference(graph, inputs);
  blaming_settings([&] { write_outputs(graph, outputs, request.outputs); });
  StageResult result = begin_result(graph.name, "run",
                                    context.device ? ran_on(context.device().info()) : RanOn::none);
  result.summary = "wrote '" + request.outputs + "'; not checked";
  return result;
}

}  // namespace kw
