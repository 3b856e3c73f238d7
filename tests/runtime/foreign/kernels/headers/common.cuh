#ifndef COMMON_CUH
#define COMMON_CUH

#include <cuda_runtime.h>

#include <cstdio>
#include <cstdlib>
#include <stdexcept>
#include <string>

#define DEVICE_INLINE __device__ __forceinline__
#define CHECK(call) check_status((call), __FILE__, __LINE__)

inline void check_status(cudaError_t status, const char* file, int line) {
  if (status != cudaSuccess) {
    throw std::runtime_error(std::string(file) + ":" + std::to_string(line) + " {");
  }
}

constexpr int kWarp = 32;
constexpr int ceil_div(int a, int b) { return (a + b - 1) / b; }

template <class T, class Op>
DEVICE_INLINE T warp_reduce(T value, Op op) {
#pragma unroll
  for (int offset = kWarp / 2; offset > 0; offset >>= 1) {
    value = op(value, __shfl_xor_sync(0xffffffffu, value, offset));
  }
  return value;
}

#endif
