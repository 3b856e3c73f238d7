#pragma once

#include "emulator/ptx/instruction.h"

namespace kw::emulator::ptx {

/// Gives an i64. With a null `mask`, it is among the converged lanes.
llvm::Value* warp_operation(Builder& builder, WarpOp op, llvm::Value* mask, llvm::Value* value,
                            llvm::Value* source_lane = nullptr);

/// `__syncwarp()`.
void sync_warp(Builder& builder);
/// Faults unless `row` is aligned to 16 bytes, by making an access that needs that.
void require_aligned_row(Instruction& in, llvm::Value* row);

}  // namespace kw::emulator::ptx
