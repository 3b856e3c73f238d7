#include "codegen/generate.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <utility>

#include "codegen/emit/emit.h"
#include "codegen/fusion/fuse.h"
#include "codegen/fusion/verify.h"
#include "codegen/guards.h"
#include "codegen/lower/function_builder.h"
#include "codegen/lower/lower.h"
#include "codegen/schedule/cost.h"
#include "codegen/schedule/legality.h"
#include "codegen/schedule/plan.h"
#include "ir/sizes.h"
#include "ops/expand.h"
#include "ops/registry.h"
#include "support/check.h"

namespace kw {
namespace {

struct Lowered {
  Plan plan;
  /// One per launch.
  std::vector<kir::Function> kernels;
  Guard guard = {};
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

std::string kernel_name(const Graph& graph, std::size_t index) {
  return kir::derived_name(graph.name, index == 0 ? "kernel" : fmt::format("kernel{}", index + 1));
}

Lowered lower_graph(const Graph& graph, const CodegenOptions& options) {
  if (graph.batch_invariant && options.math == MathMode::fast) {
    throw InputError(
        "with fast math the compiler may contract each row's arithmetic in another "
        "way, so it cannot be batch-invariant");
  }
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
    kernel.name = kernel_name(graph, i);
    for (const PlannedLaunch* launch : launches) {
      kernel.header.push_back(summarize(*launch, plan, target));
      Schedule shown = launch->schedule;
      // The host works it out, so variants that differ in nothing else have one source.
      if (!row_parts(launch->domain, shown).is_fixed()) shown.split = 1;
      kernel.header.push_back(to_string(shown));
    }
    if (kernel.shared_bytes > target.shared_bytes_per_block) {
      const std::string message = fmt::format(
          "illegal schedule for launch {}: it takes {} bytes of shared memory, but a block on {} "
          "has at most {}\n  {}",
          plan.kernels[i][0] + 1, kernel.shared_bytes, target.name, target.shared_bytes_per_block,
          kernel.header[1]);
      check(!overrides.empty() || !graph.sizes.empty(), message);
      throw InputError(message);
    }
    lowered.kernels.push_back(std::move(kernel));
  }
  return lowered;
}

/// Lowers the graph for the whole class of its sizes' values. Where that cannot be done, sizes are
/// pinned to their values until it can, so a graph that is right with plain numbers is never
/// refused.
Lowered lower_variant(const Graph& graph, const CodegenOptions& options) {
  if (graph.sizes.empty()) return lower_graph(graph, options);
  Guard guard = SizeClasses(graph).guard_for(values_of(graph.sizes));
  while (true) {
    std::vector<Size> suspects;
    try {
      const Graph variant = with_sizes(graph, guard, builtin_ops());
      for (const Node& node : variant.nodes) {
        // A tensor is empty for all values or for none.
        for (const Extent& extent : node.extents()) {
          if (extent != 0 && extent.least() < 1) throw Undecided(extent);
        }
      }
      Lowered lowered = lower_graph(variant, options);
      lowered.guard = std::move(guard);
      return lowered;
    } catch (const Undecided& undecided) {
      suspects = undecided.sizes;
    } catch (const InputError&) {
      std::ranges::copy_if(guard, std::back_inserter(suspects),
                           [](const Size& size) { return size.lowest != size.highest; });
      if (suspects.empty()) throw;
    }
    // The last to appear is the innermost, on which most depends.
    const auto size = std::find_if(guard.rbegin(), guard.rend(), [&](const Size& candidate) {
      return std::ranges::count(suspects, candidate.name, &Size::name) != 0;
    });
    *size = pinned(*size, graph.sizes[guard.rend() - size - 1].value);
  }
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
    if (plan.launches[i].is_chained) continue;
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

/// Without its source.
Program program_of(const Graph& graph, const CodegenOptions& options, const Lowered& lowered) {
  const auto& [plan, kernels, guard] = lowered;
  Program program{
      .name = graph.name, .target = options.target, .buffers = plan.buffers, .sizes = guard};
  program.numerics = {.math = options.math, .depth = 1};
  for (std::size_t i = 0; i < kernels.size(); ++i) {
    program.launches.push_back(launch_of(plan, i, kernels[i]));
  }
  for (const PlannedLaunch& launch : plan.launches) {
    Numerics& numerics = program.numerics;
    numerics.depth = std::max(numerics.depth, launch.depth);
    if (rescales(launch)) numerics.rescales = std::max(numerics.rescales, launch.depth);
  }
  return program;
}

std::string describe_guard(const Guard& guard) {
  std::string text;
  for (const Size& size : guard) {
    text += fmt::format("{}{} ", text.empty() ? "  for " : ", ", size.name);
    text += size.lowest == size.highest ? fmt::format("= {}", size.value)
                                        : fmt::format("from {} to {}", size.lowest, size.highest);
    if (size.multiple > 1 && size.lowest != size.highest)
      text += fmt::format(" in steps of {}", size.multiple);
  }
  return text.empty() ? text : text + '\n';
}

}  // namespace

Program generate_variant(const Graph& graph, const CodegenOptions& options) {
  const Lowered lowered = lower_variant(graph, options);
  Program program = program_of(graph, options, lowered);
  if (!lowered.kernels.empty()) program.source = kir::emit_source(lowered.kernels, options.target);
  return program;
}

Program generate(const Graph& graph, const CodegenOptions& options) {
  return bind_sizes(generate_variant(graph, options), values_of(graph.sizes));
}

Graph variant_graph(const Graph& graph, const CodegenOptions& options) {
  if (graph.sizes.empty()) return graph;
  return with_sizes(graph, lower_variant(graph, options).guard, builtin_ops());
}

std::vector<Program> generate_variants(
    const Graph& graph, const std::function<CodegenOptions(const Graph&)>& options_for) {
  std::vector<Program> programs;
  std::vector<kir::Function> distinct;
  std::map<std::string, std::string> names_by_code;
  SizeClasses(graph).visit_variants([&](std::span<const std::int64_t> values) {
    const Graph sample = at_values(graph, values, builtin_ops());
    const CodegenOptions options = options_for(sample);
    Lowered lowered = lower_variant(sample, options);
    if (std::ranges::count(programs, lowered.guard, &Program::sizes) != 0) return lowered.guard;
    for (kir::Function& kernel : lowered.kernels) {
      kernel.name.clear();
      const auto [entry, is_new] = names_by_code.try_emplace(
          kir::emit_source({&kernel, 1}, options.target), kernel_name(graph, distinct.size()));
      kernel.name = entry->second;
      if (is_new) distinct.push_back(kernel);
    }
    programs.push_back(program_of(graph, options, lowered));
    return lowered.guard;
  });
  if (!distinct.empty()) programs[0].source = kir::emit_source(distinct, programs[0].target);
  return programs;
}

std::string describe_schedule(const Graph& graph, const CodegenOptions& options) {
  const auto [plan, kernels, guard] = lower_variant(graph, options);
  std::string text = fmt::format("kernel {} on {}: {} launch{}\n", graph.name, options.target.name,
                                 kernels.size(), kernels.size() == 1 ? "" : "es");
  text += describe_guard(guard);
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
  for (const kir::Function& kernel : lower_variant(graph, options).kernels) {
    text += kir::print_function(kernel);
  }
  return text;
}

}  // namespace kw
