#include <fmt/core.h>

#include "harness/oracle/tensor_files/tensor_files.h"
#include "harness/run/run_stage.h"
#include "tools/cases.h"
#include "tools/claims.h"
#include "tools/flags.h"
#include "tools/output.h"

DEFINE_string(outputs, "", "the folder or .safetensors file to write");

namespace kw::cli {
namespace {

Exit run(Files files) {
  const std::vector<SelectedKernel> kernels = select_kernels(files);
  if (kernels.size() != 1) {
    throw InputError(fmt::format("run takes one kernel, not {}; pick one, as in --kernel {}",
                                 kernels.size(), kernels[0].graph.name));
  }
  if (FLAGS_inputs.empty() && !kernels[0].graph.inputs.empty()) {
    throw InputError("run needs --inputs");
  }
  if (FLAGS_outputs.empty()) throw InputError("run needs --outputs");
  claim_kernel_files(kernels, [](const SelectedKernel& kernel) {
    return output_files(kernel.graph, FLAGS_outputs);
  });
  const Placement placement =
      FLAGS_device == kReferenceDevice ? Placement{FLAGS_device} : device_placement();
  const auto job_of = [](const SelectedKernel& kernel) {
    return RunRequest{request_for(kernel), FLAGS_inputs, FLAGS_outputs};
  };
  return exit_status(
      run_cases(kernels, placement, as_arguments(given_flags({"inputs", "outputs"})), job_of)
          .results);
}

}  // namespace

Command run_command() {
  return {
      .name = "run",
      .arguments = "FILE --inputs IN --outputs OUT [FLAGS]",
      .summary = "run one kernel on your own tensors",
      .description =
          R"(Runs one kernel on tensors from files and saves its outputs, without checking them. A strided
input is given by its logical values. With --device reference the CPU reference computes them.

  kernwright run examples/reduce.kw --kernel row_sums --inputs in --outputs out
  kernwright run model.kw --inputs in.safetensors --outputs out.safetensors --device reference)",
      .flags = {"inputs", "outputs", "kernel", "generated", "set", "device", "target", "schedule",
                "math", "batch-invariant", "db", "timeout", "json"},
      .run = run};
}

}  // namespace kw::cli
