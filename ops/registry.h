#pragma once

#include "ir/op_def.h"

namespace kw {

/// Every op of the language.
const OpRegistry& builtin_ops();

/// For any code but those of inputs and composites.
const OpDef& builtin_op(OpCode code);

}  // namespace kw
