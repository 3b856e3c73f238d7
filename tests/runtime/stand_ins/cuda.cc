// NVIDIA's driver, as two H100s or the cards of node.h. cuda.h fixes each signature and symbol, and
// each call refuses what the real one is documented to refuse.

#include <cuda.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>

#include "tests/runtime/stand_ins/gpu.h"
#include "tests/runtime/stand_ins/node.h"

using kw::stand_in::current_device;
using kw::stand_in::gpu;
using kw::stand_in::Kernel;
using kw::stand_in::node;

namespace {

constexpr int kSharedBytesPerBlock = 227 * 1024;
char contexts[8];

int driver_version() {
  const char* chosen = std::getenv("KW_STAND_IN_DRIVER_VERSION");
  return chosen != nullptr ? static_cast<int>(std::strtol(chosen, nullptr, 10)) : CUDA_VERSION;
}

template <class Action>
CUresult in_context(Action action) {
  if (current_device() < 0) return CUDA_ERROR_INVALID_CONTEXT;
  if (gpu().faulted) return CUDA_ERROR_ILLEGAL_ADDRESS;
  action();
  return CUDA_SUCCESS;
}

CUresult check_context() {
  return in_context([] {});
}

template <class T>
CUresult set(CUdeviceptr to, T value, size_t count) {
  if (to % sizeof(T) != 0) return CUDA_ERROR_INVALID_VALUE;
  return in_context([&] { std::fill_n(reinterpret_cast<T*>(to), count, value); });
}

template <class Handle>
CUresult create(Handle* handle) {
  return in_context([&] { *handle = static_cast<Handle>(gpu().create_handle()); });
}

CUresult destroy(void* handle) {
  return in_context([&] { gpu().release(handle); });
}

void* host(CUdeviceptr pointer) { return reinterpret_cast<void*>(pointer); }
Kernel& kernel(CUfunction function) { return *reinterpret_cast<Kernel*>(function); }
std::uint64_t& time_of(CUevent event) { return *reinterpret_cast<std::uint64_t*>(event); }

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
extern "C" {

CUresult cuInit(unsigned flags) { return flags == 0 ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE; }

CUresult cuDriverGetVersion(int* version) {
  *version = driver_version();
  return CUDA_SUCCESS;
}

CUresult cuGetErrorName(CUresult error, const char** name) {
  *name = error == CUDA_ERROR_ILLEGAL_ADDRESS ? "CUDA_ERROR_ILLEGAL_ADDRESS" : nullptr;
  return *name != nullptr ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuGetErrorString(CUresult, const char** text) {
  *text = "an illegal memory access was encountered";
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetCount(int* count) {
  *count = static_cast<int>(node().size());
  return CUDA_SUCCESS;
}

CUresult cuDeviceGet(CUdevice* device, int ordinal) {
  *device = ordinal;
  return ordinal < std::ssize(node()) ? CUDA_SUCCESS : CUDA_ERROR_INVALID_DEVICE;
}

CUresult cuDeviceGetName(char* name, int bytes, CUdevice device) {
  std::snprintf(name, bytes, "%s", node()[device].name);
  return CUDA_SUCCESS;
}

CUresult cuDeviceTotalMem(size_t* bytes, CUdevice device) {
  *bytes = node()[device].memory_bytes;
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice device) {
  const std::map<CUdevice_attribute, int> values = {
      {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 9},
      {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, 0},
      {CU_DEVICE_ATTRIBUTE_WARP_SIZE, 32},
      {CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 132},
      {CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR, 2048},
      {CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR, 32},
      {CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK, 1024},
      {CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR, 65536},
      {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR, 228 * 1024},
      {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, kSharedBytesPerBlock},
      {CU_DEVICE_ATTRIBUTE_CLUSTER_LAUNCH, 1},
      {CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE, node()[device].l2_bytes.value_or(50 << 20)},
      {CU_DEVICE_ATTRIBUTE_CLOCK_RATE, 1980000},
      {CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE, node()[device].memory_khz},
      {CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH, 5120}};
  if (!values.contains(attribute)) return CUDA_ERROR_INVALID_VALUE;
  *value = values.at(attribute);
  return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice device) {
  *context = reinterpret_cast<CUcontext>(&contexts[device]);
  return CUDA_SUCCESS;
}

CUresult cuCtxGetCurrent(CUcontext* context) {
  *context = nullptr;
  return current_device() < 0 ? CUDA_SUCCESS : cuDevicePrimaryCtxRetain(context, current_device());
}

CUresult cuCtxSetCurrent(CUcontext context) {
  current_device() = context != nullptr ? reinterpret_cast<char*>(context) - contexts : -1;
  return CUDA_SUCCESS;
}

CUresult cuCtxSynchronize() {
  if (gpu().capture.stream != nullptr) ++gpu().capture.forbidden_calls;
  return check_context();
}

CUresult cuModuleLoadDataEx(CUmodule* module, const void* image, unsigned count,
                            CUjit_option* options, void** values) {
  if (driver_version() / 1000 < CUDA_VERSION / 1000) return CUDA_ERROR_INVALID_IMAGE;
  gpu().last_image = static_cast<const char*>(image);
  if (gpu().last_image.starts_with("\177ELF") ||
      gpu().last_image.find(".entry") != std::string::npos) {
    return create(module);
  }
  std::map<CUjit_option, void*> given;
  for (unsigned i = 0; i < count; ++i) given[options[i]] = values[i];
  std::snprintf(static_cast<char*>(given[CU_JIT_ERROR_LOG_BUFFER]),
                reinterpret_cast<size_t>(given[CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES]),
                "line 1; syntax error");
  return CUDA_ERROR_INVALID_PTX;
}

CUresult cuModuleUnload(CUmodule module) { return destroy(module); }

CUresult cuModuleGetFunction(CUfunction* function, CUmodule, const char* name) {
  *function = reinterpret_cast<CUfunction>(gpu().kernel(name));
  return *function != nullptr ? check_context() : CUDA_ERROR_NOT_FOUND;
}

CUresult cuFuncGetAttribute(int* value, CUfunction_attribute attribute, CUfunction function) {
  if (attribute != CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES) return CUDA_ERROR_INVALID_VALUE;
  return in_context([&] { *value = kernel(function).dynamic_shared_limit; });
}

CUresult cuFuncSetAttribute(CUfunction function, CUfunction_attribute attribute, int value) {
  if (attribute != CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES ||
      value > kSharedBytesPerBlock) {
    return CUDA_ERROR_INVALID_VALUE;
  }
  return in_context([&] { kernel(function).dynamic_shared_limit = value; });
}

CUresult cuFuncGetParamInfo(CUfunction function, size_t index, size_t*, size_t* bytes) {
  if (index >= kernel(function).parameter_bytes.size()) return CUDA_ERROR_INVALID_VALUE;
  return in_context([&] { *bytes = kernel(function).parameter_bytes[index]; });
}

CUresult cuLaunchKernelEx(const CUlaunchConfig* config, CUfunction function, void** arguments,
                          void** extra) {
  if (extra != nullptr ||
      static_cast<int>(config->sharedMemBytes) > kernel(function).dynamic_shared_limit) {
    return CUDA_ERROR_INVALID_VALUE;
  }
  kw::stand_in::LaunchRecord record = {
      .grid = {config->gridDimX, config->gridDimY, config->gridDimZ},
      .block = {config->blockDimX, config->blockDimY, config->blockDimZ},
      .shared_bytes = config->sharedMemBytes,
      .stream = config->hStream};
  for (unsigned i = 0; i < config->numAttrs; ++i) {
    const CUlaunchAttributeValue& value = config->attrs[i].value;
    if (config->attrs[i].id == CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION) {
      record.cluster = {value.clusterDim.x, value.clusterDim.y, value.clusterDim.z};
    } else if (config->attrs[i].id == CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION) {
      record.overlapped = value.programmaticStreamSerializationAllowed != 0;
    } else if (config->attrs[i].id == CU_LAUNCH_ATTRIBUTE_COOPERATIVE) {
      record.cooperative = value.cooperative != 0;
    } else {
      return CUDA_ERROR_INVALID_VALUE;
    }
  }
  if (CUcontext context = nullptr; gpu().on_launch != nullptr) {
    cuCtxGetCurrent(&context);
    record.kernel = kernel(function).name;
    record.start_ns = gpu().clock_ns;
    record.end_ns = record.start_ns + kw::stand_in::Gpu::kLaunchNs;
    gpu().on_launch(context, record);
  }
  return in_context([&] { gpu().launch(kernel(function), record, arguments); });
}

CUresult cuMemAlloc(CUdeviceptr* memory, size_t bytes) {
  if (const CUresult result = check_context()) return result;
  if (bytes == 0) return CUDA_ERROR_INVALID_VALUE;
  *memory = reinterpret_cast<CUdeviceptr>(gpu().allocate(bytes));
  return *memory != 0 ? CUDA_SUCCESS : CUDA_ERROR_OUT_OF_MEMORY;
}

CUresult cuMemFree(CUdeviceptr memory) { return destroy(host(memory)); }

CUresult cuMemHostAlloc(void** memory, size_t bytes, unsigned) {
  return in_context([&] { *memory = gpu().allocate(bytes); });
}

CUresult cuMemFreeHost(void* memory) { return destroy(memory); }

CUresult cuMemcpyHtoD(CUdeviceptr to, const void* from, size_t bytes) {
  return in_context([&] { std::memcpy(host(to), from, bytes); });
}

CUresult cuMemcpyDtoH(void* to, CUdeviceptr from, size_t bytes) {
  return in_context([&] { std::memcpy(to, host(from), bytes); });
}

CUresult cuMemcpyDtoDAsync(CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream) {
  return cuMemcpyHtoD(to, host(from), bytes);
}

CUresult cuMemsetD8Async(CUdeviceptr to, unsigned char value, size_t count, CUstream) {
  return set(to, value, count);
}

CUresult cuMemsetD16Async(CUdeviceptr to, unsigned short value, size_t count, CUstream) {
  return set(to, value, count);
}

CUresult cuMemsetD32Async(CUdeviceptr to, unsigned value, size_t count, CUstream) {
  return set(to, value, count);
}

CUresult cuStreamCreate(CUstream* stream, unsigned) { return create(stream); }
CUresult cuStreamDestroy(CUstream stream) { return destroy(stream); }
CUresult cuStreamSynchronize(CUstream) { return check_context(); }
CUresult cuEventCreate(CUevent* event, unsigned) { return create(event); }
CUresult cuEventDestroy(CUevent event) { return destroy(event); }
CUresult cuEventSynchronize(CUevent) { return check_context(); }

CUresult cuEventRecord(CUevent event, CUstream) {
  return in_context([&] { time_of(event) = gpu().clock_ns; });
}

// Recent headers rename it to a symbol that older drivers lack. Every driver has this one.
#undef cuEventElapsedTime
CUresult cuEventElapsedTime(float* milliseconds, CUevent start, CUevent end) {
  return in_context(
      [&] { *milliseconds = static_cast<float>(time_of(end) - time_of(start)) / 1e6F; });
}
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
