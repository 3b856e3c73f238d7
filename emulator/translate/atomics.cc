#include <llvm/IR/InstIterator.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/LowerAtomic.h>

#include <bit>

#include "emulator/hooks.h"
#include "emulator/translate/passes.h"

namespace kw::emulator {
namespace {

NumericOp operation_of(const llvm::AtomicRMWInst& update) {
  const llvm::Type& type = *update.getType();
  Number number = type.isBFloatTy() ? Number::bf16 : Number::f16;
  if (type.isFloatTy()) number = Number::f32;
  if (type.isDoubleTy()) number = Number::f64;
  Arithmetic arithmetic = Arithmetic::add;
  if (update.getOperation() == llvm::AtomicRMWInst::FMin) arithmetic = Arithmetic::min;
  if (update.getOperation() == llvm::AtomicRMWInst::FMax) arithmetic = Arithmetic::max;
  return {arithmetic, number, number};
}

}  // namespace

bool call_float_atomics(llvm::Function& entry) {
  bool found = false;
  for (llvm::Instruction& instruction : llvm::make_early_inc_range(llvm::instructions(entry))) {
    auto* update = llvm::dyn_cast<llvm::AtomicRMWInst>(&instruction);
    if (update == nullptr || !update->isFloatingPointOperation()) continue;
    Builder builder(update);
    llvm::Type* bits = builder.getIntNTy(update->getType()->getScalarSizeInBits());
    llvm::Value* before = call(
        builder, "__kw_float_atomic", builder.getInt64Ty(),
        {entry.getArg(0), builder.getInt64(std::bit_cast<std::uint64_t>(operation_of(*update))),
         update->getPointerOperand(),
         builder.CreateZExt(builder.CreateBitCast(update->getValOperand(), bits),
                            builder.getInt64Ty())});
    update->replaceAllUsesWith(
        builder.CreateBitCast(builder.CreateTrunc(before, bits), update->getType()));
    update->eraseFromParent();
    found = true;
  }
  return found;
}

void unlock_atomics(llvm::Function& entry) {
  std::vector<llvm::AtomicRMWInst*> updates;
  for (llvm::Instruction& instruction : llvm::instructions(entry)) {
    auto* update = llvm::dyn_cast<llvm::AtomicRMWInst>(&instruction);
    if (update != nullptr && !update->isFloatingPointOperation()) updates.push_back(update);
  }
  for (llvm::AtomicRMWInst* locked : llvm::reverse(updates)) {
    Builder builder(locked);
    llvm::Value* is_alone = builder.CreateIsNotNull(load_constant(
        builder, builder.getInt32Ty(), entry.getArg(1), offsetof(BlockState, is_alone)));
    llvm::Instruction* alone = nullptr;
    llvm::Instruction* among_others = nullptr;
    llvm::SplitBlockAndInsertIfThenElse(is_alone, locked, &alone, &among_others);
    builder.SetInsertPoint(locked);
    llvm::PHINode* before = builder.CreatePHI(locked->getType(), 2);
    locked->replaceAllUsesWith(before);
    locked->moveBefore(among_others);
    auto* plain = llvm::cast<llvm::AtomicRMWInst>(locked->clone());
    plain->insertBefore(alone);
    before->addIncoming(locked, locked->getParent());
    before->addIncoming(plain, plain->getParent());
    llvm::lowerAtomicRMWInst(plain);
  }
}

}  // namespace kw::emulator
