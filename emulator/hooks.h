#pragma once

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>

#include "emulator/kernel_record.h"

// Calls from translated code to the functions of execute/symbols.cc.
namespace kw::emulator {

using Builder = llvm::IRBuilder<>;

/// Those of variables, as both vendors number them.
inline constexpr unsigned kSharedAddressSpace = 3;
inline constexpr unsigned kConstantAddressSpace = 4;

inline llvm::CallInst* call(Builder& builder, llvm::StringRef name, llvm::Type* result,
                            llvm::ArrayRef<llvm::Value*> arguments = {}) {
  llvm::SmallVector<llvm::Type*> types;
  for (const llvm::Value* argument : arguments) types.push_back(argument->getType());
  llvm::Module& module = *builder.GetInsertBlock()->getModule();
  return builder.CreateCall(
      module.getOrInsertFunction(name, llvm::FunctionType::get(result, types, false)), arguments);
}

/// Passes the running thread first. A null `result` is void.
inline llvm::CallInst* call_hook(Builder& builder, llvm::StringRef name,
                                 llvm::ArrayRef<llvm::Value*> arguments = {},
                                 llvm::Type* result = nullptr) {
  llvm::SmallVector<llvm::Value*> all = {call(builder, "__kw_thread", builder.getPtrTy())};
  all.append(arguments.begin(), arguments.end());
  return call(builder, name, result == nullptr ? builder.getVoidTy() : result, all);
}

/// The calls in `function` to the function of that name, in the order of the text.
inline std::vector<llvm::CallInst*> calls_to(llvm::Function& function, llvm::StringRef name) {
  std::vector<llvm::CallInst*> calls;
  const llvm::Function* callee = function.getParent()->getFunction(name);
  if (callee == nullptr) return calls;
  for (llvm::BasicBlock& block : function) {
    for (llvm::Instruction& instruction : block) {
      auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
      if (call != nullptr && call->getCalledOperand() == callee) calls.push_back(call);
    }
  }
  return calls;
}

/// The address of a member of ThreadState, BlockState or AccessCache.
inline llvm::Value* field(Builder& builder, llvm::Value* base, std::uint64_t offset) {
  return builder.CreateConstGEP1_64(builder.getInt8Ty(), base, offset);
}

/// Of something that stays the same while the thread runs.
inline llvm::Value* load_constant(Builder& builder, llvm::Type* type, llvm::Value* base,
                                  std::uint64_t offset) {
  llvm::LoadInst* load =
      builder.CreateAlignedLoad(type, field(builder, base, offset), llvm::Align(1));
  load->setMetadata(llvm::LLVMContext::MD_invariant_load,
                    llvm::MDNode::get(type->getContext(), {}));
  return load;
}

inline void add_to(Builder& builder, llvm::Value* total, llvm::Value* amount) {
  builder.CreateStore(builder.CreateAdd(builder.CreateLoad(amount->getType(), total), amount),
                      total);
}

inline constexpr llvm::StringRef kGarbageSource = "__kw_garbage";

/// What a register or a local variable holds before it is written. Left undefined, the optimiser
/// would give it whatever value suits, and that is mostly the one that the kernel forgot.
inline llvm::Value* garbage_bits(Builder& builder, unsigned bits) {
  llvm::CallInst* byte = call(builder, kGarbageSource, builder.getInt8Ty());
  byte->setDoesNotAccessMemory();
  byte->setDoesNotThrow();
  byte->addFnAttr(llvm::Attribute::WillReturn);
  llvm::Value* wide = builder.CreateZExtOrTrunc(byte, builder.getIntNTy(bits));
  if (bits <= 8) return wide;
  return builder.CreateMul(wide, builder.getInt(llvm::APInt::getSplat(bits, llvm::APInt(8, 1))));
}

/// On memory of the emulator's own, which needs no garbage.
inline constexpr llvm::StringRef kScratchMetadata = "kw.scratch";
inline constexpr llvm::StringRef kSpaceMetadata = "kw.space";
inline constexpr llvm::StringRef kReadOnlyMetadata = "kw.read_only";

/// Tells `instrument_accesses` which state space the instruction names.
inline void set_space(llvm::Instruction& access, Space space) {
  Builder builder(&access);
  auto* number = llvm::ConstantAsMetadata::get(builder.getInt8(static_cast<std::uint8_t>(space)));
  access.setMetadata(kSpaceMetadata, llvm::MDNode::get(access.getContext(), number));
}

/// Tells it that the instruction reads through the read-only cache.
inline void set_read_only(llvm::Instruction& access) {
  access.setMetadata(kReadOnlyMetadata, llvm::MDNode::get(access.getContext(), {}));
}

}  // namespace kw::emulator
