#include <algorithm>

#include "harness/artifacts/compile/compile_stage.h"
#include "harness/artifacts/export/save_export.h"
#include "ir/rules.h"
#include "ir/sizes.h"
#include "ops/registry.h"
#include "tools/cases.h"
#include "tools/claims.h"
#include "tools/flags.h"
#include "tools/output.h"
#include "tools/sweep.h"

DEFINE_string(output, "",
              "a folder for each kernel's object file, C header, source and device code");

DEFINE_string(name, "",
              "what the exported symbols and files are called; by default the kernel's name");

namespace kw::cli {
namespace {

/// An export takes the sizes that --set leaves open.
void prepare_export(SelectedKernel& state) {
  const Settings set = parse_settings(state.settings);
  std::vector<Size> sizes = state.graph.sizes;
  for (Size& size : sizes) {
    if (set.contains(size.name)) size = pinned(size, size.value);
  }
  if (sizes != state.graph.sizes) state.graph = with_sizes(state.graph, sizes, builtin_ops());
  // A foreign kernel that still has sizes is read again by its name, and then refused.
  if (!FLAGS_name.empty() && !(state.graph.implementation && state.graph.reimplement))
    state.graph.name = FLAGS_name;
}

void check_export_name(const std::vector<SelectedKernel>& states) {
  if (FLAGS_output.empty()) throw InputError("--name names an export, so it needs --output");
  check_name(FLAGS_name);
  if (std::ranges::any_of(states, [&](const SelectedKernel& state) {
        return state.graph.name != states[0].graph.name || state.file != states[0].file;
      })) {
    throw InputError("--name takes one kernel; pick it, as in --kernel " + states[0].graph.name);
  }
}

Dialect likely_dialect() {
  if (!FLAGS_target.empty()) return find_target(FLAGS_target).dialect;
  return FLAGS_device.starts_with("hip") ? Dialect::hip : Dialect::cuda;
}

Exit compile(Files files) {
  std::vector<SelectedKernel> states = select_states(files);
  if (!FLAGS_name.empty()) check_export_name(states);
  if (!FLAGS_output.empty()) {
    std::ranges::for_each(states, prepare_export);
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
                "batch-invariant", "output", "name", "db", "timeout", "json"},
      .run = compile};
}

}  // namespace kw::cli
