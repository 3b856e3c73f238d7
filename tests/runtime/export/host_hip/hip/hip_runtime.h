#pragma once

// Enough of HIP to run a standalone file's elementwise kernel on the CPU, one thread after another.

#include <cstdlib>
#include <cstring>

#define __global__
#define __device__
#define __forceinline__ inline
#define __launch_bounds__(threads)

struct dim3 {
  explicit dim3(unsigned extent = 0) : x(extent) {}
  unsigned x;
};
inline dim3 blockIdx;
inline dim3 threadIdx;

enum hipError_t { hipSuccess, hipErrorNoDevice };
enum hipMemcpyKind { hipMemcpyHostToDevice, hipMemcpyDeviceToHost };

inline const char* hipGetErrorString(hipError_t) { return "no device"; }
inline hipError_t hipDeviceSynchronize() { return hipSuccess; }

inline hipError_t hipMalloc(void** memory, size_t bytes) {
  *memory = std::malloc(bytes);
  return std::getenv("NO_DEVICE") != nullptr ? hipErrorNoDevice : hipSuccess;
}

inline hipError_t hipMemset(void* to, int byte, size_t bytes) {
  std::memset(to, byte, bytes);
  return hipSuccess;
}

inline hipError_t hipMemcpy(void* to, const void* from, size_t bytes, hipMemcpyKind) {
  std::memcpy(to, from, bytes);
  return hipSuccess;
}

// A launch of one thread takes one pointer; any other, two pointers and a float.
inline hipError_t hipLaunchKernel(const void* kernel, dim3 grid, dim3 block, void** arguments,
                                  size_t, void*) {
  const auto pointer = [&](int i) { return *static_cast<float**>(arguments[i]); };
  if (block.x == 1) {
    ((void (*)(float*))kernel)(pointer(0));
    return hipSuccess;
  }
  for (blockIdx.x = 0; blockIdx.x < grid.x; ++blockIdx.x) {
    for (threadIdx.x = 0; threadIdx.x < block.x; ++threadIdx.x) {
      ((void (*)(float*, const float*, float))kernel)(pointer(0), pointer(1),
                                                      *static_cast<float*>(arguments[2]));
    }
  }
  return hipSuccess;
}
