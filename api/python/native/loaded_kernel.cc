#include "api/python/native/loaded_kernel.h"

#include "api/cpp/dlpack_tensor.h"
#include "api/python/native/released_gil.h"
#include "ir/implementation.h"
#include "ir/rules.h"
#include "runtime/device/device_access.h"

namespace kw::python {

LoadedKernel::LoadedKernel(Executable executable)
    : executable_(std::move(executable)),
      device_(DeviceAccess::backend(executable_.device())->info()),
      checker_(executable_.kernel(), device_),
      is_contiguous_(checker_.specs().size(), true) {
  const Graph& graph = executable_.kernel().graph();
  for (std::size_t i = 0; i < graph.inputs.size(); ++i) {
    const ViewLayout layout = layout_of(graph, graph.inputs[i]);
    is_contiguous_[i] =
        layout.offset == 0 &&
        layout.strides == row_major_strides(graph.nodes[graph.inputs[i].node].extents());
  }
}

bool LoadedKernel::is_aligned(std::size_t argument, const void* storage) const {
  const auto& foreign = executable_.kernel().graph().implementation;
  constexpr int kGenerated = 16;
  const int alignment = foreign ? foreign->buffers[argument].alignment : kGenerated;
  return reinterpret_cast<std::uintptr_t>(storage) % alignment == 0;
}

std::shared_ptr<Plan> LoadedKernel::plan_for(std::span<const LaunchArgument> arguments) {
  IntList sizes(executable_.kernel().sizes().size());
  if (!sizes.empty()) checker_.find_sizes(arguments, sizes);
  if (const auto found = plans_.find(sizes); found != plans_.end()) return found->second;

  const auto plan = std::make_shared<Plan>(Plan{sizes, checker_.specs_at(sizes)});
  // Before a variant is compiled for tensors that disagree.
  for (std::size_t i = 0; i < plan->specs.size(); ++i) {
    const auto* tensor = std::get_if<LaunchArgument::Described>(&arguments[i].value());
    if (tensor == nullptr) continue;
    checker_.blaming(i, sizes, [&] { check_type(*tensor, plan->specs[i].type); });
  }
  {
    const ReleasedGil released;
    plan->workspace_bytes = executable_.workspace_bytes(sizes);
  }
  // A plan takes microseconds to make again.
  constexpr std::size_t kMostPlans = 1024;
  if (plans_.size() >= kMostPlans) plans_.clear();
  return plans_[sizes] = plan;
}

Kernel with_contiguous_inputs(const Kernel& kernel) {
  Graph graph = kernel.graph();
  for (Input& input : graph.inputs) {
    input.strides = contiguous_strides(graph.nodes[input.node].type.shape);
    input.offset = 0;
    input.sized_strides.reset();
    input.sized_offset = 0;
  }
  return Kernel(std::make_shared<const Graph>(std::move(graph)));
}

}  // namespace kw::python
