#pragma once

#include "cuda_fp16.h"

#define __CUDA_BF16_TYPES_EXIST__
#ifdef __HIP__
#define __KW_ONE __hip_bfloat16
#define __KW_TWO __hip_bfloat162
#else
#define __KW_ONE __nv_bfloat16
#define __KW_TWO __nv_bfloat162
#endif
#define __KW_NUMBER bf16
#define __KW_NAME(a, b) a##bfloat16##b
#define __KW_PAIR_NAME(a, b) a##bfloat162##b
#include "kw_narrow_float.h"

#ifdef __HIP__
typedef __hip_bfloat16 __nv_bfloat16;
typedef __hip_bfloat162 __nv_bfloat162;
#endif
typedef __nv_bfloat16 nv_bfloat16;
typedef __nv_bfloat162 nv_bfloat162;

#define CUDART_INF_BF16 __ushort_as_bfloat16(0x7f80)
#define CUDART_NAN_BF16 __ushort_as_bfloat16(0x7fff)
#define CUDART_MAX_NORMAL_BF16 __ushort_as_bfloat16(0x7f7f)
#define CUDART_ZERO_BF16 __ushort_as_bfloat16(0)
#define CUDART_ONE_BF16 __ushort_as_bfloat16(0x3f80)
