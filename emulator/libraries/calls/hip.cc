#include <cstring>
#include <map>

#include "emulator/execute/global_memory.h"
#include "emulator/libraries/calls/attributes.h"
#include "emulator/libraries/calls/entry.h"
#include "runtime/hip/hip_api.h"

// Where HIP's runtime differs from CUDA's in more than a name. A header fits only its own release,
// so the numbers are here; the tests hold those of HIP 5 against its header.
namespace kw::libraries {
namespace {

/// An attribute's number in hipDeviceAttribute_t, and its offset in HIP 5's hipDeviceProp_t or
/// zero.
struct HipAttribute {
  CUdevice_attribute attribute;
  int number;
  std::size_t offset;
};

constexpr HipAttribute kHipAttributes[] = {
    {CU_DEVICE_ATTRIBUTE_ASYNC_ENGINE_COUNT, 2, 0},
    {CU_DEVICE_ATTRIBUTE_CAN_MAP_HOST_MEMORY, 3, 388},
    {CU_DEVICE_ATTRIBUTE_CLOCK_RATE, 5, 308},
    {CU_DEVICE_ATTRIBUTE_CONCURRENT_KERNELS, 8, 360},
    {CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS, 9, 780},
    {CU_DEVICE_ATTRIBUTE_COOPERATIVE_LAUNCH, 10, 656},
    {CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE, 19, 340},
    {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 23, 328},
    {CU_DEVICE_ATTRIBUTE_MANAGED_MEMORY, 24, 772},
    {CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR, 25, 0},
    {CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X, 26, 284},
    {CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y, 27, 288},
    {CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z, 28, 292},
    {CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X, 29, 296},
    {CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y, 30, 300},
    {CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z, 31, 304},
    {CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK, 56, 280},
    {CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR, 57, 344},
    {CU_DEVICE_ATTRIBUTE_MAX_PITCH, 58, 712},
    {CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH, 59, 316},
    {CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE, 60, 312},
    {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, 61, 332},
    {CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 63, 336},
    {CU_DEVICE_ATTRIBUTE_PCI_BUS_ID, 67, 368},
    {CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK, 71, 272},
    {CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR, 72, 0},
    {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK, 74, 264},
    {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, 75, 0},
    {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR, 76, 376},
    {CU_DEVICE_ATTRIBUTE_TOTAL_CONSTANT_MEMORY, 83, 320},
    {CU_DEVICE_ATTRIBUTE_UNIFIED_ADDRESSING, 85, 0},
    {CU_DEVICE_ATTRIBUTE_WARP_SIZE, 87, 276},
    {CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED, 88, 0},
    {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR, 10002, 0},
};

void get_hip_attribute(int* value, int number, int device) {
  machine().target(device);
  const auto* row = std::ranges::find(kHipAttributes, number, &HipAttribute::number);
  give(value, row == std::end(kHipAttributes) ? 0 : device_attribute(row->attribute, device));
}
KW_HIP(hipDeviceGetAttribute, get_hip_attribute)

void get_hip_5_properties(HipApi::Properties* properties, int device) {
  give(properties, HipApi::Properties{.memory_bytes = emulator::GlobalMemory::capacity()});
  device_name(device).copy(properties->name, sizeof properties->name - 1);
  machine().target(device).arch.copy(properties->arch, sizeof properties->arch - 1);
  for (const auto& [attribute, number, offset] : kHipAttributes) {
    const int value = device_attribute(attribute, device);
    if (offset != 0)
      std::memcpy(reinterpret_cast<char*>(properties) + offset, &value, sizeof value);
  }
}
KW_HIP(hipGetDeviceProperties, get_hip_5_properties)
KW_HIP(hipGetDevicePropertiesR0000, get_hip_5_properties)

/// Since HIP 6 it starts as CUDA 12's does.
struct HipProperties {
  char as_in_cuda[kCuda12PropertiesBytes];
  int reserved[32];
  char arch[256];
  std::size_t shared_bytes_per_unit;
  char unused[48];
};

void get_hip_properties(HipProperties* properties, int device) {
  const Target& target = machine().target(device);
  give(properties, HipProperties{.shared_bytes_per_unit = std::size_t(target.shared_bytes_per_sm)});
  get_cuda_12_properties(properties, device);
  target.arch.copy(properties->arch, sizeof properties->arch - 1);
}
KW_HIP(hipGetDevicePropertiesR0600, get_hip_properties)

void get_hip_version(int* version) { give(version, 60'300'000); }
KW_HIP(hipRuntimeGetVersion, get_hip_version)
KW_HIP(hipDriverGetVersion, get_hip_version)

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" {

const char* hipGetErrorName(int code) {
  static const auto* const names = new std::map<int, const char*>{
#define KW_ERROR(name, code) {code, #name},
#include "hip_errors.inc"
#undef KW_ERROR
      {0, "hipSuccess"}};
  return names->contains(code) ? names->at(code) : "hipErrorUnknown";
}

const char* hipGetErrorString(int code) {
  return cudaGetErrorString(static_cast<cudaError_t>(code));
}

// What hipcc has compiled holds only machine code. A program may have some that it never launches.
void* __hipRegisterFatBinary() { return &machine(); }
void __hipUnregisterFatBinary() {}
void __hipRegisterFunction() {}
void __hipRegisterVar() {}
void __hipPushCallConfiguration() {
  kw_lacks("the launch of a kernel that hipcc has compiled, and not hipRTC,");
}
void __hipPopCallConfiguration() { __hipPushCallConfiguration(); }

}  // extern "C"
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

}  // namespace kw::libraries
