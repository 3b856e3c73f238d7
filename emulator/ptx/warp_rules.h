#pragma once

#include "emulator/ptx/instruction.h"

namespace kw::emulator::ptx {

/// Gives an i64. With a null `mask`, it is among the converged lanes.
llvm::Value* warp_operation(Builder& builder, WarpOp op, llvm::Value* mask, llvm::Value* value,
                            llvm::Value* source_lane = nullptr);

}  // namespace kw::emulator::ptx
