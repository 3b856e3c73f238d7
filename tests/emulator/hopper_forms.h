#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "kernwright/device.h"

// Runs tensor-core instructions and bulk copies on fixed random operands, so that the emulator can
// be compared with a GPU. A form is an instruction's name, and then some numbers:
//
//     mma.SHAPE.row.col.TYPES
//     mma.SHAPE.sp.row.col.TYPES  SELECTOR
//     wmma.SHAPE.A-LAYOUT.B-LAYOUT.C-LAYOUT.TYPES     which also shows the loaded fragments
//     wgmma.SHAPE.TYPES  A-IN-REGISTERS SWIZZLE-MODE START BASE-OFFSET IMMEDIATES...
//     wgmma.SHAPE.sp.TYPES            the same, with the selector as the first immediate
//     <load|multicast|store|OP>.TYPE  ELEMTYPE SWIZZLE FILL START, and for each axis: EXTENT BOX
//                                     STEP CORNER
//     bulk.<store|OP>.TYPE            from shared to global memory
//     pair.INSTRUCTION.TYPE           between the two blocks of a cluster
namespace kw::test {

/// Each of a form's clusters has operands of another kind: small whole numbers, moderate ones, ones
/// of any size, tiny ones, and a few infinities and NaNs.
inline constexpr std::size_t kOperandKinds = 5;

struct FormOptions {
  std::string target = "sm_90a";
  /// Floats lose their signs, so that a product gives the sum of its terms' magnitudes.
  bool magnitudes = false;
};

/// The words that the blocks write, each a part of the same length.
std::vector<std::uint32_t> run_hopper_form(const Device& device, const std::string& text,
                                           const FormOptions& options = {});

}  // namespace kw::test
