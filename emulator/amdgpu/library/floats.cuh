// `ocml`, and the instructions on floats. A half is computed as a float.
#pragma once

#include "emulator/amdgpu/library/hooks.cuh"
#include "emulator/math_functions.h"

using Halves = Vector<f16, 2>;
/// `ocml` returns a second result through such a pointer.
template <class T>
using Private = __attribute__((address_space(5))) T*;

#define KW_UNARY_HALVES(name)                                                 \
  KW_EXPORT f16 __ocml_##name##_f16(f16 x) { return __ocml_##name##_f32(x); } \
  KW_EXPORT Halves __ocml_##name##_2f16(Halves x) {                           \
    return {__ocml_##name##_f16(x[0]), __ocml_##name##_f16(x[1])};            \
  }
#define KW_UNARY(name, single, wide)                          \
  KW_EXPORT f64 __ocml_##name##_f64(f64 x) { return wide; }   \
  KW_EXPORT f32 __ocml_##name##_f32(f32 x) { return single; } \
  KW_UNARY_HALVES(name)
#define KW_BINARY(name, single, wide)                                \
  KW_EXPORT f64 __ocml_##name##_f64(f64 x, f64 y) { return wide; }   \
  KW_EXPORT f32 __ocml_##name##_f32(f32 x, f32 y) { return single; } \
  KW_EXPORT f16 __ocml_##name##_f16(f16 x, f16 y) { return __ocml_##name##_f32(x, y); }

#define KW_UNARY_OF_HOST(name)                       \
  KW_EXPORT __attribute__((const)) f32 name##f(f32); \
  KW_EXPORT __attribute__((const)) f64 name(f64);    \
  KW_UNARY(name, name##f(x), name(x))
#define KW_BINARY_OF_HOST(name)                           \
  KW_EXPORT __attribute__((const)) f32 name##f(f32, f32); \
  KW_EXPORT __attribute__((const)) f64 name(f64, f64);    \
  KW_BINARY(name, name##f(x, y), name(x, y))
#define KW_UNARY_BUILTIN(name) KW_UNARY(name, __builtin_##name##f(x), __builtin_##name(x))
#define KW_BINARY_BUILTIN(name) KW_BINARY(name, __builtin_##name##f(x, y), __builtin_##name(x, y))
KW_UNARY_LIBM(KW_UNARY_OF_HOST)
KW_BINARY_LIBM(KW_BINARY_OF_HOST)
KW_UNARY_INSTRUCTIONS(KW_UNARY_BUILTIN)
KW_BINARY_INSTRUCTIONS(KW_BINARY_BUILTIN)

/// The argument is brought exactly to where the sine's is small, so that its zeros are exact.
KW_LOCAL f64 sine_of_half_turns(f64 x) {
  const f64 whole = __builtin_rint(x);
  const f64 sine = sin((x - whole) * 3.14159265358979323846);
  return fmod(whole, 2) != 0 ? -sine : sine;
}

#define KW_UNARY_IN_DOUBLE(name, formula) KW_UNARY(name, __ocml_##name##_f64(x), formula)
KW_UNARY_IN_DOUBLE(rsqrt, 1 / __builtin_sqrt(x))
KW_UNARY_IN_DOUBLE(rcbrt, 1 / cbrt(x))
KW_UNARY_IN_DOUBLE(ncdf, erfc(x * -0.70710678118654752) / 2)
KW_UNARY_IN_DOUBLE(sinpi, sine_of_half_turns(x))
KW_UNARY_IN_DOUBLE(cospi, sine_of_half_turns(0.5 - __builtin_fabs(remainder(x, 2))))
KW_BINARY(rhypot, __ocml_rhypot_f64(x, y), 1 / hypot(x, y))

#define KW_OF_ANY_WIDTH(T)                                                                         \
  KW_EXPORT int __ocml_isnan_##T(T x) { return __builtin_isnan(x); }                               \
  KW_EXPORT int __ocml_isinf_##T(T x) { return __builtin_isinf(x); }                               \
  KW_EXPORT int __ocml_isfinite_##T(T x) { return __builtin_isfinite(x); }                         \
  KW_EXPORT int __ocml_signbit_##T(T x) { return __builtin_signbit((f64)x); }                      \
  KW_EXPORT T __ocml_fma_##T(T a, T b, T c) { return __builtin_elementwise_fma(a, b, c); }         \
  KW_EXPORT T __ocml_pown_##T(T x, int n) { return pow(x, n); }                                    \
  KW_EXPORT T __ocml_ldexp_##T(T x, int n) { return __builtin_ldexp(x, n); }                       \
  KW_EXPORT T __ocml_scalbn_##T(T x, int n) { return __builtin_ldexp(x, n); }                      \
  KW_EXPORT int __ocml_ilogb_##T(T x) {                                                            \
    return x != x ? __INT_MAX__                                                                    \
                  : (int)__builtin_fmin(__builtin_fmax(logb(x), -__INT_MAX__), __INT_MAX__);       \
  }                                                                                                \
  KW_EXPORT T __ocml_len3_##T(T a, T b, T c) { return hypot(hypot(a, b), c); }                     \
  KW_EXPORT T __ocml_rlen3_##T(T a, T b, T c) { return 1 / hypot(hypot(a, b), c); }                \
  KW_EXPORT T __ocml_len4_##T(T a, T b, T c, T d) { return hypot(hypot(a, b), hypot(c, d)); }      \
  KW_EXPORT T __ocml_rlen4_##T(T a, T b, T c, T d) { return 1 / hypot(hypot(a, b), hypot(c, d)); } \
  KW_EXPORT T __ocml_sincos_##T(T x, Private<T> cosine) {                                          \
    *cosine = __ocml_cos_##T(x);                                                                   \
    return __ocml_sin_##T(x);                                                                      \
  }                                                                                                \
  KW_EXPORT T __ocml_sincospi_##T(T x, Private<T> cosine) {                                        \
    *cosine = __ocml_cospi_##T(x);                                                                 \
    return __ocml_sinpi_##T(x);                                                                    \
  }                                                                                                \
  KW_EXPORT T __ocml_modf_##T(T x, Private<T> whole) {                                             \
    *whole = __builtin_trunc(x);                                                                   \
    return __builtin_copysign(__builtin_isinf(x) ? 0 : x - __builtin_trunc(x), x);                 \
  }
KW_OF_ANY_WIDTH(f16)
KW_OF_ANY_WIDTH(f32)
KW_OF_ANY_WIDTH(f64)

KW_EXPORT Halves __ocml_fma_2f16(Halves a, Halves b, Halves c) {
  return __builtin_elementwise_fma(a, b, c);
}
KW_EXPORT Vector<short, 2> __ocml_isnan_2f16(Halves x) { return x != x; }
KW_EXPORT Vector<short, 2> __ocml_isinf_2f16(Halves x) {
  return __builtin_elementwise_abs(x) == (f16)__builtin_inf();
}

KW_EXPORT f32 __ockl_fdot2(Halves a, Halves b, f32 sum, bool saturate) {
  const f32 result = (f64)a[0] * b[0] + (f64)a[1] * b[1] + sum;
  return saturate ? __builtin_fminf(__builtin_fmaxf(result, 0), 1) : result;
}
KW_EXPORT f32 amdgcn_fdot2(Halves a, Halves b, f32 sum, bool saturate) {
  return __ockl_fdot2(a, b, sum, saturate);
}
KW_EXPORT f32 amdgcn_fmed3_f32(f32 a, f32 b, f32 c) {
  const f32 least = __builtin_fminf(a, b);
  if (a != a || b != b || c != c) return __builtin_fminf(least, c);
  return __builtin_fmaxf(least, __builtin_fminf(__builtin_fmaxf(a, b), c));
}

template <class To, class From>
KW_LOCAL To numeric(NumericOp op, From a, From b = 0, From c = 0) {
  return bits_as<To>(
      __kw_numeric(bits_as<u64>(op), bits_as<u64>(a), bits_as<u64>(b), bits_as<u64>(c)));
}

#define KW_ROUNDED(suffix, rounding, T, name, parameters, ...)                         \
  KW_EXPORT T __ocml_##name##_##suffix##_##T parameters {                              \
    return numeric<T>({Arithmetic::name, Number::T, Number::T, Rounding::rounding, 0}, \
                      __VA_ARGS__);                                                    \
  }
#define KW_ROUNDED_OF(suffix, rounding, T)               \
  KW_ROUNDED(suffix, rounding, T, add, (T a, T b), a, b) \
  KW_ROUNDED(suffix, rounding, T, sub, (T a, T b), a, b) \
  KW_ROUNDED(suffix, rounding, T, mul, (T a, T b), a, b) \
  KW_ROUNDED(suffix, rounding, T, div, (T a, T b), a, b) \
  KW_ROUNDED(suffix, rounding, T, sqrt, (T a), a)        \
  KW_ROUNDED(suffix, rounding, T, fma, (T a, T b, T c), a, b, c)
#define KW_CONVERSION(suffix, rounding, To, from, From)                                            \
  KW_EXPORT To __ocml_cvt##suffix##_##To##_##from(From x) {                                        \
    return numeric<To>({Arithmetic::convert, Number::To, Number::from, Rounding::rounding, 0}, x); \
  }
#define KW_DIRECTION(suffix, rounding)                 \
  KW_ROUNDED_OF(suffix, rounding, f32)                 \
  KW_ROUNDED_OF(suffix, rounding, f64)                 \
  KW_CONVERSION(suffix, rounding, f16, f32, f32)       \
  KW_CONVERSION(suffix, rounding, f32, f64, f64)       \
  KW_CONVERSION(suffix, rounding, f32, s32, int)       \
  KW_CONVERSION(suffix, rounding, f32, u32, u32)       \
  KW_CONVERSION(suffix, rounding, f32, s64, long long) \
  KW_CONVERSION(suffix, rounding, f32, u64, u64)       \
  KW_CONVERSION(suffix, rounding, f64, s64, long long) \
  KW_CONVERSION(suffix, rounding, f64, u64, u64)
KW_DIRECTION(rte, rn)
KW_DIRECTION(rtz, rz)
KW_DIRECTION(rtn, rm)
KW_DIRECTION(rtp, rp)

KW_EXPORT Halves amdgcn_cvt_pkrtz(f32 low, f32 high) {
  return {__ocml_cvtrtz_f16_f32(low), __ocml_cvtrtz_f16_f32(high)};
}

// The hardware's approximate instructions, and the fast functions as `ocml` builds them from those,
// so that the rounding of a scaled argument shows.
#define KW_APPROXIMATE(name, arithmetic)                                                 \
  KW_EXPORT f32 name(f32 x) {                                                            \
    return numeric<f32>({Arithmetic::arithmetic, Number::f32, Number::f32, Rounding::rn, \
                         kApproximate | kOneUlp | kFlushSubnormals},                     \
                        x);                                                              \
  }
KW_APPROXIMATE(amdgcn_rcp_f32, rcp)
KW_APPROXIMATE(amdgcn_rsq_f32, rsqrt)
KW_APPROXIMATE(amdgcn_sqrt_f32, sqrt)
KW_APPROXIMATE(amdgcn_exp2_f32, ex2)
KW_APPROXIMATE(amdgcn_log_f32, lg2)
KW_APPROXIMATE(__ocml_native_recip_f32, rcp)
KW_APPROXIMATE(__ocml_native_rsqrt_f32, rsqrt)
KW_APPROXIMATE(__ocml_native_exp2_f32, ex2)
KW_APPROXIMATE(__ocml_native_log2_f32, lg2)
KW_APPROXIMATE(__ocml_native_sin_f32, sin)
KW_APPROXIMATE(__ocml_native_cos_f32, cos)
KW_EXPORT f32 __ocml_native_sqrt_f32(f32 x) { return __builtin_sqrtf(x); }
KW_EXPORT f32 __ocml_native_exp_f32(f32 x) { return amdgcn_exp2_f32(x * 1.44269504F); }
KW_EXPORT f32 __ocml_native_exp10_f32(f32 x) { return amdgcn_exp2_f32(x * 3.32192809F); }
KW_EXPORT f32 __ocml_native_log_f32(f32 x) { return amdgcn_log_f32(x) * 0.693147181F; }
KW_EXPORT f32 __ocml_native_log10_f32(f32 x) { return amdgcn_log_f32(x) * 0.301029996F; }
KW_EXPORT f16 amdgcn_rcp_f16(f16 x) { return 1 / (f32)x; }
