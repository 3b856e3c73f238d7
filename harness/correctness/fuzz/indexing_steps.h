#pragma once

#include "harness/correctness/fuzz/dice.h"
#include "harness/correctness/fuzz/op_drawer.h"

namespace kw {

/// A gather, a scatter, a concatenation, a scan, a selection or a matrix product of `x`, with about
/// `most` elements or fewer. Gives `x` back if the one that it draws does not suit it.
NodeId indexing_step(Dice& dice, OpDrawer& ops, NodeId x, std::int64_t most);

}  // namespace kw
