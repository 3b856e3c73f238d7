#pragma once

#include "emulator/ptx/instruction.h"

// What the rules for numbers have in common.
namespace kw::emulator::ptx {

/// Unsigned.
llvm::Value* at_most(Builder& builder, llvm::Value* value, std::uint64_t limit);
/// Holds a signed value within the range of a narrower integer.
llvm::Value* saturated(Builder& builder, llvm::Value* value, unsigned bits, bool is_signed);

/// `.ftz`, `.sat` and their kin, as NumericOp::flags.
unsigned take_flags(Instruction& in);
std::optional<Rounding> take_rounding(Instruction& in);

/// One lane of a float instruction or a conversion, from bits to `bits` bits. The common cases are
/// host instructions, and the rest call `evaluate`. With `may_fuse`, a product may be left
/// unrounded in a sum, as ptxas leaves it where neither instruction names a rounding.
llvm::Value* compute(Instruction& in, NumericOp op, llvm::ArrayRef<llvm::Value*> operands,
                     unsigned bits, bool may_fuse = false);

}  // namespace kw::emulator::ptx
