#include <fmt/core.h>

#include "emulator/libraries/calls/kernels.h"
#include "runtime/device/launch_checks.h"

namespace kw::libraries {
namespace {

/// Many programs never look at a launch's code, and the kernel is then not checked at all.
[[noreturn]] void refuse_launch(const LoadedKernel& kernel, Code code, std::string_view why) {
  Journal& journal = machine().journal;
  const std::string message =
      fmt::format("the launch of '{}'{} was refused: {}", kernel.record->name,
                  journal.describe(hosting::CallStack::here()), why);
  journal.warn(hosting::kRefused, message);
  if (this_thread().is_in_stub && hosting::current_loan() == nullptr)
    machine().unseen_refusals[&this_thread()].insert(message);
  refuse(code);
}

Code bad_shape() {
  return machine().has_cuda_12_runtime ? by_api(Code::invalid_configuration, Code::invalid_value)
                                       : Code::invalid_value;
}

void check_shape(const Function& function, const LoadedKernel& kernel, LaunchShape& shape) {
  const Target& target = machine().target(machine().context().device);
  const auto attribute = [&](int number) -> std::uint32_t {
    return function_attribute(function, number);
  };
  if (const std::string problem = launch_shape_problem({shape.grid, shape.block}, target);
      !problem.empty())
    refuse_launch(kernel, bad_shape(), problem);
  if (shape.block.volume() > attribute(CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK) ||
      shape.block != kernel.limits.required_block.value_or(shape.block)) {
    refuse_launch(kernel, Code::invalid_value, "its launch bounds do not allow that block");
  }
  if (const std::uint32_t most = attribute(CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES);
      shape.dynamic_shared_bytes > most) {
    refuse_launch(kernel, Code::invalid_value,
                  fmt::format("{} bytes of dynamic shared memory are beyond its limit of {}",
                              shape.dynamic_shared_bytes, most));
  }
  if (const std::uint32_t width = attribute(CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH); width != 0) {
    const Dim3 required = {width, attribute(CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT),
                           attribute(CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH)};
    if (shape.cluster.volume() != 1 && shape.cluster != required)
      refuse_launch(kernel, Code::invalid_cluster, "it requires another cluster");
    shape.cluster = required;
  }
  if (const std::string problem =
          launch_shape_problem({shape.grid, shape.block, shape.cluster}, target);
      !problem.empty()) {
    refuse_launch(kernel, Code::invalid_cluster, problem);
  }
  if (shape.cluster.volume() > kPortableClusterBlocks &&
      attribute(CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED) == 0) {
    refuse_launch(kernel, Code::invalid_cluster,
                  "a cluster of that size needs the kernel's opt-in");
  }
  if (shape.cooperative &&
      shape.grid.volume() >
          std::uint64_t(target.sm_count) *
              resident_blocks_per_sm(function, shape.block.volume(), shape.dynamic_shared_bytes)) {
    refuse_launch(kernel, Code::cooperative_too_large,
                  "a cooperative grid must be resident at once");
  }
}

/// The buffer that CU_LAUNCH_PARAM_BUFFER_POINTER and _SIZE give. HIP ends the list with 3.
std::span<const std::byte> packed_arguments(void** extra) {
  const std::byte* start = nullptr;
  std::size_t bytes = 0;
  for (; *extra != CU_LAUNCH_PARAM_END && reinterpret_cast<std::uintptr_t>(*extra) != 3;
       extra += 2) {
    require(extra[1] != nullptr);
    if (*extra == CU_LAUNCH_PARAM_BUFFER_POINTER) start = static_cast<const std::byte*>(extra[1]);
    if (*extra == CU_LAUNCH_PARAM_BUFFER_SIZE) bytes = *static_cast<const std::size_t*>(extra[1]);
  }
  return {start, start == nullptr ? 0 : bytes};
}

}  // namespace

KernelLaunch make_launch(const void* kernel, LaunchShape shape, void** arguments, void** extra) {
  Function& function = function_of(kernel);
  const LoadedKernel& loaded = machine().load(function);
  check_shape(function, loaded, shape);
  KernelLaunch launch{&function, shape};
  require(arguments == nullptr || extra == nullptr);
  const std::span<const std::byte> packed =
      extra == nullptr ? std::span<const std::byte>() : packed_arguments(extra);
  for (std::size_t index = 0; index < loaded.offsets.size(); ++index) {
    const std::uint64_t bytes = loaded.record->parameter_bytes[index];
    if (arguments == nullptr ? loaded.offsets[index] + bytes > packed.size()
                             : arguments[index] == nullptr)
      refuse_launch(loaded, Code::invalid_value, fmt::format("it has no argument {}", index + 1));
    const std::byte* start = arguments == nullptr ? &packed[loaded.offsets[index]]
                                                  : static_cast<const std::byte*>(arguments[index]);
    launch.arguments.emplace_back(start, start + bytes);
  }
  return launch;
}

LaunchShape shape_in(const CUlaunchConfig* config) {
  require(config != nullptr);
  LaunchShape shape = plain_shape({config->gridDimX, config->gridDimY, config->gridDimZ},
                                  {config->blockDimX, config->blockDimY, config->blockDimZ},
                                  config->sharedMemBytes);
  for (const auto& [id, padding, value] : std::span(config->attrs, config->numAttrs)) {
    if (id == CU_LAUNCH_ATTRIBUTE_COOPERATIVE) shape.cooperative = value.cooperative != 0;
    if (id == CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION)
      shape.cluster = {value.clusterDim.x, value.clusterDim.y, value.clusterDim.z};
    if (id == CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION &&
        value.programmaticStreamSerializationAllowed != 0) {
      shape.dependence = Dependence::overlapped;
    }
    // The second is LAUNCH_COMPLETION_EVENT. All the others are hints.
    if (id == CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_EVENT || static_cast<int>(id) == 12)
      kw_lacks("events as attributes of a launch");
  }
  return shape;
}

LaunchShape shape_in(const cudaLaunchConfig_t* config) {
  static_assert(sizeof(cudaLaunchAttribute) == sizeof(CUlaunchAttribute));
  require(config != nullptr && config->dynamicSmemBytes <= UINT32_MAX);
  const auto& [grid, block, bytes, stream, attributes, count] = *config;
  const CUlaunchConfig same = {grid.x,
                               grid.y,
                               grid.z,
                               block.x,
                               block.y,
                               block.z,
                               static_cast<unsigned>(bytes),
                               stream,
                               reinterpret_cast<CUlaunchAttribute*>(attributes),
                               count};
  return shape_in(&same);
}

namespace {

void submit_launch(CUstream handle, const void* kernel, const LaunchShape& shape, void** arguments,
                   void** extra = nullptr) {
  Stream& stream = machine().stream(handle);
  machine().submit(stream, make_launch(kernel, shape, arguments, extra));
}

template <bool cooperative>
void launch_by_runtime(const void* kernel, dim3 grid, dim3 block, void** arguments,
                       std::size_t shared_bytes, CUstream stream) {
  LaunchShape shape = plain_shape(dim3_of(grid), dim3_of(block), shared_bytes);
  shape.cooperative = cooperative;
  submit_launch(stream, kernel, shape, arguments);
}
KW_RUNTIME(cudaLaunchKernel, launch_by_runtime<false>)
KW_EXPORT(runtime, __cudaLaunchKernel, launch_by_runtime<false>)
KW_RUNTIME(cudaLaunchCooperativeKernel, launch_by_runtime<true>)

/// Only the cooperative call has no `extra`.
template <class... Extra>
void launch_by_driver(const void* kernel, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                      unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                      CUstream stream, void** arguments, Extra... extra) {
  LaunchShape shape =
      plain_shape({grid_x, grid_y, grid_z}, {block_x, block_y, block_z}, shared_bytes);
  shape.cooperative = sizeof...(Extra) == 0;
  submit_launch(stream, kernel, shape, arguments, extra...);
}
KW_DRIVER(cuLaunchKernel, launch_by_driver<void**>)
KW_HIP(hipModuleLaunchKernel, launch_by_driver<void**>)
KW_DRIVER(cuLaunchCooperativeKernel, launch_by_driver<>)
KW_HIP(hipModuleLaunchCooperativeKernel, launch_by_driver<>)

/// HIP's extended launch counts threads, not blocks, and records events around the launch.
void launch_threads(const void* kernel, unsigned x, unsigned y, unsigned z, unsigned block_x,
                    unsigned block_y, unsigned block_z, std::size_t shared_bytes, CUstream stream,
                    void** arguments, void** extra, CUevent start, CUevent end,
                    unsigned /*flags*/) {
  require(block_x != 0 && block_y != 0 && block_z != 0);
  if (x % block_x != 0 || y % block_y != 0 || z % block_z != 0)
    kw_lacks("a grid whose last block is smaller,");
  const auto record = [&](CUevent event) {
    if (event != nullptr)
      machine().submit(machine().stream(stream), EventUse{machine().events.share(event)});
  };
  record(start);
  submit_launch(stream, kernel,
                plain_shape({x / block_x, y / block_y, z / block_z}, {block_x, block_y, block_z},
                            shared_bytes),
                arguments, extra);
  record(end);
}
KW_HIP(hipExtModuleLaunchKernel, launch_threads)
// hip_ext.h declared it with C++'s linkage before HIP 5.5.
KW_SYMBOL(
    _Z24hipExtModuleLaunchKernelP18ihipModuleSymbol_tjjjjjjmP12ihipStream_tPPvS4_P11ihipEvent_tS6_j,
    "hipExtModuleLaunchKernel", hip, false, launch_threads)

void launch_with_config(const cudaLaunchConfig_t* config, const void* kernel, void** arguments) {
  const LaunchShape shape = shape_in(config);
  submit_launch(config->stream, kernel, shape, arguments);
}
KW_RUNTIME(cudaLaunchKernelExC, launch_with_config)

void launch_with_driver_config(const CUlaunchConfig* config, const void* kernel, void** arguments,
                               void** extra) {
  const LaunchShape shape = shape_in(config);
  submit_launch(config->hStream, kernel, shape, arguments, extra);
}
KW_DRIVER(cuLaunchKernelEx, launch_with_driver_config)

// `<<<...>>>` pushes its numbers, and the kernel's stub pops them.
void push_configuration(dim3 grid, dim3 block, std::size_t shared_bytes, CUstream stream) {
  this_thread().configurations.push_back({dim3_of(grid), dim3_of(block), shared_bytes, stream});
}
KW_EXPORT(runtime, __cudaPushCallConfiguration, push_configuration)

void pop_configuration(Dim3* grid, Dim3* block, std::size_t* shared_bytes, void** stream) {
  static_assert(sizeof(Dim3) == sizeof(dim3));
  auto& configurations = this_thread().configurations;
  require(!configurations.empty(), Code::invalid_configuration);
  std::tie(*grid, *block, *shared_bytes, *stream) = configurations.back();
  configurations.pop_back();
  this_thread().is_in_stub = true;
}
KW_EXPORT(runtime, __cudaPopCallConfiguration, pop_configuration)

}  // namespace
}  // namespace kw::libraries
