// What hipRTC predefines beyond the prelude. Generated source needs none of it, so only foreign
// source pays for parsing it.
#pragma once

#define __managed__ __device__
#define __maxnreg__(...)
#define __KW_LAMBDA __attribute__((nodebug))

// The translator narrows the atomics of a function that calls this to their block.
extern "C" __device__ void __kw_near_atomics();
extern "C" __device__ void __kw_named_barrier(char* thread, unsigned name, unsigned threads,
                                              unsigned waits, unsigned predicate);
// What the C library's `assert` calls.
__KW_INLINE void __assert_fail(const char*, const char*, unsigned, const char*) {
  __builtin_trap();
}

__KW_ATOMICS(_block, __kw_near_atomics())
__KW_ATOMICS(_system, )

#include "kw_hip_builtins.h"

// Calls `visit(lane, value)` for each lane of the mask that has not exited.
template <class _T, class _Visit>
__KW_INLINE void __kw_each_lane(__kw_lane_mask mask, _T value, _Visit visit) {
  for (auto left = __ballot_sync(__KW_GROUP(mask), 1); left != 0; left &= left - 1) {
    const int lane = __builtin_ctzll(left);
    visit(lane, (_T)__shfl_sync(__KW_GROUP(mask), value, lane));
  }
}

template <class _T>
__KW_INLINE __kw_lane_mask __match_any_sync(__kw_lane_mask mask, _T value) {
  const auto bits = __kw_bits<unsigned long long>(value);
  __kw_lane_mask same = 0;
  __kw_each_lane(mask, bits, [&](int lane, auto other) __KW_LAMBDA {
    same |= __kw_lane_mask(other == bits) << lane;
  });
  return same;
}
template <class _T>
__KW_INLINE __kw_lane_mask __match_all_sync(__kw_lane_mask mask, _T value, int* all) {
  *all = __match_any_sync(mask, value) == __ballot_sync(__KW_GROUP(mask), 1);
  return *all ? mask : 0;
}
__KW_INLINE int __uni_sync(__kw_lane_mask mask, int predicate) {
  return __all_sync(__KW_GROUP(mask), predicate) | !__any_sync(__KW_GROUP(mask), predicate);
}

#define __KW_WARP_REDUCTION(name, _T, next)                                                       \
  __KW_INLINE _T __reduce_##name##_sync(__kw_lane_mask mask, _T value) {                          \
    const int own = __kw_register(__kw::Register::lane);                                          \
    _T a = value;                                                                                 \
    __kw_each_lane(mask, value, [&](int lane, _T b) __KW_LAMBDA { a = lane == own ? a : next; }); \
    return a;                                                                                     \
  }
__KW_WARP_REDUCTION(add, int, a + b)
__KW_WARP_REDUCTION(min, int, min(a, b))
__KW_WARP_REDUCTION(max, int, max(a, b))
__KW_WARP_REDUCTION(add, unsigned, a + b)
__KW_WARP_REDUCTION(min, unsigned, min(a, b))
__KW_WARP_REDUCTION(max, unsigned, max(a, b))
__KW_WARP_REDUCTION(and, unsigned, (a & b))
__KW_WARP_REDUCTION(or, unsigned, a | b)
__KW_WARP_REDUCTION(xor, unsigned, a ^ b)

__KW_INLINE unsigned umin(unsigned a, unsigned b) { return min(a, b); }
__KW_INLINE unsigned umax(unsigned a, unsigned b) { return max(a, b); }
__KW_INLINE long long llmin(long long a, long long b) { return min(a, b); }
__KW_INLINE long long llmax(long long a, long long b) { return max(a, b); }
__KW_INLINE int __mul24(int a, int b) { return (a << 8 >> 8) * (b << 8 >> 8); }
__KW_INLINE unsigned __umul24(unsigned a, unsigned b) { return (a & 0xffffff) * (b & 0xffffff); }
__KW_INLINE unsigned __sad(int a, int b, unsigned c) { return max(a, b) - min(a, b) + c; }
__KW_INLINE unsigned __usad(unsigned a, unsigned b, unsigned c) {
  return max(a, b) - min(a, b) + c;
}

#define __KW_DOT(_T, _Byte, _Vector)                                                        \
  __KW_INLINE _T __dp4a(_T a, _T b, _T c) {                                                 \
    for (int shift = 0; shift < 32; shift += 8) c += _Byte(a >> shift) * _Byte(b >> shift); \
    return c;                                                                               \
  }                                                                                         \
  __KW_INLINE _T __dp4a(_Vector a, _Vector b, _T c) {                                       \
    return __dp4a(__kw_bits<_T>(a), __kw_bits<_T>(b), c);                                   \
  }
using __kw_signed_byte = signed char;
using __kw_byte = unsigned char;
__KW_DOT(int, __kw_signed_byte, char4)
__KW_DOT(unsigned, __kw_byte, uchar4)

__KW_INLINE float nanf(const char*) { return __builtin_nanf(""); }
__KW_INLINE double nan(const char*) { return __builtin_nan(""); }
__KW_INLINE int __isnanf(float x) { return isnan(x); }
__KW_INLINE int __isinff(float x) { return isinf(x); }
__KW_INLINE float __tanhf(float x) { return __KW_APPROXIMATE(tanh, x); }
__KW_INLINE void __sincosf(float x, float* s, float* c) { *s = __sinf(x), *c = __cosf(x); }
__KW_INLINE float sinpif(float x) { return sin(fmod((double)x, 2.0) * 3.14159265358979323846); }
__KW_INLINE float cospif(float x) { return cos(fmod((double)x, 2.0) * 3.14159265358979323846); }

// Declared so that a kernel that reads the time is told apart from one with a typo.
__device__ long long clock64();
