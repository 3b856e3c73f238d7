#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InstIterator.h>

#include "emulator/hooks.h"
#include "emulator/translate/passes.h"

// In PTX an address is an integer, which hides what it points into. Where it is computed from that
// of a local variable, the arithmetic is redone on the pointer. An access through it is then
// checked against that variable's bounds, and the variable can live in registers.
namespace kw::emulator {
namespace {

/// What `user` adds to `address`, or null if it does something else.
llvm::Value* offset_added(llvm::Instruction& user, llvm::PtrToIntInst& address) {
  if (!llvm::isa<llvm::BinaryOperator>(user)) return nullptr;
  const bool is_first = user.getOperand(0) == &address;
  llvm::Value* other = user.getOperand(is_first ? 1 : 0);
  // The difference of two addresses is none.
  if (llvm::isa<llvm::PtrToIntInst>(other)) return nullptr;
  if (user.getOpcode() == llvm::Instruction::Add) return other;
  const auto* constant = llvm::dyn_cast<llvm::ConstantInt>(other);
  if (constant == nullptr || !is_first) return nullptr;
  if (user.getOpcode() == llvm::Instruction::Sub) return Builder(&user).CreateNeg(other);
  const llvm::Align alignment =
      address.getPointerOperand()->getPointerAlignment(user.getDataLayout());
  return user.getOpcode() == llvm::Instruction::Or && constant->getValue().ult(alignment.value())
             ? other
             : nullptr;
}

}  // namespace

bool recover_local_pointers(llvm::Function& function) {
  std::vector<llvm::PtrToIntInst*> addresses;
  for (llvm::Instruction& instruction : llvm::instructions(function)) {
    auto* address = llvm::dyn_cast<llvm::PtrToIntInst>(&instruction);
    if (address != nullptr &&
        llvm::isa<llvm::AllocaInst>(llvm::getUnderlyingObject(address->getPointerOperand(), 0))) {
      addresses.push_back(address);
    }
  }
  bool changed = false;
  while (!addresses.empty()) {
    llvm::PtrToIntInst& address = *addresses.back();
    addresses.pop_back();
    llvm::Value* pointer = address.getPointerOperand();
    for (llvm::User* use : llvm::make_early_inc_range(address.users())) {
      auto& user = *llvm::cast<llvm::Instruction>(use);
      llvm::Value* replacement = user.getType() == pointer->getType() ? pointer : nullptr;
      if (llvm::Value* offset = offset_added(user, address)) {
        Builder builder(&user);
        replacement = builder.CreatePtrToInt(builder.CreatePtrAdd(pointer, offset), user.getType());
        addresses.push_back(llvm::cast<llvm::PtrToIntInst>(replacement));
      } else if (replacement == nullptr || !llvm::isa<llvm::IntToPtrInst>(user)) {
        continue;
      }
      user.replaceAllUsesWith(replacement);
      user.eraseFromParent();
      changed = true;
    }
    if (!address.use_empty()) continue;
    address.eraseFromParent();
    changed = true;
  }
  return changed;
}

}  // namespace kw::emulator
