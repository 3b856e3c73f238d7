// What hipRTC predefines, written over the emulator's hooks. Every compilation parses all
// of it, so it stays small and includes no system header.
#pragma once

#include "abi.h"

#define __host__ __attribute__((host))
#define __device__ __attribute__((device))
#define __global__ __attribute__((global))
#define __shared__ __attribute__((shared))
#define __constant__ __attribute__((constant))
#define __grid_constant__
#define __forceinline__ inline
#define __align__(bytes) __attribute__((aligned(bytes)))
// clang does not take the keyword after __shared__.
#define alignas(...) __attribute__((aligned(__kw_alignment<__VA_ARGS__>())))
template <unsigned long __bytes>
constexpr unsigned long __kw_alignment() {
  return __bytes;
}
template <class _T>
constexpr unsigned long __kw_alignment() {
  return alignof(_T);
}

#define __HIPCC_RTC__ 1
#define __HIP_PLATFORM_AMD__ 1
#define __launch_bounds__(threads, ...) __attribute__((amdgpu_flat_work_group_size(1, threads)))

#define __KW_INLINE __device__ inline __attribute__((nodebug))

using size_t = decltype(sizeof(0));
using ptrdiff_t = long;
namespace __kw = kw::emulator;

extern "C" {
// The translator replaces these two.
__device__ char* __kw_thread();
__device__ unsigned __kw_register(__kw::Register);

__device__ char* __kw_shared_window(char* thread);
__device__ unsigned __kw_barrier(char* thread, unsigned predicate);
__device__ unsigned long long __kw_warp(char* thread, __kw::WarpOp, __kw::Lanes,
                                        unsigned long long mask, unsigned long long value,
                                        unsigned source_lane);
__device__ void __kw_fence(char* thread, __kw::Scope);
__device__ void __kw_trap(char* thread);
__device__ unsigned long long __kw_numeric(unsigned long long op, unsigned long long a,
                                           unsigned long long b, unsigned long long c);
}

template <class To, class From>
__KW_INLINE To __kw_bits(From value) {
  To bits{};
  __builtin_memcpy(&bits, &value, sizeof(To) < sizeof(From) ? sizeof(To) : sizeof(From));
  return bits;
}

// Keeps a parameter out of template deduction, so that its argument converts.
template <class T>
struct __kw_same {
  using type = T;
};

#include "vectors.cuh"

#define __KW_AXIS(name, axis)                             \
  __declspec(property(get = __get_##axis)) unsigned axis; \
  static __KW_INLINE unsigned __get_##axis() {            \
    return __kw_register(__kw::Register::name##_##axis);  \
  }
#define __KW_COORDINATES(variable, name)                                             \
  struct __kw_##name##_type {                                                        \
    __KW_AXIS(name, x)                                                               \
    __KW_AXIS(name, y)                                                               \
    __KW_AXIS(name, z)                                                               \
    __KW_INLINE operator uint3() const { return {__get_x(), __get_y(), __get_z()}; } \
    __KW_INLINE operator dim3() const { return {__get_x(), __get_y(), __get_z()}; }  \
  };                                                                                 \
  static constexpr __device__ __kw_##name##_type variable{};
__KW_COORDINATES(threadIdx, thread)
__KW_COORDINATES(blockIdx, block)
__KW_COORDINATES(blockDim, block_dim)
__KW_COORDINATES(gridDim, grid_dim)
constexpr int warpSize = __KW_WARP_WIDTH;

#include "bits.cuh"
#include "math.cuh"
#include "memory.cuh"
#include "sync.cuh"
