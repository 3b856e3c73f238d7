// The HIP runtime, as two MI210s. The real header fixes each signature, number and layout, so a
// mistake in runtime/hip/hip_api.h shows as a wrong answer or a failed assertion.

#include <hip/hip_runtime_api.h>
#include <hip/hip_version.h>

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <map>

#include "runtime/hip/hip_api.h"
#include "tests/runtime/stand_ins/gpu.h"
#include "tests/runtime/stand_ins/node.h"

using kw::HipApi;
using kw::stand_in::current_device;
using kw::stand_in::gpu;
using kw::stand_in::node;

namespace {

#if HIP_VERSION_MAJOR >= 6
// The header of these versions no longer has the layout that goes with the plain symbol.
#undef hipGetDeviceProperties
using Properties = HipApi::Properties;
#define totalGlobalMem memory_bytes
#define gcnArchName arch
#else
using Properties = hipDeviceProp_t;
#endif

static_assert(sizeof(HipApi::Properties) == sizeof(Properties));
static_assert(int{HipApi::kInvalidImage} == hipErrorInvalidImage);
static_assert(int{HipApi::kNoBinaryForGpu} == hipErrorNoBinaryForGpu);
static_assert(int{HipApi::kInvalidKernelFile} == hipErrorInvalidKernelFile);

template <class Action>
hipError_t on_device(Action action) {
  if (gpu().faulted) return hipErrorIllegalAddress;
  action();
  return hipSuccess;
}

template <class T>
hipError_t set(void* to, T value, size_t count) {
  return on_device([&] { std::fill_n(static_cast<T*>(to), count, value); });
}

template <class Handle>
hipError_t create(Handle* handle) {
  return on_device([&] { *handle = static_cast<Handle>(gpu().create_handle()); });
}

hipError_t destroy(void* handle) {
  return on_device([&] { gpu().release(handle); });
}

hipError_t copy(void* to, const void* from, size_t bytes) {
  return on_device([&] { std::memcpy(to, from, bytes); });
}

std::uint64_t& time_of(hipEvent_t event) { return *reinterpret_cast<std::uint64_t*>(event); }

#if HIP_VERSION_MAJOR >= 7
using HostSource = const void*;
#else
using HostSource = void*;
#endif

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
extern "C" {

const char* hipGetErrorName(hipError_t error) {
  return error == hipErrorIllegalAddress ? "hipErrorIllegalAddress" : "hipErrorUnknown";
}

hipError_t hipGetDeviceCount(int* count) {
  return on_device([&] { *count = static_cast<int>(node().size()); });
}

hipError_t hipGetDeviceProperties(Properties* properties, int device) {
  std::memset(properties, 0x5A, sizeof *properties);
  std::snprintf(properties->name, sizeof properties->name, "%s", gpu().amd.name);
  std::snprintf(properties->gcnArchName, sizeof properties->gcnArchName, "%s", gpu().amd.arch);
  properties->totalGlobalMem = node()[device].memory_bytes;
  return hipSuccess;
}

hipError_t hipDeviceGetAttribute(int* value, hipDeviceAttribute_t attribute, int device) {
  const std::map<hipDeviceAttribute_t, int> values = {
      {hipDeviceAttributeWarpSize, gpu().amd.wave_width},
      {hipDeviceAttributeIntegrated, gpu().amd.integrated},
      {hipDeviceAttributeMemoryClockRate, gpu().amd.memory_khz},
      {hipDeviceAttributeMemoryBusWidth, gpu().amd.bus_bits},
      {hipDeviceAttributeClockRate, 1700000},
      {hipDeviceAttributeMultiprocessorCount, gpu().amd.units},
      {hipDeviceAttributeMaxThreadsPerMultiProcessor, 2048},
      {hipDeviceAttributeMaxThreadsPerBlock, 1024},
      {hipDeviceAttributeMaxSharedMemoryPerBlock, 65536},
      {hipDeviceAttributeL2CacheSize, node()[device].l2_bytes.value_or(8 << 20)}};
  if (!values.contains(attribute)) return hipErrorInvalidValue;
  *value = values.at(attribute);
  return hipSuccess;
}

hipError_t hipGetDevice(int* device) {
  *device = std::max(current_device(), 0);
  return hipSuccess;
}

hipError_t hipSetDevice(int device) {
  current_device() = device;
  return hipSuccess;
}

hipError_t hipDeviceSynchronize() {
  return on_device([] {});
}

hipError_t hipModuleLoadData(hipModule_t* module, const void* image) {
  return std::memcmp(image, "\177ELF", 4) == 0 ? create(module) : hipErrorInvalidImage;
}

hipError_t hipModuleUnload(hipModule_t module) { return destroy(module); }

hipError_t hipModuleGetFunction(hipFunction_t* function, hipModule_t, const char* name) {
  *function = reinterpret_cast<hipFunction_t>(gpu().kernel(name));
  return *function != nullptr ? hipSuccess : hipErrorNotFound;
}

hipError_t hipModuleLaunchKernel(hipFunction_t f, unsigned gridDimX, unsigned gridDimY,
                                 unsigned gridDimZ, unsigned blockDimX, unsigned blockDimY,
                                 unsigned blockDimZ, unsigned sharedMemBytes, hipStream_t stream,
                                 void** kernelParams, void** extra) {
  if (extra != nullptr) return hipErrorInvalidValue;
  return on_device([&] {
    gpu().launch(*reinterpret_cast<kw::stand_in::Kernel*>(f),
                 {.grid = {gridDimX, gridDimY, gridDimZ},
                  .block = {blockDimX, blockDimY, blockDimZ},
                  .shared_bytes = sharedMemBytes,
                  .stream = stream},
                 kernelParams);
  });
}

hipError_t hipMalloc(void** memory, size_t bytes) {
  *memory = gpu().allocate(bytes);
  return *memory != nullptr ? hipSuccess : hipErrorOutOfMemory;
}

hipError_t hipHostMalloc(void** memory, size_t bytes, unsigned flags) {
  constexpr unsigned kWanted = hipHostMallocPortable | hipHostMallocMapped | hipHostMallocCoherent;
  return flags == kWanted ? hipMalloc(memory, bytes) : hipErrorInvalidValue;
}

hipError_t hipHostFree(void* memory) { return destroy(memory); }
hipError_t hipFree(void* memory) { return destroy(memory); }
hipError_t hipMemcpyHtoD(void* to, HostSource from, size_t bytes) { return copy(to, from, bytes); }
hipError_t hipMemcpyDtoH(void* to, void* from, size_t bytes) { return copy(to, from, bytes); }

hipError_t hipMemcpyDtoDAsync(void* to, void* from, size_t bytes, hipStream_t) {
  return copy(to, from, bytes);
}

hipError_t hipMemsetD8Async(void* to, unsigned char value, size_t count, hipStream_t) {
  return set(to, value, count);
}

hipError_t hipMemsetD16Async(void* to, unsigned short value, size_t count, hipStream_t) {
  return set(to, value, count);
}

hipError_t hipMemsetD32Async(void* to, int value, size_t count, hipStream_t) {
  return set(to, value, count);
}

hipError_t hipStreamCreate(hipStream_t* stream) { return create(stream); }
hipError_t hipStreamDestroy(hipStream_t stream) { return destroy(stream); }
hipError_t hipStreamSynchronize(hipStream_t) { return hipDeviceSynchronize(); }
hipError_t hipEventCreate(hipEvent_t* event) { return create(event); }
hipError_t hipEventDestroy(hipEvent_t event) { return destroy(event); }
hipError_t hipEventSynchronize(hipEvent_t) { return hipDeviceSynchronize(); }

hipError_t hipEventRecord(hipEvent_t event, hipStream_t) {
  return on_device([&] { time_of(event) = gpu().clock_ns; });
}

hipError_t hipEventElapsedTime(float* milliseconds, hipEvent_t start, hipEvent_t end) {
  return on_device(
      [&] { *milliseconds = static_cast<float>(time_of(end) - time_of(start)) / 1e6F; });
}
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
