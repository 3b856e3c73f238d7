#include <llvm/IR/IntrinsicInst.h>

#include <optional>

#include "emulator/hooks.h"
#include "emulator/translate/passes.h"

namespace kw::emulator {
namespace {

std::optional<FloatOp> float_op(const llvm::Instruction& instruction) {
  const llvm::Type* type = instruction.getType()->getScalarType();
  const bool wide = type->isDoubleTy();
  if (!wide && !type->isFloatTy()) return std::nullopt;
  const unsigned opcode = instruction.getOpcode();
  if (opcode == llvm::Instruction::FAdd || opcode == llvm::Instruction::FSub) {
    return wide ? FloatOp::f64_add : FloatOp::f32_add;
  }
  if (opcode == llvm::Instruction::FMul) return wide ? FloatOp::f64_mul : FloatOp::f32_mul;
  const auto* intrinsic = llvm::dyn_cast<llvm::IntrinsicInst>(&instruction);
  if (intrinsic == nullptr || (intrinsic->getIntrinsicID() != llvm::Intrinsic::fma &&
                               intrinsic->getIntrinsicID() != llvm::Intrinsic::fmuladd)) {
    return std::nullopt;
  }
  return wide ? FloatOp::f64_fma : FloatOp::f32_fma;
}

}  // namespace

void count_float_ops(llvm::Function& entry) {
  for (llvm::BasicBlock& block : entry) {
    decltype(BlockState::float_ops) counts = {};
    for (const llvm::Instruction& instruction : block) {
      const std::optional<FloatOp> op = float_op(instruction);
      if (!op) continue;
      const auto* vector = llvm::dyn_cast<llvm::FixedVectorType>(instruction.getType());
      counts[static_cast<std::size_t>(*op)] += vector != nullptr ? vector->getNumElements() : 1;
    }
    Builder builder(block.getTerminator());
    for (std::size_t op = 0; op < counts.size(); ++op) {
      if (counts[op] == 0) continue;
      add_to(
          builder,
          field(builder, entry.getArg(1), offsetof(BlockState, float_ops) + op * sizeof counts[0]),
          builder.getInt64(counts[op]));
    }
  }
}

}  // namespace kw::emulator
