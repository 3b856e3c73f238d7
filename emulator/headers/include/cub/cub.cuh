#pragma once

#include <cuda_bf16.h>

#define __KW_CUB cub
#define CUB_VERSION 200800
#include <kw_collectives.h>
