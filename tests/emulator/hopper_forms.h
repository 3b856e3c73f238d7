#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "kernwright/device.h"

// Runs tensor-core instructions and bulk copies on fixed random operands, so that the emulator can
// be compared with a GPU. A form is an instruction's name, and then some numbers:
//
//     mma.SHAPE.row.col.TYPES
//     wmma.SHAPE.A-LAYOUT.B-LAYOUT.C-LAYOUT.TYPES     which also shows the loaded fragments
//     wgmma.SHAPE.TYPES  A-IN-REGISTERS SWIZZLE-MODE START BASE-OFFSET IMMEDIATES...
//     load.TYPE, store.TYPE or OP.TYPE  ELEMTYPE SWIZZLE FILL START, then for each axis: EXTENT BOX
//     STEP CORNER bulk.OP.TYPE
namespace kw::test {

/// Each of a form's blocks has operands of another kind: small whole numbers, moderate ones, ones
/// of any size, tiny ones, and a few infinities and NaNs.
inline constexpr std::size_t kOperandKinds = 5;

/// The words that the blocks write, each a part of the same length.
std::vector<std::uint32_t> run_hopper_form(const Device& device, const std::string& text);

}  // namespace kw::test
