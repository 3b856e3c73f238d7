#include "harness/run/kernel_context.h"

#include "ir/sizes.h"
#include "ops/registry.h"

namespace kw {

BoundKernel KernelContext::at(std::span<const std::int64_t> values) const {
  if (bind) return bind(values);
  const TunedKernel kernel = tuned(at_values(sized, values, builtin_ops()));
  BoundKernel bound{without_sizes(kernel.graph), make_program(kernel.graph, kernel.options)};
  bound.program.target = program.target;
  return bound;
}

}  // namespace kw
