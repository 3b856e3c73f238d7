#pragma once

#include "hip_fp16.h"

#define __KW_ONE __hip_bfloat16
#define __KW_TWO __hip_bfloat162
#define __KW_NUMBER bf16
#define __KW_NAME(a, b) a##bfloat16##b
#define __KW_PAIR_NAME(a, b) a##bfloat162##b
#include "../kw_narrow_float.h"
