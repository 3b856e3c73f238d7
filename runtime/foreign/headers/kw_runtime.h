// What HIP's own headers add for device code, and the part of its runtime that is most often named
// by the host methods of a type that kernels use too. Host code is never run, so there are only
// declarations.
#pragma once

#define HIP_KERNEL_NAME(...) __VA_ARGS__
#ifndef HIP_DYNAMIC_SHARED
#define HIP_DYNAMIC_SHARED(type, name) extern __shared__ type name[];
#endif
#ifndef hipThreadIdx_x
#define hipThreadIdx_x threadIdx.x
#define hipThreadIdx_y threadIdx.y
#define hipThreadIdx_z threadIdx.z
#define hipBlockIdx_x blockIdx.x
#define hipBlockIdx_y blockIdx.y
#define hipBlockIdx_z blockIdx.z
#define hipBlockDim_x blockDim.x
#define hipBlockDim_y blockDim.y
#define hipBlockDim_z blockDim.z
#define hipGridDim_x gridDim.x
#define hipGridDim_y gridDim.y
#define hipGridDim_z gridDim.z
#endif

typedef int hipError_t;
typedef struct __kw_stream* hipStream_t;
typedef struct __kw_event* hipEvent_t;
constexpr int hipSuccess = 0, hipMemcpyHostToDevice = 1, hipMemcpyDeviceToHost = 2,
              hipMemcpyDeviceToDevice = 3;

#define __KW_HOST_CALL(name) int hip##name(...);
// clang-format off
__KW_HOST_CALL(Malloc) __KW_HOST_CALL(MallocManaged) __KW_HOST_CALL(Free) __KW_HOST_CALL(Memcpy)
__KW_HOST_CALL(MemcpyAsync) __KW_HOST_CALL(Memset) __KW_HOST_CALL(MemsetAsync)
__KW_HOST_CALL(DeviceSynchronize) __KW_HOST_CALL(StreamSynchronize) __KW_HOST_CALL(GetLastError)
const char* hipGetErrorString(int);
// clang-format on

#ifdef __KW_EMULATOR
// clang turns <<<...>>> into a call to this.
extern "C" int hipConfigureCall(dim3, dim3, size_t = 0, hipStream_t = nullptr);
#endif
