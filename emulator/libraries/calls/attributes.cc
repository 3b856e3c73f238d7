#include "emulator/libraries/calls/attributes.h"

#include <climits>
#include <cstring>

#include "emulator/execute/global_memory.h"
#include "emulator/libraries/calls/entry.h"

namespace kw::libraries {

int device_attribute(CUdevice_attribute attribute, int device) {
  constexpr int kBusBits = 4096;
  const Target& target = machine().target(device);
  const int capability = target.compute_capability();
  const bool is_hip = target.dialect == Dialect::hip;
  // That of gfx90a is 9.0, and of gfx1100 11.0.
  const int version =
      is_hip ? std::stoi(target.arch.substr(3, target.arch.size() - 4)) : capability;
  const int l2_bytes = static_cast<int>(target.l2_bytes);
  // NOLINTBEGIN(bugprone-branch-clone): a table
  switch (attribute) {
#define KW_IS(name, value)         \
  case CU_DEVICE_ATTRIBUTE_##name: \
    return value;
    KW_IS(MAX_THREADS_PER_BLOCK, target.max_block_threads)
    KW_IS(MAX_BLOCK_DIM_X, target.max_block_threads)
    KW_IS(MAX_BLOCK_DIM_Y, target.max_block_threads)
    KW_IS(MAX_BLOCK_DIM_Z, is_hip ? target.max_block_threads : 64)
    KW_IS(MAX_GRID_DIM_X, INT_MAX)
    KW_IS(MAX_GRID_DIM_Y, 65535)
    KW_IS(MAX_GRID_DIM_Z, 65535)
    KW_IS(MAX_SHARED_MEMORY_PER_BLOCK, is_hip ? target.shared_bytes_per_block : 48 << 10)
    KW_IS(MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, target.shared_bytes_per_block)
    KW_IS(MAX_SHARED_MEMORY_PER_MULTIPROCESSOR, target.shared_bytes_per_sm)
    KW_IS(RESERVED_SHARED_MEMORY_PER_BLOCK,
          target.shared_bytes_per_sm - target.shared_bytes_per_block)
    KW_IS(TOTAL_CONSTANT_MEMORY, 64 << 10)
    KW_IS(WARP_SIZE, target.warp_width)
    KW_IS(MAX_PITCH, INT_MAX)
    KW_IS(MAX_REGISTERS_PER_BLOCK, 64 << 10)
    KW_IS(MAX_REGISTERS_PER_MULTIPROCESSOR, target.registers_per_sm)
    KW_IS(MULTIPROCESSOR_COUNT, target.sm_count)
    KW_IS(MAX_THREADS_PER_MULTIPROCESSOR, target.threads_per_sm)
    KW_IS(MAX_BLOCKS_PER_MULTIPROCESSOR, target.blocks_per_sm)
    KW_IS(COMPUTE_CAPABILITY_MAJOR, version / 10)
    KW_IS(COMPUTE_CAPABILITY_MINOR, version % 10)
    KW_IS(L2_CACHE_SIZE, l2_bytes)
    KW_IS(MAX_PERSISTING_L2_CACHE_SIZE, capability >= 80 ? l2_bytes / 8 * 5 : 0)
    KW_IS(MAX_ACCESS_POLICY_WINDOW_SIZE, capability >= 80 ? 128 << 20 : 0)
    KW_IS(TEXTURE_ALIGNMENT, 512)
    KW_IS(TEXTURE_PITCH_ALIGNMENT, 32)
    KW_IS(ASYNC_ENGINE_COUNT, 3)
    KW_IS(PCI_BUS_ID, device + 1)
    // A kernel that waits for so many cycles then ends soon.
    KW_IS(CLOCK_RATE, 1000)
    // Together these give the row's bandwidth.
    KW_IS(GLOBAL_MEMORY_BUS_WIDTH, kBusBits)
    KW_IS(MEMORY_CLOCK_RATE, static_cast<int>(target.memory_bandwidth * 4e6 / kBusBits))
    KW_IS(CLUSTER_LAUNCH, target.max_cluster_blocks > 1 ? 1 : 0)
    KW_IS(TENSOR_MAP_ACCESS_SUPPORTED, capability >= 90 ? 1 : 0)
#undef KW_IS
    // NOLINTEND(bugprone-branch-clone)
    // A program that is told of no support skips its test, so these include some that we lack.
    case CU_DEVICE_ATTRIBUTE_GPU_OVERLAP:
    case CU_DEVICE_ATTRIBUTE_CAN_MAP_HOST_MEMORY:
    case CU_DEVICE_ATTRIBUTE_CONCURRENT_KERNELS:
    case CU_DEVICE_ATTRIBUTE_UNIFIED_ADDRESSING:
    case CU_DEVICE_ATTRIBUTE_STREAM_PRIORITIES_SUPPORTED:
    case CU_DEVICE_ATTRIBUTE_GLOBAL_L1_CACHE_SUPPORTED:
    case CU_DEVICE_ATTRIBUTE_LOCAL_L1_CACHE_SUPPORTED:
    case CU_DEVICE_ATTRIBUTE_MANAGED_MEMORY:
    case CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS:
    case CU_DEVICE_ATTRIBUTE_COMPUTE_PREEMPTION_SUPPORTED:
    case CU_DEVICE_ATTRIBUTE_CAN_USE_HOST_POINTER_FOR_REGISTERED_MEM:
    case CU_DEVICE_ATTRIBUTE_COOPERATIVE_LAUNCH:
    case CU_DEVICE_ATTRIBUTE_HOST_REGISTER_SUPPORTED:
    case CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED:
    case CU_DEVICE_ATTRIBUTE_MEMPOOL_SUPPORTED_HANDLE_TYPES:
    case CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED:
    case CU_DEVICE_ATTRIBUTE_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR_SUPPORTED:
      return 1;
    default:
      return 0;
  }
}

std::string device_name(int device) {
  return "Kernwright emulated " + machine().target(device).name;
}

namespace {

void get_attribute(int* value, int attribute, int device) {
  // Later releases add a few each.
  constexpr int kLastAttribute = 200;
  require(attribute > 0 && attribute <= kLastAttribute);
  give(value, device_attribute(static_cast<CUdevice_attribute>(attribute), device));
}
KW_CUDA(cudaDeviceGetAttribute, cuDeviceGetAttribute, get_attribute)

void get_name(char* name, int room, int device) {
  require(name != nullptr && room > 0);
  name[device_name(device).copy(name, room - 1)] = '\0';
}
KW_DRIVER(cuDeviceGetName, get_name)
KW_HIP(hipDeviceGetName, get_name)

void get_uuid(CUuuid* uuid, int device) {
  machine().target(device);
  give(uuid, CUuuid{"Kernwright"});
  uuid->bytes[15] = static_cast<char>(device);
}
KW_EXPORT(driver, cuDeviceGetUuid_v2, get_uuid)
#undef cuDeviceGetUuid
KW_EXPORT(driver, cuDeviceGetUuid, get_uuid)

void get_bus_id(char* text, int room, int device) {
  require(text != nullptr && room > 0);
  std::snprintf(text, room, "0000:%02X:00.0",
                device_attribute(CU_DEVICE_ATTRIBUTE_PCI_BUS_ID, device));
}
KW_ALL(cudaDeviceGetPCIBusId, cuDeviceGetPCIBusId, hipDeviceGetPCIBusId, get_bus_id)

void get_total_memory(std::size_t* bytes, int device) {
  machine().target(device);
  give(bytes, emulator::GlobalMemory::capacity());
}
KW_DRIVER(cuDeviceTotalMem_v2, get_total_memory)
KW_HIP(hipDeviceTotalMem, get_total_memory)

void get_capability(int* major, int* minor, int device) {
  get_attribute(major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device);
  get_attribute(minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, device);
}
KW_EXPORT(driver, cuDeviceComputeCapability, get_capability)

/// Where cudaDeviceProp has an attribute in CUDA 12 and in 13, or zero. One build serves both, and
/// has the header of only one.
struct Property {
  CUdevice_attribute attribute;
  std::size_t in_12;
  std::size_t in_13;
};

constexpr Property kProperties[] = {
    {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK, 296, 296},
    {CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK, 304, 304},
    {CU_DEVICE_ATTRIBUTE_WARP_SIZE, 308, 308},
    {CU_DEVICE_ATTRIBUTE_MAX_PITCH, 312, 312},
    {CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK, 320, 320},
    {CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X, 324, 324},
    {CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y, 328, 328},
    {CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z, 332, 332},
    {CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X, 336, 336},
    {CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y, 340, 340},
    {CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z, 344, 344},
    {CU_DEVICE_ATTRIBUTE_CLOCK_RATE, 348, 0},
    {CU_DEVICE_ATTRIBUTE_TOTAL_CONSTANT_MEMORY, 352, 352},
    {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 360, 360},
    {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, 364, 364},
    {CU_DEVICE_ATTRIBUTE_TEXTURE_ALIGNMENT, 368, 368},
    {CU_DEVICE_ATTRIBUTE_TEXTURE_PITCH_ALIGNMENT, 376, 376},
    {CU_DEVICE_ATTRIBUTE_GPU_OVERLAP, 384, 0},
    {CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 388, 384},
    {CU_DEVICE_ATTRIBUTE_CAN_MAP_HOST_MEMORY, 400, 392},
    {CU_DEVICE_ATTRIBUTE_CONCURRENT_KERNELS, 576, 560},
    {CU_DEVICE_ATTRIBUTE_PCI_BUS_ID, 584, 568},
    {CU_DEVICE_ATTRIBUTE_ASYNC_ENGINE_COUNT, 600, 584},
    {CU_DEVICE_ATTRIBUTE_UNIFIED_ADDRESSING, 604, 588},
    {CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE, 608, 0},
    {CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH, 612, 592},
    {CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE, 616, 596},
    {CU_DEVICE_ATTRIBUTE_MAX_PERSISTING_L2_CACHE_SIZE, 620, 600},
    {CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR, 624, 604},
    {CU_DEVICE_ATTRIBUTE_STREAM_PRIORITIES_SUPPORTED, 628, 608},
    {CU_DEVICE_ATTRIBUTE_GLOBAL_L1_CACHE_SUPPORTED, 632, 612},
    {CU_DEVICE_ATTRIBUTE_LOCAL_L1_CACHE_SUPPORTED, 636, 616},
    {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR, 640, 624},
    {CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR, 648, 632},
    {CU_DEVICE_ATTRIBUTE_MANAGED_MEMORY, 652, 636},
    {CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS, 676, 656},
    {CU_DEVICE_ATTRIBUTE_COMPUTE_PREEMPTION_SUPPORTED, 680, 660},
    {CU_DEVICE_ATTRIBUTE_CAN_USE_HOST_POINTER_FOR_REGISTERED_MEM, 684, 664},
    {CU_DEVICE_ATTRIBUTE_COOPERATIVE_LAUNCH, 688, 668},
    {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, 696, 672},
    {CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR, 712, 688},
    {CU_DEVICE_ATTRIBUTE_MAX_ACCESS_POLICY_WINDOW_SIZE, 716, 692},
    {CU_DEVICE_ATTRIBUTE_RESERVED_SHARED_MEMORY_PER_BLOCK, 720, 696},
    {CU_DEVICE_ATTRIBUTE_HOST_REGISTER_SUPPORTED, 728, 704},
    {CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED, 744, 720},
    {CU_DEVICE_ATTRIBUTE_MEMPOOL_SUPPORTED_HANDLE_TYPES, 760, 736},
    {CU_DEVICE_ATTRIBUTE_CLUSTER_LAUNCH, 772, 748},
};

template <std::size_t Property::* offset, std::size_t bytes>
void get_properties(cudaDeviceProp* properties, int device) {
  require(properties != nullptr);
  machine().target(device);
  std::memset(properties, 0, bytes);
  // Both start alike.
  get_name(properties->name, sizeof properties->name, device);
  get_uuid(&properties->uuid, device);
  get_total_memory(&properties->totalGlobalMem, device);
  for (const Property& property : kProperties) {
    // No value needs the upper half of a wider field.
    const int value = device_attribute(property.attribute, device);
    if (property.*offset != 0)
      std::memcpy(reinterpret_cast<char*>(properties) + property.*offset, &value, sizeof value);
  }
}
constexpr auto kGetProperties12 = get_properties<&Property::in_12, kCuda12PropertiesBytes>;
constexpr auto kGetProperties13 = get_properties<&Property::in_13, 1008>;
KW_EXPORT(runtime, cudaGetDeviceProperties_v2, kGetProperties12)
#undef cudaGetDeviceProperties
KW_EXPORT(runtime, cudaGetDeviceProperties, kGetProperties13)

}  // namespace

void get_cuda_12_properties(void* properties, int device) {
  kGetProperties12(static_cast<cudaDeviceProp*>(properties), device);
}

}  // namespace kw::libraries
