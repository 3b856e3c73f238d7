#include <fmt/core.h>

#include <utility>

#include "codegen/generate.h"
#include "harness/artifacts/emit/stage_text.h"
#include "harness/artifacts/export/standalone.h"
#include "harness/database/lookup.h"
#include "harness/device/open_device.h"
#include "harness/kernels/make_program.h"
#include "harness/oracle/tensor_files/tensor_files.h"
#include "harness/results/report.h"
#include "tools/flags.h"
#include "tools/kernels.h"
#include "tools/output.h"

DEFINE_string(stage, "source", "ir, schedule, kernel, source, host or asm");
DEFINE_bool(standalone, false, "print one kernel's source with a main that runs and checks it");

namespace kw::cli {
namespace {

std::string text_of(const Graph& graph, const CodegenOptions& options) {
  if (!FLAGS_standalone) return stage_text(FLAGS_stage, graph, options);
  const Graph sized = sized_by_files(graph, FLAGS_inputs);
  return standalone_source(without_sizes(sized), make_program(sized, options),
                           {FLAGS_seed, FLAGS_inputs});
}

Target choose_target() {
  const DeviceSpec device = parse_device_spec(FLAGS_device);
  if (!FLAGS_target.empty()) return device_target(FLAGS_target);
  // The graph is the same for every target, and opening a GPU is slow.
  if (FLAGS_stage == "ir") return find_target("sm_90");
  return open_device(device)->info().target;
}

void check_standalone_flags(const std::vector<SelectedKernel>& kernels) {
  if (!FLAGS_standalone) {
    if (!FLAGS_inputs.empty()) throw InputError("emit takes --inputs only with --standalone");
    return;
  }
  if (FLAGS_stage != "source")
    throw InputError("--standalone prints source, so it takes no --stage");
  if (kernels.size() == 1) return;
  throw InputError(fmt::format("--standalone takes one kernel, not {}; pick one, as in --kernel {}",
                               kernels.size(), kernels[0].graph.name));
}

Exit emit(Files files) {
  check_stage_name(FLAGS_stage);
  const std::vector<SelectedKernel> kernels = select_kernels(files);
  check_standalone_flags(kernels);
  const CodegenOptions options{choose_target(), math_flag(), FLAGS_schedule};
  std::vector<StageResult> results;
  for (const SelectedKernel& kernel : kernels) {
    const TunedKernel tuned = look_up(FLAGS_db, kernel.graph, options, kernel.settings);
    std::string text;
    try {
      text = text_of(tuned.graph, tuned.options);
    } catch (const InputError& error) {
      if (has_place(error.what())) throw;
      throw InputError(fmt::format("{}: {}", kernel.graph.name, error.what()));
    }
    if (!tuned.note.empty() && FLAGS_stage == "schedule") {
      text += fmt::format("  {}\n", tuned.note);
    } else if (tuned.state == "stale") {
      fmt::print(stderr, "{}: {}\n", kernel.graph.name, tuned.note);
    }
    if (FLAGS_json != "-") say((results.empty() ? "" : "\n") + text);
    results.push_back(begin_result(kernel.graph.name, "emit", RanOn::none));
    results.back().details = {{"file", kernel.file}, {"text", std::move(text)}};
    report_tuning(tuned, results.back());
  }
  write_json(report_json(target_json(options.target), results));
  return Exit::passed;
}

}  // namespace

Command emit_command() {
  return {
      .name = "emit",
      .arguments = "FILE... [FLAGS]",
      .summary = "print the generated source, or another stage",
      .description =
          R"(Prints one stage of each kernel. With --target it needs no GPU, and only asm needs a compiler.

  ir        the graph, as .kw text that parses back to itself
  schedule  what each launch computes, how it is spread over the GPU, and why
  kernel    each launch as kernel IR
  source    CUDA or HIP
  host      the LLVM IR of the function that does the launches
  asm       PTX, or AMD machine code

--standalone adds inputs, the reference's results and a main, for a bug report: the file needs only
nvcc or hipcc. The inputs are random, or those of --inputs.

  kernwright emit examples/reduce.kw --kernel row_sums --stage schedule --target sm_90
  kernwright emit examples/reduce.kw --kernel row_sums --standalone >row_sums.cu)",
      .flags = {"stage", "standalone", "inputs", "seed", "kernel", "generated", "set", "device",
                "target", "schedule", "math", "batch-invariant", "db", "json"},
      .run = emit};
}

}  // namespace kw::cli
