#include "harness/timing/compare/compare_stage.h"

#include <fmt/core.h>

#include <algorithm>
#include <memory>
#include <utility>

#include "harness/database/lookup.h"
#include "harness/kernels/make_program.h"
#include "harness/timing/bench/bench_program.h"
#include "harness/timing/bench/gpu_sampler.h"
#include "harness/timing/compare/interleave.h"
#include "harness/worker/serve.h"
#include "kernwright/kernel.h"

namespace kw {
namespace {

std::vector<TensorSpec> unnamed_tensors(const Graph& graph) {
  const Kernel kernel(std::make_shared<const Graph>(graph));
  std::vector<TensorSpec> tensors = kernel.inputs();
  std::ranges::move(kernel.outputs(), std::back_inserter(tensors));
  for (TensorSpec& tensor : tensors) tensor.name.clear();
  return tensors;
}

LoadedProgram load_new_side(const Graph& graph, const CodegenOptions& options,
                            DeviceBackend& device) {
  try {
    return {device, make_program(graph, options)};
  } catch (const InputError& error) {
    // The caller would take any other InputError for a refusal of the old side's code.
    if (graph.implementation) throw SettingsError(error.what());
    throw SettingsError(std::string("on the new side, ") + error.what());
  }
}

}  // namespace

StageResult run_stage(const CompareRequest& request, const KernelContext& context) {
  const Graph& graph = context.graph;
  const Bench bench{context.device(), request.timing, request.seed};
  require_measurable(bench);
  const LoadedProgram old_program(bench.device, context.program);
  const KernelRequest& side = request.new_side;
  const TunedKernel tuned = look_up(side.database, read_kernel(side),
                                    {context.program.target, side.math, side.schedule}, side.set);
  const Graph& new_graph = tuned.graph;
  if (graph.inputs.size() != new_graph.inputs.size() ||
      unnamed_tensors(graph) != unnamed_tensors(new_graph)) {
    throw SettingsError(
        "the two sides share their tensors, so they must agree in every type, shape and layout; "
        "or else run bench on each and compare the two result files");
  }
  const LoadedProgram new_program = load_new_side(new_graph, tuned.options, bench.device);

  StageResult result = begin_result(graph.name, "compare", ran_on(bench.device.info()));
  if (!tuned.note.empty()) result.notes.push_back("on the new side, " + tuned.note);
  const auto verify = [&](const Graph& meaning, const LoadedProgram& loaded, const char* name) {
    const bool verified = verify_for_timing(meaning, loaded.program(), bench, result);
    if (!verified && bench.options.verify) {
      result.notes.push_back(fmt::format("the {} side did not pass its check", name));
    }
    return verified;
  };
  const bool old_verified = verify(graph, old_program, "old");
  if (result.status == Status::fail) return result;
  const bool new_verified = verify(new_graph, new_program, "new");
  if (result.status == Status::fail) return result;

  tell_step("timing both sides");
  const CompareOptions& options = request.options;
  const BenchTensors tensors(graph, bench.device, bench.seed);
  GpuSampler sampler(bench.device,
                     {.timer = bench.options.timer, .blocking = bench.options.blocking});
  const Interleaving outcome = interleave(
      sampler, [&](void* stream) { old_program.launch_as_timed(tensors.pointers(), stream); },
      [&](void* stream) { new_program.launch_as_timed(tensors.pointers(), stream); }, bench.options,
      options, bench.seed);
  result.details = {{"verified", old_verified && new_verified},
                    {"timer", to_string(sampler.timer())},
                    {"pairs", outcome.pairs},
                    {"throttled_pairs", outcome.throttled_pairs}};
  if (outcome.comparison) {
    add_comparison(result, *outcome.comparison, options);
  } else {
    add_cannot_tell(result, "every pair was throttled; with locked clocks, pass --throttle 0");
  }
  result.notes.insert(result.notes.end(), sampler.notes().begin(), sampler.notes().end());
  return result;
}

}  // namespace kw
