

#include "harness/artifacts/compile/compile_stage.h"
#include "harness/artifacts/export/save_export.h"
#include "tools/cases.h"
#include "tools/claims.h"
#include "tools/flags.h"
#include "tools/output.h"
#include "tools/sweep.h"

DEFINE_string(output, "",
              "a folder for each kernel's object file, C header, source and device code");

namespace kw::cli {
namespace {

Dialect likely_dialect() {
  if (!FLAGS_target.empty()) return find_target(FLAGS_target).dialect;
  return FLAGS_device.starts_with("hip") ? Dialect::hip : Dialect::cuda;
}

Exit compile(Files files) {
  const std::vector<SelectedKernel> states = select_states(files);
  if (!FLAGS_output.empty()) {
    claim_kernel_files(states, [](const SelectedKernel& state) {
      return export_files(state.graph, likely_dialect(), state.folder_in(FLAGS_output));
    });
  }
  Placement placement = device_placement();
  // The device is only asked for its target.
  if (!placement.target.empty()) placement.device.clear();
  const auto job_of = [](const SelectedKernel& state) {
    return CompileRequest{request_for(state), state.folder_in(FLAGS_output)};
  };
  return sweep_status(run_cases(states, placement, "", job_of).results, states.size());
}

}  // namespace

Command compile_command() {
  return {
      .name = "compile",
      .arguments = "FILE... [FLAGS]",
      .summary = "compile with no GPU, and print registers, shared memory and spills",
      .description =
          R"(Compiles each kernel with NVRTC or hipRTC and prints the resources that it uses. It needs no GPU
and runs nothing. --output saves NAME.o and NAME.h, which link with nothing but the GPU's driver.

  kernwright compile examples/reduce.kw --target gfx942
  kernwright compile examples/reduce.kw --target sm_90 --output exported)",
      .flags = {"kernel", "generated", "set", "axis", "device", "target", "schedule", "math",
                "output", "db", "timeout", "json"},
      .run = compile};
}

}  // namespace kw::cli
