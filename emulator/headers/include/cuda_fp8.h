#pragma once

#include "cuda_bf16.h"

typedef unsigned char __nv_fp8_storage_t;
typedef unsigned short __nv_fp8x2_storage_t;
typedef unsigned int __nv_fp8x4_storage_t;
enum __nv_saturation_t { __NV_NOSAT, __NV_SATFINITE };
enum __nv_fp8_interpretation_t { __NV_E4M3, __NV_E5M2 };

#define __KW_FP8(name, format)                                                     \
  struct name {                                                                    \
    __nv_fp8_storage_t __x;                                                        \
    name() = default;                                                              \
    template <class _T>                                                            \
    explicit __KW_INLINE name(_T x)                                                \
        : __x(__kw_compute<unsigned char>(                                         \
              {__kw::Arithmetic::convert, __kw::Number::format, __kw::Number::f64, \
               __kw::Rounding::rn, __kw::kSaturateFinite},                         \
              (double)x)) {}                                                       \
    explicit __KW_INLINE operator float() const {                                  \
      return __kw_compute<float>(__KW_OP(convert, f32, format, rn), __x);          \
    }                                                                              \
    explicit __KW_INLINE operator double() const { return (float)*this; }          \
    explicit __KW_INLINE operator __half() const { return (float)*this; }          \
    explicit __KW_INLINE operator __nv_bfloat16() const { return (float)*this; }   \
  };
__KW_FP8(__nv_fp8_e4m3, e4m3)
__KW_FP8(__nv_fp8_e5m2, e5m2)

__KW_INLINE __nv_fp8_storage_t __nv_cvt_double_to_fp8(double x, __nv_saturation_t saturation,
                                                      __nv_fp8_interpretation_t format) {
  // Halfway past the largest value, a tie goes to the even side: down in e4m3, up in e5m2.
  const bool overflows = format == __NV_E4M3 ? fabs(x) > 464 : fabs(x) >= 61440;
  if (overflows && saturation == __NV_NOSAT)
    return (x < 0 ? 0x80 : 0) | (format == __NV_E4M3 ? 0x7f : 0x7c);
  return format == __NV_E4M3 ? __nv_fp8_e4m3(x).__x : __nv_fp8_e5m2(x).__x;
}

#define __KW_TO_FP8(name, One, Two, Value)                                        \
  __KW_INLINE __nv_fp8x2_storage_t __nv_cvt_##name##_to_fp8x2(                    \
      Two pair, __nv_saturation_t saturation, __nv_fp8_interpretation_t format) { \
    const Value v = pair;                                                         \
    return __nv_cvt_double_to_fp8((One)v.x, saturation, format) |                 \
           __nv_cvt_double_to_fp8((One)v.y, saturation, format) << 8;             \
  }
__KW_TO_FP8(double2, double, double2, double2)
__KW_TO_FP8(float2, float, float2, float2)
__KW_TO_FP8(halfraw2, float, __half2_raw, __half2)
__KW_TO_FP8(bfloat16raw2, float, __nv_bfloat162_raw, __nv_bfloat162)

__KW_INLINE __nv_fp8_storage_t __nv_cvt_float_to_fp8(float x, __nv_saturation_t saturation,
                                                     __nv_fp8_interpretation_t format) {
  return __nv_cvt_double_to_fp8(x, saturation, format);
}
__KW_INLINE __nv_fp8_storage_t __nv_cvt_halfraw_to_fp8(__half_raw x, __nv_saturation_t saturation,
                                                       __nv_fp8_interpretation_t format) {
  return __nv_cvt_float_to_fp8(__half(x), saturation, format);
}
__KW_INLINE __nv_fp8_storage_t __nv_cvt_bfloat16raw_to_fp8(__nv_bfloat16_raw x,
                                                           __nv_saturation_t saturation,
                                                           __nv_fp8_interpretation_t format) {
  return __nv_cvt_float_to_fp8(__nv_bfloat16(x), saturation, format);
}

__KW_INLINE __half_raw __nv_cvt_fp8_to_halfraw(__nv_fp8_storage_t x,
                                               __nv_fp8_interpretation_t format) {
  return format == __NV_E4M3 ? __half(__kw_bits<__nv_fp8_e4m3>(x).operator float())
                             : __half(__kw_bits<__nv_fp8_e5m2>(x).operator float());
}
__KW_INLINE __half2_raw __nv_cvt_fp8x2_to_halfraw2(__nv_fp8x2_storage_t x,
                                                   __nv_fp8_interpretation_t format) {
  return {__nv_cvt_fp8_to_halfraw(x, format).x, __nv_cvt_fp8_to_halfraw(x >> 8, format).x};
}
