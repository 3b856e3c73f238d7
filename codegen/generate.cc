#include "codegen/generate.h"

#include <fmt/core.h>

#include <algorithm>

#include "codegen/emit/emit.h"
#include "codegen/fusion/fuse.h"
#include "codegen/fusion/verify.h"
#include "codegen/lower/function_builder.h"
#include "codegen/lower/lower.h"
#include "codegen/schedule/legality.h"
#include "codegen/schedule/plan.h"
#include "ops/expand.h"
#include "support/check.h"

namespace kw {
namespace {

struct Lowered {
  Plan plan;
  /// One per launch.
  std::vector<kir::Function> kernels;
};

/// Such as "y: max, sum along 32 rows of 4096; block per row".
std::string summarize(const PlannedLaunch& launch, const Plan& plan, const Target& target) {
  std::string stored;
  for (const Store& store : launch.group.stores) {
    stored += (stored.empty() ? "" : ", ") + plan.buffers[store.buffer].name;
  }
  std::string reductions;
  for (const Value::State& state : launch.group.all<Value::State>()) {
    reductions += fmt::format("{}{}{}", reductions.empty() ? "" : ", ", state.reducer.name(),
                              state.across_rows ? " of columns" : "");
  }
  return fmt::format("{}: {}{}{} x {}, {}", stored, reductions, reductions.empty() ? "" : " over ",
                     launch.domain.rows, launch.domain.columns, describe_mapping(launch, target));
}

Lowered lower_graph(const Graph& graph, const CodegenOptions& options) {
  const Target& target = options.target;
  const std::vector<Override> overrides = parse_overrides(options.schedule);
  Lowered lowered{plan_launches(fuse(expand_composites(graph)), target, overrides)};
  auto& [buffers, launches] = lowered.plan;
  Scratch scratch(buffers);
  for (std::size_t i = 0; i < launches.size(); ++i) {
    verify_group(launches[i].group, buffers);
    const kir::Neighbours neighbours{
        .follows_early = launches[i].schedule.overlap,
        .is_followed_early = i + 1 < launches.size() && launches[i + 1].schedule.overlap};
    kir::Function kernel = kir::lower(launches[i], target, neighbours, scratch);
    kernel.name = kir::derived_name(graph.name, i == 0 ? "kernel" : fmt::format("kernel{}", i + 1));
    kernel.header = {summarize(launches[i], lowered.plan, target), to_string(launches[i].schedule)};
    if (kernel.shared_bytes > target.shared_bytes_per_block) {
      const std::string message = fmt::format(
          "illegal schedule for launch {}: it takes {} bytes of shared memory, but a block on {} "
          "has at most {}\n  {}",
          i + 1, kernel.shared_bytes, target.name, target.shared_bytes_per_block, kernel.header[1]);
      check(!overrides.empty(), message);
      throw InputError(message);
    }
    lowered.kernels.push_back(std::move(kernel));
  }
  return lowered;
}

Launch launch_of(const PlannedLaunch& planned, const kir::Function& kernel) {
  const Schedule& schedule = planned.schedule;
  Launch launch{.kernel = kernel.name};
  for (const kir::Parameter& parameter : kernel.parameters) {
    launch.arguments.emplace_back(BufferArgument{parameter.buffer});
  }
  launch.grid.x = grid_blocks(planned.domain, schedule);
  launch.block.x = schedule.block_threads();
  if (finishes_by(Finish::cluster, planned.domain, schedule)) launch.cluster.x = schedule.split;
  if (kernel.has_dynamic_shared()) launch.dynamic_shared_bytes = kernel.shared_bytes;
  if (schedule.overlap) launch.dependence = Dependence::overlapped;
  return launch;
}

bool rescales(const PlannedLaunch& launch) {
  return std::ranges::any_of(launch.group.all<Value::State>(), [](const Value::State& state) {
    return state.reducer.kind == ReducerKind::exp_sum;
  });
}

}  // namespace

Program generate(const Graph& graph, const CodegenOptions& options) {
  auto [plan, kernels] = lower_graph(graph, options);
  Program program{.name = graph.name, .target = options.target, .buffers = std::move(plan.buffers)};
  program.numerics = {.math = options.math, .depth = 1};
  for (std::size_t i = 0; i < kernels.size(); ++i) {
    const PlannedLaunch& launch = plan.launches[i];
    program.launches.push_back(launch_of(launch, kernels[i]));
    Numerics& numerics = program.numerics;
    numerics.depth = std::max(numerics.depth, launch.depth);
    if (rescales(launch)) numerics.rescales = std::max(numerics.rescales, launch.depth);
  }
  if (!kernels.empty()) program.source = kir::emit_source(kernels, options.target);
  return program;
}

std::string describe_schedule(const Graph& graph, const CodegenOptions& options) {
  const auto [plan, kernels] = lower_graph(graph, options);
  std::string text = fmt::format("kernel {} on {}: {} launch{}\n", graph.name, options.target.name,
                                 kernels.size(), kernels.size() == 1 ? "" : "es");
  for (std::size_t i = 0; i < kernels.size(); ++i) {
    const PlannedLaunch& launch = plan.launches[i];
    text += fmt::format("  {}. {}\n     {}\n     grid={} block={} shared={}\n", i + 1,
                        kernels[i].header[0], kernels[i].header[1],
                        grid_blocks(launch.domain, launch.schedule), kernels[i].block_threads,
                        kernels[i].shared_bytes);
    for (const auto* lines : {&launch.group.notes, &launch.reasons}) {
      for (const std::string& line : *lines) text += fmt::format("     - {}\n", line);
    }
  }
  return text;
}

std::string describe_kernel_ir(const Graph& graph, const CodegenOptions& options) {
  std::string text;
  for (const kir::Function& kernel : lower_graph(graph, options).kernels) {
    text += kir::print_function(kernel);
  }
  return text;
}

}  // namespace kw
