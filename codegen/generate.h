#pragma once

#include <functional>
#include <string>
#include <vector>

#include "ir/graph.h"
#include "ir/program.h"

namespace kw {

struct CodegenOptions {
  Target target;
  MathMode math = MathMode::strict;
  /// Knobs to override, as "key=value,..."; "2.key=value" applies to the second launch alone.
  std::string schedule = {};
};

/// Fuses, schedules, lowers and emits. An illegal schedule throws InputError with the reason.
Program generate(const Graph& graph, const CodegenOptions& options);

/// With sizes, `generate` gives the variant that serves their `value`s, bound to those. This gives
/// it as it is, with its guard.
Program generate_variant(const Graph& graph, const CodegenOptions& options);

/// The graph as that variant sees it: each size has only the values that it serves.
Graph variant_graph(const Graph& graph, const CodegenOptions& options);

/// Every variant, in the order in which their guards are to be tried. The first has the source of
/// all. `options_for` is given the graph at values that the variant serves.
std::vector<Program> generate_variants(
    const Graph& graph, const std::function<CodegenOptions(const Graph&)>& options_for);

/// What each launch computes, its schedule and the reasons for it.
std::string describe_schedule(const Graph& graph, const CodegenOptions& options);

/// Each launch as kernel IR.
std::string describe_kernel_ir(const Graph& graph, const CodegenOptions& options);

}  // namespace kw
