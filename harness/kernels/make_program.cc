#include "harness/kernels/make_program.h"

#include "ir/implementation.h"

namespace kw {

Program make_program(const Graph& graph, const CodegenOptions& options) {
  return graph.implementation ? foreign_program(graph, options.target) : generate(graph, options);
}

const Target* other_target(const Program& program) {
  const Dialect dialect = required_dialect(program).value_or(program.target.dialect);
  if (dialect == program.target.dialect) return nullptr;
  return &find_target(dialect == Dialect::hip ? "gfx942" : "sm_90");
}

}  // namespace kw
