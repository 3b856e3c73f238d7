#pragma once

#include <span>

#include "ir/graph.h"

// A rough idea of each value of a random graph, by which ops are chosen whose results the error
// bounds can decide. It looks only at structure, so it is the same on every machine.
namespace kw {

struct Condition {
  /// Legal kernels may differ in it.
  bool is_inexact = false;
  /// Its magnitude may be far from 1.
  bool is_wild = false;
};

Condition condition_of(const Node& node, std::span<const Condition> operands);

/// Whether the smallest error in a float operand can change the result by a whole step.
bool jumps(const OpDef& op, DType result);

/// Whether the op makes of a large operand an overflow, or a large error.
bool needs_tame_operand(const OpDef& op);

/// Whether that operand of a float op belongs above zero.
bool needs_positive_operand(const OpDef& op, int operand);

}  // namespace kw
