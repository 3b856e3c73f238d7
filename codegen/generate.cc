#include "codegen/generate.h"

#include <fmt/core.h>

#include <algorithm>

#include "codegen/emit/emit.h"
#include "codegen/fusion/fuse.h"
#include "codegen/fusion/verify.h"
#include "codegen/lower/function_builder.h"
#include "codegen/lower/lower.h"
#include "codegen/schedule/cost.h"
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
  for (const Value::Scan& scan : launch.group.all<Value::Scan>())
    reductions +=
        fmt::format("{}cumulative {}", reductions.empty() ? "" : ", ", scan.reducer.name());
  for (const Value::State& state : launch.group.all<Value::State>()) {
    reductions += fmt::format("{}{}{}", reductions.empty() ? "" : ", ", state.reducer.name(),
                              state.across_rows ? " of columns" : "");
  }
  return fmt::format("{}: {}{}{} x {}, {}", stored, reductions, reductions.empty() ? "" : " over ",
                     to_string(launch.domain.rows), to_string(launch.domain.columns),
                     describe_mapping(launch, target));
}

bool starts_early(const Plan& plan, std::size_t kernel) {
  return kernel < plan.kernels.size() &&
         std::ranges::all_of(
             plan.kernels[kernel],
             [&](std::size_t i) { return plan.launches[i].schedule.overlap; });
}

Lowered lower_graph(const Graph& graph, const CodegenOptions& options) {
  const Target& target = options.target;
  const std::vector<Override> overrides = parse_overrides(options.schedule);
  Lowered lowered{plan_launches(expand_composites(graph), target, overrides)};
  Plan& plan = lowered.plan;
  Scratch scratch(plan.buffers);
  for (std::size_t i = 0; i < plan.kernels.size(); ++i) {
    std::vector<const PlannedLaunch*> launches;
    for (const std::size_t index : plan.kernels[i]) {
      launches.push_back(&plan.launches[index]);
      verify_group(plan.launches[index].group, plan.buffers);
    }
    kir::Function kernel = kir::lower(launches, target, options.math,
                                      {starts_early(plan, i), starts_early(plan, i + 1)}, scratch);
    kernel.name = kir::derived_name(graph.name, i == 0 ? "kernel" : fmt::format("kernel{}", i + 1));
    for (const PlannedLaunch* launch : launches) {
      kernel.header.push_back(summarize(*launch, plan, target));
      kernel.header.push_back(to_string(launch->schedule));
    }
    if (kernel.shared_bytes > target.shared_bytes_per_block) {
      const std::string message = fmt::format(
          "illegal schedule for launch {}: it takes {} bytes of shared memory, but a block on {} "
          "has at most {}\n  {}",
          plan.kernels[i][0] + 1, kernel.shared_bytes, target.name, target.shared_bytes_per_block,
          kernel.header[1]);
      check(!overrides.empty(), message);
      throw InputError(message);
    }
    lowered.kernels.push_back(std::move(kernel));
  }
  return lowered;
}

Launch launch_of(const Plan& plan, std::size_t index, const kir::Function& kernel) {
  Launch launch{.kernel = kernel.name};
  for (const kir::Parameter& parameter : kernel.parameters) {
    launch.arguments.emplace_back(BufferArgument{parameter.buffer});
  }
  for (const auto& [variable, extent] : kernel.extents) {
    launch.extents.emplace_back(variable->type.dtype, extent);
  }
  Extent blocks;
  for (const std::size_t i : plan.kernels[index]) {
    blocks += grid_blocks(plan.launches[i].domain, plan.launches[i].schedule);
    launch.cluster.x = plan.launches[i].work.cluster_blocks;
  }
  launch.grid.x = static_cast<std::uint32_t>(blocks.hint());
  if (!blocks.is_fixed()) launch.blocks = blocks;
  launch.block.x = kernel.block_threads;
  if (kernel.has_dynamic_shared()) launch.dynamic_shared_bytes = kernel.shared_bytes;
  if (starts_early(plan, index)) launch.dependence = Dependence::overlapped;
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
    program.launches.push_back(launch_of(plan, i, kernels[i]));
  }
  for (const PlannedLaunch& launch : plan.launches) {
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
  if (plan.fusion != Fusion::merged) text += fmt::format("  fusion={}\n", to_string(plan.fusion));
  for (std::size_t k = 0; k < kernels.size(); ++k) {
    for (const std::size_t i : plan.kernels[k]) {
      const PlannedLaunch& launch = plan.launches[i];
      const LaunchWork& work = launch.work;
      text += fmt::format("  {}. {}\n     {}\n     grid={} block={} shared={}\n", i + 1,
                          summarize(launch, plan, options.target), to_string(launch.schedule),
                          work.blocks, work.block_threads, kernels[k].shared_bytes);
      text += fmt::format(
          "     predicted: {:.1f} us, {:.1f} MB from and to memory, {:.0f} instructions a thread\n",
          predict_us(work, options.target), (work.read_bytes + work.written_bytes) / 1e6,
          work.instructions);
      if (i != plan.kernels[k][0])
        text += fmt::format("     - joined with {}, in one launch\n", plan.kernels[k][0] + 1);
      for (const auto* lines : {&launch.group.notes, &launch.reasons}) {
        for (const std::string& line : *lines) text += fmt::format("     - {}\n", line);
      }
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
