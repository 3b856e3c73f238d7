#pragma once

#define __KW_CUB hipcub
#include <kw_collectives.h>
