#pragma once

#include <array>
#include <cstddef>

#include "harness/oracle/reference/error_model.h"
#include "harness/oracle/reference/tile.h"

namespace kw::reference {

inline constexpr int kMaxOperands = 3;
using OperandTiles = std::array<Tile, kMaxOperands>;

/// An elementwise node, ready to run on tiles.
struct Elementwise {
  ArrayFunction function = nullptr;
  Trend trend = Trend::monotone;
  int operand_count = 0;
  std::array<Lane, kMaxOperands> lanes = {};
  DType dtype = DType::f32;
  /// Both operands are one node, so they err alike: `d * d` is never negative.
  bool twin_operands = false;
  Slack slack;

  Lane operand_lane() const { return lanes[operand_count - 1]; }
};

/// The op's Intervals, in `result`. Rounding is monotone, so the op applied to the ends of its
/// operands' ranges gives the ends of its own, and exact operands give its very bits.
Tile apply(const Elementwise& op, const OperandTiles& operands, std::size_t count,
           TileStorage& result);

/// Sets element i's range from the op's value at every point where it can be extreme. Slow; for
/// the elements where the ends of the operands' ranges are not enough.
void search_range(const Elementwise& op, const OperandTiles& operands, std::size_t i,
                  const Tile& result);

}  // namespace kw::reference
