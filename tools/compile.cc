#include <fmt/core.h>

#include <set>

#include "tools/cases.h"
#include "tools/flags.h"
#include "tools/output.h"

DEFINE_string(output, "",
              "a folder for each kernel's object file, C header, source and device code");

namespace kw::cli {
namespace {

void check_distinct_names(std::span<const SelectedKernel> kernels) {
  std::set<std::string_view> names;
  for (const SelectedKernel& kernel : kernels) {
    if (names.insert(kernel.graph.name).second) continue;
    throw InputError(
        fmt::format("two kernels named '{}' cannot be saved in one folder", kernel.graph.name));
  }
}

Exit compile(Files files) {
  const std::vector<SelectedKernel> kernels = select_kernels(files);
  if (!FLAGS_output.empty()) check_distinct_names(kernels);
  Placement placement = device_placement();
  // The device is only asked for its target.
  if (!placement.target.empty()) placement.device.clear();
  return exit_status(
      run_cases(kernels, placement, {.stage = Stage::compile, .outputs = FLAGS_output}));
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
      .flags = {"kernel", "generated", "set", "device", "target", "schedule", "math", "output",
                "db", "timeout", "json"},
      .run = compile};
}

}  // namespace kw::cli
