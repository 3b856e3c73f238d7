#pragma once

#include "emulator/abi.h"

namespace kw::emulator {

/// How far the vendor lets an approximate instruction stray from `exact`, the true result for the
/// operands `a` and `b`. Zero where the hardware is exact. `exact` is a normal number.
double allowed_error(NumericOp op, double a, double b, double exact);

}  // namespace kw::emulator
