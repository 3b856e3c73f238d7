#include "harness/correctness/verify/verify_callable.h"

#include "harness/correctness/verify/size_sweep.h"
#include "harness/oracle/tensor_files/tensor_files.h"
#include "ir/implementation.h"
#include "ir/sizes.h"
#include "ops/registry.h"

namespace kw {
namespace {

/// Given weights leave the batch free.
bool files_fix_sizes(const Graph& sized, const Graph& bound, const std::string& path) {
  if (path.empty()) return false;
  const auto given = read_some_inputs(bound, path);
  for (std::size_t i = 0; i < given.size(); ++i) {
    if (given[i] && !storage_extent(sized, sized.inputs[i]).is_fixed()) return true;
  }
  return false;
}

}  // namespace

StageResult verify_callable(const Kernel& specification, const Assumptions& assume,
                            const VerifySettings& settings,
                            const std::function<std::unique_ptr<DeviceBackend>()>& open,
                            const CallableMaker& make_callable) {
  StageResult result = begin_result(specification.name(), "verify", RanOn::none);
  try {
    Graph sized = sized_by_files(specification_of(specification).graph(), settings.inputs);
    sized.reimplement = nullptr;
    const std::unique_ptr<DeviceBackend> device = open();
    result.ran_on = ran_on(device->info());
    const auto bind = [&](std::span<const std::int64_t> values) {
      const Kernel bound(std::make_shared<Graph>(bind_sizes(sized, values, builtin_ops())));
      const Kernel called = implement(bound, {.path = "callable.cu",
                                              .contents = "",
                                              .assume = assume,
                                              .scratch = {{"kw_garbage", {DType::u8, {1}}}},
                                              .launches = {{.kernel = "callable", .call = true}}});
      BoundKernel kernel{called.graph(), foreign_program(called.graph(), device->info().target)};
      kernel.program.callable = make_callable(bound, device->info());
      return kernel;
    };
    const BoundKernel typical = bind(values_of(sized.sizes));
    if (sized.sizes.empty() || files_fix_sizes(sized, typical.graph, settings.inputs))
      return verify_program(typical.graph, typical.program, *device, settings);
    return verify_sizes({.graph = typical.graph,
                         .program = typical.program,
                         .device = [&]() -> DeviceBackend& { return *device; },
                         .start = {},
                         .sized = sized,
                         .bind = bind},
                        sized.sizes, settings);
  } catch (const Error&) {
    add_current_error(result);
  }
  return result;
}

}  // namespace kw
