#pragma once

#include <cuda.h>

#include <string>
#include <string_view>

#include "runtime/device/vendor_library.h"

namespace kw {

/// The driver's functions. A symbol's name fixes its signature, so these work on CUDA 12 and later
/// whichever header built them.
struct CudaDriver {
  /// Throws UnavailableError if the driver is absent or cannot start.
  static const CudaDriver& get();
  explicit CudaDriver(const std::string& path);

  /// Such as "an illegal memory access was encountered (CUDA_ERROR_ILLEGAL_ADDRESS)".
  std::string describe(CUresult result) const;
  /// Throws UnavailableError if memory ran out, and otherwise ExecutionError.
  [[noreturn]] void fail(CUresult result, std::string_view action) const;
  void require(CUresult result, std::string_view action) const {
    if (result != CUDA_SUCCESS) fail(result, action);
  }

  SharedLibrary library;
  decltype(&cuInit) init = library.require("cuInit");
  decltype(&cuGetErrorName) error_name = library.require("cuGetErrorName");
  decltype(&cuGetErrorString) error_string = library.require("cuGetErrorString");

  decltype(&cuDeviceGetCount) device_count = library.require("cuDeviceGetCount");
  decltype(&cuDeviceGet) device_get = library.require("cuDeviceGet");
  decltype(&cuDeviceGetName) device_name = library.require("cuDeviceGetName");
  decltype(&cuDeviceTotalMem) device_memory = library.require("cuDeviceTotalMem_v2");
  decltype(&cuDeviceGetAttribute) device_attribute = library.require("cuDeviceGetAttribute");

  decltype(&cuDevicePrimaryCtxRetain) context_retain = library.require("cuDevicePrimaryCtxRetain");
  decltype(&cuCtxGetCurrent) context_get = library.require("cuCtxGetCurrent");
  decltype(&cuCtxSetCurrent) context_set = library.require("cuCtxSetCurrent");
  CUresult (*context_synchronize)() = library.require("cuCtxSynchronize");

  decltype(&cuModuleLoadDataEx) module_load = library.require("cuModuleLoadDataEx");
  decltype(&cuModuleUnload) module_unload = library.require("cuModuleUnload");
  decltype(&cuModuleGetFunction) module_function = library.require("cuModuleGetFunction");
  decltype(&cuFuncGetAttribute) function_attribute = library.require("cuFuncGetAttribute");
  decltype(&cuFuncSetAttribute) function_set = library.require("cuFuncSetAttribute");
  /// Null before CUDA 12.4.
  CUresult (*function_parameter)(CUfunction, size_t index, size_t* offset,
                                 size_t* bytes) = library.find("cuFuncGetParamInfo");
  decltype(&cuLaunchKernelEx) launch = library.require("cuLaunchKernelEx");
  decltype(&cuTensorMapEncodeTiled) encode_tensor_map = library.find("cuTensorMapEncodeTiled");

  decltype(&cuMemAlloc) allocate = library.require("cuMemAlloc_v2");
  decltype(&cuMemFree) release = library.require("cuMemFree_v2");
  decltype(&cuMemHostAlloc) allocate_pinned = library.require("cuMemHostAlloc");
  decltype(&cuMemFreeHost) release_pinned = library.require("cuMemFreeHost");
  decltype(&cuMemcpyHtoD) upload = library.require("cuMemcpyHtoD_v2");
  decltype(&cuMemcpyDtoH) download = library.require("cuMemcpyDtoH_v2");
  decltype(&cuMemcpyDtoDAsync) copy = library.require("cuMemcpyDtoDAsync_v2");
  decltype(&cuMemsetD8Async) set8 = library.require("cuMemsetD8Async");
  decltype(&cuMemsetD16Async) set16 = library.require("cuMemsetD16Async");
  decltype(&cuMemsetD32Async) set32 = library.require("cuMemsetD32Async");

  decltype(&cuStreamCreate) stream_create = library.require("cuStreamCreate");
  decltype(&cuStreamDestroy) stream_destroy = library.require("cuStreamDestroy_v2");
  decltype(&cuStreamSynchronize) stream_synchronize = library.require("cuStreamSynchronize");
  CUresult (*capture_info)(CUstream, CUstreamCaptureStatus*, cuuint64_t*, CUgraph*,
                           const CUgraphNode**,
                           size_t*) = library.require("cuStreamGetCaptureInfo_v2");
  decltype(&cuThreadExchangeStreamCaptureMode) exchange_capture_mode =
      library.require("cuThreadExchangeStreamCaptureMode");
  decltype(&cuUserObjectCreate) user_object_create = library.require("cuUserObjectCreate");
  decltype(&cuGraphRetainUserObject) graph_retain = library.require("cuGraphRetainUserObject");
  decltype(&cuEventCreate) event_create = library.require("cuEventCreate");
  decltype(&cuEventDestroy) event_destroy = library.require("cuEventDestroy_v2");
  decltype(&cuEventRecord) event_record = library.require("cuEventRecord");
  decltype(&cuEventSynchronize) event_synchronize = library.require("cuEventSynchronize");
  CUresult (*event_elapsed)(float*, CUevent, CUevent) = library.require("cuEventElapsedTime");
};

inline CUdeviceptr address(const void* pointer) { return reinterpret_cast<CUdeviceptr>(pointer); }

/// Makes a context current, and afterwards gives the thread back the one that it had. A thread that
/// had none keeps ours, as with CUDA's runtime. If this fails, so does the call that needed it.
class ContextScope {
 public:
  ContextScope(const CudaDriver& driver, CUcontext context) noexcept : driver_(driver) {
    CUcontext current = nullptr;
    driver.context_get(&current);
    if (current == context) return;
    previous_ = current;
    driver.context_set(context);
  }
  ContextScope(const ContextScope&) = delete;
  ContextScope& operator=(const ContextScope&) = delete;
  ~ContextScope() {
    if (previous_ != nullptr) driver_.context_set(previous_);
  }

 private:
  const CudaDriver& driver_;
  CUcontext previous_ = nullptr;
};

}  // namespace kw
