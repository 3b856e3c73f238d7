#pragma once

#define __CUDA_FP16_TYPES_EXIST__
#define __KW_ONE __half
#define __KW_TWO __half2
#define __KW_NUMBER f16
#define __KW_NAME(a, b) a##half##b
#define __KW_PAIR_NAME(a, b) a##half2##b
#include "kw_narrow_float.h"

typedef __half half;
typedef __half2 half2;
typedef __half nv_half;
typedef __half2 nv_half2;

#define CUDART_INF_FP16 __ushort_as_half(0x7c00)
#define CUDART_NAN_FP16 __ushort_as_half(0x7fff)
#define CUDART_MAX_NORMAL_FP16 __ushort_as_half(0x7bff)
#define CUDART_ZERO_FP16 __ushort_as_half(0)
#define CUDART_ONE_FP16 __ushort_as_half(0x3c00)
