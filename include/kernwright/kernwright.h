#pragma once

// The whole public interface, but for gtest.h.
#include "kernwright/argument.h"
#include "kernwright/bench.h"
#include "kernwright/builder.h"
#include "kernwright/callable.h"
#include "kernwright/device.h"
#include "kernwright/error.h"
#include "kernwright/executable.h"
#include "kernwright/foreign.h"
#include "kernwright/health.h"
#include "kernwright/kernel.h"
#include "kernwright/profile.h"
#include "kernwright/result.h"
#include "kernwright/stages.h"
#include "kernwright/tune.h"
#include "kernwright/types.h"
#include "kernwright/verify.h"
