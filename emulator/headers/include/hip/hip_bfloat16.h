// HIP's older bfloat16, which has operators but no intrinsics.
#pragma once

#include "hip_fp16.h"

struct hip_bfloat16 {
  unsigned short data;

  hip_bfloat16() = default;
  explicit __KW_HOST_TOO hip_bfloat16(float x) : data(__kw_narrow<__kw::Number::bf16>(x)) {}
  __KW_HOST_TOO operator float() const { return __kw_widen<__kw::Number::bf16>(data); }
  __KW_HOST_TOO hip_bfloat16& operator=(float x) { return *this = hip_bfloat16(x); }
  static __KW_HOST_TOO hip_bfloat16 round_to_bfloat16(float x) { return hip_bfloat16(x); }
};

#define __KW_BFLOAT16_OPERATOR(op)                                       \
  __KW_INLINE hip_bfloat16 operator op(hip_bfloat16 a, hip_bfloat16 b) { \
    return hip_bfloat16((float)a op(float) b);                           \
  }                                                                      \
  __KW_INLINE hip_bfloat16& operator op##=(hip_bfloat16 & a, hip_bfloat16 b) { return a = a op b; }
__KW_BFLOAT16_OPERATOR(+)
__KW_BFLOAT16_OPERATOR(-)
__KW_BFLOAT16_OPERATOR(*)
__KW_BFLOAT16_OPERATOR(/)
__KW_INLINE hip_bfloat16 operator-(hip_bfloat16 a) { return hip_bfloat16(-(float)a); }
