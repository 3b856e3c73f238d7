#include "api/cpp/program_for.h"

#include "harness/database/lookup.h"
#include "harness/kernels/make_program.h"
#include "ir/sizes.h"

namespace kw {

Program variant_for(const Graph& graph, const DeviceBackend& device, const KernelOptions& options) {
  const TunedKernel tuned = look_up(options.database, under(graph, options),
                                    {device.info().target, options.math, options.schedule});
  Program program = make_variant(tuned.graph, tuned.options);
  if (const Target* other = other_target(program)) {
    throw InputError("the source of '" + graph.name + "' is not for " + program.target.arch +
                     "; open a device with a target such as " + other->arch);
  }
  return program;
}

Program program_for(const Kernel& kernel, const DeviceBackend& device,
                    const KernelOptions& options) {
  return bind_sizes(variant_for(kernel.graph(), device, options), values_of(kernel.sizes()));
}

}  // namespace kw
