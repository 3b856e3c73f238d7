#pragma once

#define __KW_ONE __half
#define __KW_TWO __half2
#define __KW_NUMBER f16
#define __KW_NAME(a, b) a##half##b
#define __KW_PAIR_NAME(a, b) a##half2##b
#include "../kw_narrow_float.h"

typedef __half half;
typedef __half2 half2;
