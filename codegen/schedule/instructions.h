#pragma once

#include "codegen/fusion/group.h"

// Rough counts of machine instructions, as NVIDIA's compiler emits them under strict math.
namespace kw {

/// A position's quotient and remainder by a constant, and its product with a stride.
inline constexpr double kDivisionInstructions = 4;

/// Of an elementwise op other than a cast, or for each term of a reduction.
double instructions_of(OpCode op, DType operand);
/// For one element. A load counts only what unpacks it.
double instructions_of(const Group& group, const Value& value);

struct StateInstructions {
  double term = 1;
  /// Once for all the terms of an iteration.
  double update = 0;
  double merge = 1;
};

StateInstructions instructions_of(const Reducer& reducer);

}  // namespace kw
