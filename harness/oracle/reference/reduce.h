#pragma once

#include "harness/oracle/reference/tile_program.h"

namespace kw::reference {

/// Reduces `operand` over the sorted `axes` into `out`, in the result's lane. `terms` computes the
/// operand with those axes as its columns.
void reduce(const TileProgram& terms, const TensorType& operand, const IntList& axes,
            const FoldModel& model, const Tile& out);

}  // namespace kw::reference
