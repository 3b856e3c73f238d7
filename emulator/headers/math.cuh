// The math library, and the intrinsics that round in a chosen direction.
#pragma once

#include "math_functions.h"

#define __KW_UNARY_LIBM(name)                                        \
  extern "C" __device__ __attribute__((const)) float name##f(float); \
  extern "C" __device__ __attribute__((const)) double name(double);  \
  __KW_INLINE float name(float x) { return name##f(x); }
#define __KW_BINARY_LIBM(name)                                              \
  extern "C" __device__ __attribute__((const)) float name##f(float, float); \
  extern "C" __device__ __attribute__((const)) double name(double, double); \
  __KW_INLINE float name(float x, float y) { return name##f(x, y); }
#define __KW_UNARY(name)                                                \
  __KW_INLINE float name##f(float x) { return __builtin_##name##f(x); } \
  __KW_INLINE float name(float x) { return __builtin_##name##f(x); }    \
  __KW_INLINE double name(double x) { return __builtin_##name(x); }
#define __KW_BINARY(name)                                                           \
  __KW_INLINE float name##f(float x, float y) { return __builtin_##name##f(x, y); } \
  __KW_INLINE float name(float x, float y) { return __builtin_##name##f(x, y); }    \
  __KW_INLINE double name(double x, double y) { return __builtin_##name(x, y); }
KW_UNARY_LIBM(__KW_UNARY_LIBM)
KW_BINARY_LIBM(__KW_BINARY_LIBM)
KW_UNARY_INSTRUCTIONS(__KW_UNARY)
KW_BINARY_INSTRUCTIONS(__KW_BINARY)

#define __KW_FLOAT(T, f)                                                       \
  extern "C" __device__ __attribute__((const)) T ldexp##f(T, int);             \
  __KW_INLINE T scalbn##f(T x, int n) { return ldexp##f(x, n); }               \
  __KW_INLINE T fma##f(T a, T b, T c) { return __builtin_fma##f(a, b, c); }    \
  __KW_INLINE T rsqrt##f(T x) { return 1 / __builtin_sqrt(x); }                \
  __KW_INLINE T normcdf##f(T x) { return erfc(x * -0.70710678118654752) / 2; } \
  __KW_INLINE void sincos##f(T x, T* s, T* c) { *s = sin(x), *c = cos(x); }    \
  __KW_INLINE long lrint##f(T x) { return rint(x); }                           \
  __KW_INLINE long long llrint##f(T x) { return rint(x); }                     \
  __KW_INLINE long lround##f(T x) { return round(x); }                         \
  __KW_INLINE long long llround##f(T x) { return round(x); }                   \
  __KW_INLINE T frexp##f(T x, int* exponent) {                                 \
    *exponent = x == 0 || !__builtin_isfinite(x) ? 0 : (int)logb(x) + 1;       \
    return ldexp##f(x, -*exponent);                                            \
  }                                                                            \
  __KW_INLINE T modf##f(T x, T* whole) {                                       \
    *whole = trunc(x);                                                         \
    return copysign(__builtin_isinf(x) ? (T)0 : x - *whole, x);                \
  }                                                                            \
  __KW_INLINE T rcbrt##f(T x) { return 1 / cbrt((double)x); }                  \
  __KW_INLINE T abs(T x) { return fabs(x); }                                   \
  __KW_INLINE T min(T a, T b) { return fmin(a, b); }                           \
  __KW_INLINE T max(T a, T b) { return fmax(a, b); }                           \
  __KW_INLINE bool isnan(T x) { return __builtin_isnan(x); }                   \
  __KW_INLINE bool isinf(T x) { return __builtin_isinf(x); }                   \
  __KW_INLINE bool isfinite(T x) { return __builtin_isfinite(x); }             \
  __KW_INLINE bool signbit(T x) { return __builtin_signbit(x); }
__KW_FLOAT(float, f)
__KW_FLOAT(double, )
__KW_INLINE float fma(float a, float b, float c) { return fmaf(a, b, c); }
__KW_INLINE float rsqrt(float x) { return rsqrtf(x); }
__KW_INLINE float ldexp(float x, int n) { return ldexpf(x, n); }
__KW_INLINE float frexp(float x, int* exponent) { return frexpf(x, exponent); }
__KW_INLINE double min(float a, double b) { return fmin((double)a, b); }
__KW_INLINE double min(double a, float b) { return fmin(a, (double)b); }
__KW_INLINE double max(float a, double b) { return fmax((double)a, b); }
__KW_INLINE double max(double a, float b) { return fmax(a, (double)b); }
__KW_INLINE float pow(float x, int n) { return powf(x, n); }
__KW_INLINE double pow(double x, int n) { return pow(x, (double)n); }

// As in <cmath>, integers and mixed types go to double.
#define __KW_PROMOTE_UNARY(name)                  \
  template <class _T, class = decltype(_T() % 1)> \
  __KW_INLINE double name(_T x) {                 \
    return name((double)x);                       \
  }
#define __KW_PROMOTE_BINARY(name)                                    \
  template <class _A, class _B, class = decltype(_A() * _B() * 1.0)> \
  __KW_INLINE double name(_A x, _B y) {                              \
    return name((double)x, (double)y);                               \
  }
KW_UNARY_LIBM(__KW_PROMOTE_UNARY)
KW_UNARY_INSTRUCTIONS(__KW_PROMOTE_UNARY)
KW_BINARY_LIBM(__KW_PROMOTE_BINARY)
KW_BINARY_INSTRUCTIONS(__KW_PROMOTE_BINARY)

// One of the hardware's approximate instructions.
template <__kw::Arithmetic __which>
__KW_INLINE float __kw_approximate(float a, float b = 0) {
  using Bits = unsigned long long;
  constexpr unsigned vendor = __kw::kOneUlp | __kw::kFlushSubnormals;
  constexpr Bits op =
      __builtin_bit_cast(Bits, __kw::NumericOp{__which, __kw::Number::f32, __kw::Number::f32,
                                               __kw::Rounding::rn, __kw::kApproximate | vendor});
  return __kw_bits<float>(__kw_numeric(op, __kw_bits<Bits>(a), __kw_bits<Bits>(b), 0));
}
#define __KW_APPROXIMATE(name, ...) __kw_approximate<__kw::Arithmetic::name>(__VA_ARGS__)

// Built as the vendors build them, so that the rounding of the scaled argument shows.
__KW_INLINE float __expf(float x) { return __KW_APPROXIMATE(ex2, x * 1.44269504f); }
__KW_INLINE float __exp10f(float x) { return __KW_APPROXIMATE(ex2, x * 3.32192809f); }
__KW_INLINE float __log2f(float x) { return __KW_APPROXIMATE(lg2, x); }
__KW_INLINE float __sinf(float x) { return __KW_APPROXIMATE(sin, x); }
__KW_INLINE float __cosf(float x) { return __KW_APPROXIMATE(cos, x); }
__KW_INLINE float __logf(float x) { return logf(x); }
__KW_INLINE float __log10f(float x) { return log10f(x); }
__KW_INLINE float __powf(float x, float y) { return powf(x, y); }
__KW_INLINE float __fdividef(float x, float y) { return x / y; }
__KW_INLINE float __tanf(float x) { return __sinf(x) * __KW_APPROXIMATE(rcp, __cosf(x)); }
__KW_INLINE float __frsqrt_rn(float x) { return __KW_APPROXIMATE(rsqrt, x); }
__KW_INLINE float __saturatef(float x) { return x > 0 ? (x < 1 ? x : 1) : 0; }
__KW_INLINE float fdividef(float x, float y) { return x / y; }

template <class To, class From>
__KW_INLINE To __kw_compute(__kw::NumericOp op, From a, From b = 0, From c = 0) {
  using Bits = unsigned long long;
  return __kw_bits<To>(__kw_numeric(__kw_bits<Bits>(op), __kw_bits<Bits>(a), __kw_bits<Bits>(b),
                                    __kw_bits<Bits>(c)));
}

#define __KW_OP(arithmetic, result, source, rounding)                        \
  {__kw::Arithmetic::arithmetic, __kw::Number::result, __kw::Number::source, \
   __kw::Rounding::rounding, 0}
#define __KW_ROUNDED(name, To, parameters, nearest, arithmetic, result, source, ...) \
  __KW_INLINE To name##_rn parameters { return nearest; }                            \
  __KW_INLINE To name##_rz parameters {                                              \
    return __kw_compute<To>(__KW_OP(arithmetic, result, source, rz), __VA_ARGS__);   \
  }                                                                                  \
  __KW_INLINE To name##_rd parameters {                                              \
    return __kw_compute<To>(__KW_OP(arithmetic, result, source, rm), __VA_ARGS__);   \
  }                                                                                  \
  __KW_INLINE To name##_ru parameters {                                              \
    return __kw_compute<To>(__KW_OP(arithmetic, result, source, rp), __VA_ARGS__);   \
  }

#define __KW_ARITHMETIC(prefix, fused, T, type)                            \
  __KW_ROUNDED(prefix##add, T, (T a, T b), a + b, add, type, type, a, b)   \
  __KW_ROUNDED(prefix##sub, T, (T a, T b), a - b, sub, type, type, a, b)   \
  __KW_ROUNDED(prefix##mul, T, (T a, T b), (a * b), mul, type, type, a, b) \
  __KW_ROUNDED(prefix##div, T, (T a, T b), a / b, div, type, type, a, b)   \
  __KW_ROUNDED(prefix##rcp, T, (T a), 1 / a, rcp, type, type, a)           \
  __KW_ROUNDED(prefix##sqrt, T, (T a), sqrt(a), sqrt, type, type, a)       \
  __KW_ROUNDED(fused, T, (T a, T b, T c), fma(a, b, c), fma, type, type, a, b, c)
__KW_ARITHMETIC(__f, __fmaf, float, f32)
__KW_ARITHMETIC(__d, __fma, double, f64)
__KW_ROUNDED(__double2float, float, (double x), x, convert, f32, f64, x)

// The translator makes a cast to an integer saturate, as the hardware's does.
#define __KW_CONVERSIONS(F, float_type, name, I, integer_type)   \
  __KW_INLINE I __##F##2##name##_rn(F x) { return (I)rint(x); }  \
  __KW_INLINE I __##F##2##name##_rz(F x) { return (I)x; }        \
  __KW_INLINE I __##F##2##name##_rd(F x) { return (I)floor(x); } \
  __KW_INLINE I __##F##2##name##_ru(F x) { return (I)ceil(x); }  \
  __KW_ROUNDED(__##name##2##F, F, (I x), x, convert, float_type, integer_type, x)
__KW_CONVERSIONS(float, f32, int, int, s32)
__KW_CONVERSIONS(float, f32, uint, unsigned, u32)
__KW_CONVERSIONS(float, f32, ll, long long, s64)
__KW_CONVERSIONS(float, f32, ull, unsigned long long, u64)
__KW_CONVERSIONS(double, f64, int, int, s32)
__KW_CONVERSIONS(double, f64, uint, unsigned, u32)
__KW_CONVERSIONS(double, f64, ll, long long, s64)
__KW_CONVERSIONS(double, f64, ull, unsigned long long, u64)
