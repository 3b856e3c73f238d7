#pragma once

#include "codegen/generate.h"
#include "kernwright/executable.h"

namespace kw {

/// The graph's own implementation if it has one, or else generated code. Options that only the
/// generator takes have no effect on the former.
Program make_program(const Graph& graph, const CodegenOptions& options);

/// The same before its sizes are bound: the variant that serves their `value`s.
Program make_variant(const Graph& graph, const CodegenOptions& options);

/// A kernel with no sizes left.
struct BoundKernel {
  Graph graph;
  Program program;
};

/// The graph with each size at its `value`, and a size no more.
Graph without_sizes(const Graph& graph);

/// The graph with what the options add to its specification.
Graph under(Graph graph, const KernelOptions& options);

/// The target to use for a program whose file is not in its target's dialect; otherwise null.
const Target* other_target(const Program& program);

}  // namespace kw
