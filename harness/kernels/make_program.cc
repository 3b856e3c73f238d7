#include "harness/kernels/make_program.h"

#include "ir/implementation.h"
#include "ir/sizes.h"
#include "ops/registry.h"

namespace kw {

Program make_program(const Graph& graph, const CodegenOptions& options) {
  return graph.implementation ? foreign_program(graph, options.target) : generate(graph, options);
}

Program make_variant(const Graph& graph, const CodegenOptions& options) {
  if (!graph.implementation) return generate_variant(graph, options);
  Program program = foreign_program(graph, options.target);
  for (const Size& size : graph.sizes) program.sizes.push_back(pinned(size, size.value));
  return program;
}

Graph without_sizes(const Graph& graph) {
  return bind_sizes(graph, values_of(graph.sizes), builtin_ops());
}

Graph under(Graph graph, const KernelOptions& options) {
  graph.batch_invariant |= options.batch_invariant;
  return graph;
}

const Target* other_target(const Program& program) {
  const Dialect dialect = required_dialect(program).value_or(program.target.dialect);
  if (dialect == program.target.dialect) return nullptr;
  return &find_target(dialect == Dialect::hip ? "gfx942" : "sm_90");
}

}  // namespace kw
