#include "emulator/libraries/calls/kernels.h"

#include <cstring>
#include <ranges>

#include "emulator/libraries/calls/attributes.h"
#include "support/arithmetic.h"

// A kernel's attributes and its occupancy.
namespace kw::libraries {
namespace {

/// Only ptxas knows. At this many, registers never limit a launch.
constexpr int kAssumedRegisters = 32;

int of_this_device(CUdevice_attribute attribute) {
  return device_attribute(attribute, machine().context().device);
}

}  // namespace

Function& function_of(const void* handle) {
  Machine& gpu = machine();
  if (const auto found = gpu.host_functions.find(handle); found != gpu.host_functions.end())
    return *found->second;
  return gpu.functions.at(handle, handle == nullptr
                                      ? by_api(Code::invalid_function, Code::invalid_handle)
                                      : Code::invalid_handle);
}

int function_attribute(const Function& function, int attribute) {
  const LoadedKernel& kernel = machine().load(function);
  if (function.attributes.contains(attribute)) return function.attributes.at(attribute);
  const emulator::KernelRecord& record = *kernel.record;
  const Target& target = machine().target(machine().context().device);
  int shared_bytes = 0;
  for (const emulator::VariableRecord& array : std::span(record.shared, record.shared_count)) {
    if (!std::string_view(array.name).ends_with("'reserved'"))
      shared_bytes += static_cast<int>(array.bytes);
  }
  switch (attribute) {
    case CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK:
      return record.max_threads == 0 ? target.max_block_threads
                                     : static_cast<int>(record.max_threads);
    case CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES:
      return shared_bytes;
    case CU_FUNC_ATTRIBUTE_NUM_REGS:
      return kAssumedRegisters;
    case CU_FUNC_ATTRIBUTE_PTX_VERSION:
      return function.module->compute_capability();
    case CU_FUNC_ATTRIBUTE_BINARY_VERSION:
      return target.compute_capability();
    case CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES:
      return of_this_device(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK) - shared_bytes;
    case CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT:
      return -1;
    case CU_FUNC_ATTRIBUTE_CLUSTER_SIZE_MUST_BE_SET:
      return record.cluster[0] == 0 ? 0 : 1;
    case CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH:
    case CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT:
    case CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH:
      return static_cast<int>(
          record.cluster.at(attribute - CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH));
    default:
      require(attribute >= 0 && attribute < CU_FUNC_ATTRIBUTE_MAX);
      return 0;
  }
}

int resident_blocks_per_sm(const Function& function, std::uint64_t threads,
                           std::uint64_t dynamic_bytes) {
  constexpr std::uint64_t kSharedUnit = 128;
  const auto attribute = [&](int number) -> std::uint64_t {
    return function_attribute(function, number);
  };
  const Target& target = machine().target(machine().context().device);
  require(threads != 0);
  if (threads > attribute(CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK) ||
      dynamic_bytes > attribute(CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES)) {
    return 0;
  }
  const std::int64_t shared_bytes =
      round_up(dynamic_bytes + attribute(CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES) +
                   of_this_device(CU_DEVICE_ATTRIBUTE_RESERVED_SHARED_MEMORY_PER_BLOCK),
               kSharedUnit);
  return static_cast<int>(std::min<std::int64_t>(
      {target.blocks_per_sm, target.threads_per_sm / round_up(threads, target.warp_width),
       target.shared_bytes_per_sm / std::max<std::int64_t>(shared_bytes, 1)}));
}

namespace {

void get_function_attribute(int* value, int attribute, const void* kernel) {
  give(value, function_attribute(function_of(kernel), attribute));
}
KW_DRIVER(cuFuncGetAttribute, get_function_attribute)
KW_HIP(hipFuncGetAttribute, get_function_attribute)

/// A kernel of a library needs no current context.
template <class Action>
void on_device(int device, Action action) {
  this_thread().contexts.push_back(&machine().primary_context(device));
  const std::unique_ptr<ThreadState, void (*)(ThreadState*)> scope(
      &this_thread(), [](ThreadState* thread) { thread->contexts.pop_back(); });
  action();
}

void get_kernel_attribute(int* value, int attribute, const void* kernel, int device) {
  on_device(device, [&] { get_function_attribute(value, attribute, kernel); });
}
KW_DRIVER(cuKernelGetAttribute, get_kernel_attribute)

void get_function_attributes(cudaFuncAttributes* all, const void* kernel) {
  const Function& function = function_of(kernel);
  const auto get = [&](int attribute) { return function_attribute(function, attribute); };
  require(all != nullptr);
  all->sharedSizeBytes = get(CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES);
  all->constSizeBytes = all->localSizeBytes = 0;
  all->maxThreadsPerBlock = get(CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
  // The rest are ints, in the order of their numbers.
  auto* rest = reinterpret_cast<char*>(&all->numRegs);
  for (int attribute = CU_FUNC_ATTRIBUTE_NUM_REGS;
       attribute <= CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH; ++attribute, rest += sizeof(int)) {
    const int value = get(attribute);
    std::memcpy(rest, &value, sizeof value);
  }
  all->clusterSchedulingPolicyPreference =
      get(CU_FUNC_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE);
  all->nonPortableClusterSizeAllowed = get(CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED);
}
KW_RUNTIME(cudaFuncGetAttributes, get_function_attributes)

void set_function_attribute(const void* kernel, int attribute, int value) {
  Function& function = function_of(kernel);
  require(attribute >= CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES &&
          attribute < CU_FUNC_ATTRIBUTE_MAX);
  if (attribute == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES) {
    require(value >= 0 &&
            value <= of_this_device(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN) -
                         function_attribute(function, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES));
  }
  require(attribute != CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT ||
          (value >= -1 && value <= 100));
  function.attributes[attribute] = value;
}
KW_ALL(cudaFuncSetAttribute, cuFuncSetAttribute, hipFuncSetAttribute, set_function_attribute)

void set_kernel_attribute(int attribute, int value, const void* kernel, int device) {
  on_device(device, [&] { set_function_attribute(kernel, attribute, value); });
}
KW_DRIVER(cuKernelSetAttribute, set_kernel_attribute)

void set_attribute_on_device(const void* kernel, int attribute, int value, int device) {
  set_kernel_attribute(attribute, value, kernel, device);
}
KW_EXPORT(runtime, cudaKernelSetAttributeForDevice, set_attribute_on_device)

void set_function_cache(const void* kernel, int /*preference*/) { function_of(kernel); }
KW_ALL(cudaFuncSetCacheConfig, cuFuncSetCacheConfig, hipFuncSetCacheConfig, set_function_cache)
KW_EXPORT(runtime, cudaFuncSetSharedMemConfig, set_function_cache)

void get_function_name(const char** name, const void* kernel) {
  give(name, function_of(kernel).symbol.c_str());
}
KW_EXPORT(runtime, cudaFuncGetName, get_function_name)
KW_EXPORT(driver, cuFuncGetName, get_function_name)
KW_EXPORT(driver, cuKernelGetName, get_function_name)

void get_parameter(const void* kernel, std::size_t index, std::size_t* offset, std::size_t* bytes) {
  const LoadedKernel& loaded = machine().load(function_of(kernel));
  require(index < loaded.offsets.size());
  give(offset, loaded.offsets[index]);
  give_if_asked(bytes, loaded.record->parameter_bytes[index]);
}
KW_EXPORT(runtime, cudaFuncGetParamInfo, get_parameter)
KW_EXPORT(driver, cuFuncGetParamInfo, get_parameter)
KW_EXPORT(driver, cuKernelGetParamInfo, get_parameter)

void get_handle(void** handle, const void* kernel) { give(handle, &function_of(kernel)); }
KW_DRIVER(cuKernelGetFunction, get_handle)
KW_RUNTIME(cudaGetFuncBySymbol, get_handle)
KW_EXPORT(runtime, cudaGetKernel, get_handle)
KW_EXPORT(runtime, __cudaGetKernel, get_handle)

template <class... Flags>
void get_occupancy(int* blocks, const void* kernel, int threads, std::size_t bytes,
                   Flags... /*flags*/) {
  give(blocks, resident_blocks_per_sm(function_of(kernel), std::max(threads, 0), bytes));
}
KW_ALL(cudaOccupancyMaxActiveBlocksPerMultiprocessor, cuOccupancyMaxActiveBlocksPerMultiprocessor,
       hipModuleOccupancyMaxActiveBlocksPerMultiprocessor, get_occupancy<>)
KW_CUDA(cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags,
        cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags, get_occupancy<unsigned>)

template <class... Flags>
void suggest_block(int* grid, int* block, const void* kernel, std::size_t (*bytes_for)(int),
                   std::size_t bytes, int limit, Flags... /*flags*/) {
  const Function& function = function_of(kernel);
  const int warp = of_this_device(CU_DEVICE_ATTRIBUTE_WARP_SIZE);
  const int most = function_attribute(function, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
  limit = limit == 0 ? most : std::min(limit, most);
  int best_blocks = 0;
  int best_threads = 0;
  for (int whole = static_cast<int>(round_up(limit, warp)); whole > 0; whole -= warp) {
    const int threads = std::min(whole, limit);
    const int blocks = resident_blocks_per_sm(function, threads,
                                              bytes_for == nullptr ? bytes : bytes_for(threads));
    if (blocks * threads <= best_blocks * best_threads) continue;
    best_blocks = blocks;
    best_threads = threads;
  }
  give(grid, best_blocks * of_this_device(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT));
  give(block, best_threads);
}
KW_DRIVER(cuOccupancyMaxPotentialBlockSize, suggest_block<>)
KW_DRIVER(cuOccupancyMaxPotentialBlockSizeWithFlags, suggest_block<unsigned>)

void suggest_hip_block(int* grid, int* block, const void* kernel, std::size_t bytes, int limit) {
  suggest_block(grid, block, kernel, nullptr, bytes, limit);
}
KW_HIP(hipModuleOccupancyMaxPotentialBlockSize, suggest_hip_block)

void get_spare_shared(std::size_t* bytes, const void* kernel, int blocks, int threads) {
  const Function& function = function_of(kernel);
  require(blocks > 0 && resident_blocks_per_sm(function, threads, 0) >= blocks);
  const auto sizes = std::views::iota(
      0, function_attribute(function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES) + 1);
  const auto fits = [&](int size) {
    return resident_blocks_per_sm(function, threads, size) >= blocks;
  };
  give(bytes, std::ranges::partition_point(sizes, fits) - sizes.begin() - 1);
}
KW_CUDA(cudaOccupancyAvailableDynamicSMemPerBlock, cuOccupancyAvailableDynamicSMemPerBlock,
        get_spare_shared)

template <class Config>
void get_cluster_occupancy(int* clusters, const void* kernel, const Config* config) {
  const LaunchShape shape = shape_in(config);
  const Function& function = function_of(kernel);
  const Dim3 cluster = machine().load(function).limits.required_cluster.value_or(shape.cluster);
  require(cluster.volume() != 0, Code::invalid_cluster);
  give(clusters,
       resident_blocks_per_sm(function, shape.block.volume(), shape.dynamic_shared_bytes) *
           (of_this_device(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT) / cluster.volume()));
}
KW_RUNTIME(cudaOccupancyMaxActiveClusters, get_cluster_occupancy<cudaLaunchConfig_t>)
KW_DRIVER(cuOccupancyMaxActiveClusters, get_cluster_occupancy<CUlaunchConfig>)

void get_largest_cluster(int* blocks, const void* kernel, const void* /*config*/) {
  const int most = machine().target(machine().context().device).max_cluster_blocks;
  const bool any = function_attribute(function_of(kernel),
                                      CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED) != 0;
  give(blocks, any ? most : std::min(most, kPortableClusterBlocks));
}
KW_CUDA(cudaOccupancyMaxPotentialClusterSize, cuOccupancyMaxPotentialClusterSize,
        get_largest_cluster)

}  // namespace
}  // namespace kw::libraries
