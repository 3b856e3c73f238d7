#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>

#include "emulator/hooks.h"
#include "emulator/translate/passes.h"
#include "emulator/unsupported.h"

namespace kw::emulator {
namespace {

/// An empty asm statement only hides its operands from the optimiser: each result is the input that
/// is tied to it.
void remove_empty_asm(llvm::CallInst& call) {
  const auto& code = *llvm::cast<llvm::InlineAsm>(call.getCalledOperand());
  if (!llvm::StringRef(code.getAsmString()).trim().empty()) {
    unsupported("the inline AMD assembly '" + code.getAsmString() + "'");
  }
  Builder builder(&call);
  llvm::Value* results =
      call.getType()->isVoidTy() ? nullptr : llvm::Constant::getNullValue(call.getType());
  unsigned argument = 0;
  for (const llvm::InlineAsm::ConstraintInfo& constraint : code.ParseConstraints()) {
    if (!constraint.hasArg()) continue;
    llvm::Value* value = call.getArgOperand(argument++);
    unsigned tied = 0;
    if (llvm::StringRef(constraint.Codes.front()).getAsInteger(10, tied)) continue;
    results =
        call.getType()->isStructTy() ? builder.CreateInsertValue(results, value, tied) : value;
  }
  if (results != nullptr) call.replaceAllUsesWith(results);
  call.eraseFromParent();
}

/// Keeps only the attributes that say how an argument is passed.
llvm::AttributeList passing_only(llvm::LLVMContext& context, const llvm::AttributeList& list,
                                 unsigned parameters) {
  llvm::AttributeList kept;
  for (unsigned index = 0; index < parameters; ++index) {
    for (const auto kind : {llvm::Attribute::ByVal, llvm::Attribute::ByRef}) {
      if (!list.hasParamAttr(index, kind)) continue;
      kept = kept.addParamAttribute(context, {index}, list.getParamAttr(index, kind));
    }
  }
  return kept;
}

void strip(llvm::Instruction& instruction) {
  instruction.dropUnknownNonDebugMetadata();
  instruction.dropPoisonGeneratingFlags();
  auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
  if (call != nullptr && !llvm::isa<llvm::IntrinsicInst>(call)) {
    call->setCallingConv(llvm::CallingConv::C);
    call->setAttributes(passing_only(call->getContext(), call->getAttributes(), call->arg_size()));
  }
  const auto* local = llvm::dyn_cast<llvm::AllocaInst>(&instruction);
  if (local != nullptr && !local->isStaticAlloca()) unsupported("alloca");
}

/// The GPU gives some value for a division by zero, or of the lowest integer by -1; x86 traps.
void guard_divisor(llvm::Instruction& division, bool is_signed) {
  Builder builder(&division);
  llvm::Type* type = division.getType();
  llvm::Value* divisor = division.getOperand(1);
  if (!llvm::isa<llvm::ConstantInt>(divisor)) divisor = builder.CreateFreeze(divisor);
  llvm::Value* traps = builder.CreateIsNull(divisor);
  if (is_signed) {
    const auto lowest = llvm::APInt::getSignedMinValue(type->getScalarSizeInBits());
    traps = builder.CreateOr(
        traps,
        builder.CreateAnd(
            builder.CreateICmpEQ(division.getOperand(0), llvm::ConstantInt::get(type, lowest)),
            builder.CreateICmpEQ(divisor, llvm::Constant::getAllOnesValue(type))));
  }
  division.setOperand(1, builder.CreateSelect(traps, llvm::ConstantInt::get(type, 1), divisor));
}

void saturate_conversion(llvm::Instruction& cast, bool is_signed) {
  Builder builder(&cast);
  llvm::Value* source = cast.getOperand(0);
  // The hardware saturates to 32 bits, and narrower types take the low bits of that.
  const unsigned bits = std::max(32U, cast.getType()->getScalarSizeInBits());
  llvm::Type* type = cast.getType()->getWithNewBitWidth(bits);
  if (source->getType()->getScalarSizeInBits() < 32) {
    source = builder.CreateFPExt(source, source->getType()->getWithNewType(builder.getFloatTy()));
  }
  llvm::Value* result =
      builder.CreateIntrinsic(is_signed ? llvm::Intrinsic::fptosi_sat : llvm::Intrinsic::fptoui_sat,
                              {type, source->getType()}, {source});
  cast.replaceAllUsesWith(builder.CreateTrunc(result, cast.getType()));
  cast.eraseFromParent();
}

void replace_intrinsic(llvm::IntrinsicInst& intrinsic) {
  Builder builder(&intrinsic);
  switch (intrinsic.getIntrinsicID()) {
    case llvm::Intrinsic::trap:
    case llvm::Intrinsic::debugtrap:
      call_hook(builder, "__kw_trap");
      [[fallthrough]];
    case llvm::Intrinsic::assume:
      intrinsic.eraseFromParent();
      break;
    default:
      break;
  }
}

}  // namespace

std::vector<Kernel> find_kernels(llvm::Module& module, const Target& target) {
  std::vector<Kernel> kernels;
  for (llvm::Function& function : module) {
    if (function.isDeclaration() || function.getCallingConv() != llvm::CallingConv::AMDGPU_KERNEL)
      continue;
    const std::string waves = "+wavefrontsize" + std::to_string(target.warp_width);
    if (!function.getFnAttribute("target-features").getValueAsString().contains(waves))
      unsupported("options that give the waves of " + target.arch + " another width");
    Kernel& kernel = kernels.emplace_back(Kernel{function.getName().str(), &function});
    const llvm::Attribute range = function.getFnAttribute("amdgpu-flat-work-group-size");
    range.getValueAsString().split(',').second.getAsInteger(10, kernel.max_threads);
  }
  return kernels;
}

void strip_device_attributes(llvm::Module& module) {
  for (llvm::NamedMDNode& node : llvm::make_early_inc_range(module.named_metadata())) {
    module.eraseNamedMetadata(&node);
  }
  for (llvm::GlobalVariable& variable : llvm::make_early_inc_range(module.globals())) {
    if (variable.hasAppendingLinkage()) {
      variable.eraseFromParent();
    } else if (!variable.isDeclaration()) {
      variable.setComdat(nullptr);
      variable.setLinkage(llvm::GlobalValue::InternalLinkage);
      variable.setUnnamedAddr(llvm::GlobalValue::UnnamedAddr::None);
    }
  }
  for (llvm::Function& function : module) {
    if (function.isIntrinsic()) continue;
    const bool pure = function.doesNotAccessMemory();
    function.setAttributes(
        passing_only(module.getContext(), function.getAttributes(), function.arg_size()));
    function.setCallingConv(llvm::CallingConv::C);
    function.setComdat(nullptr);
    function.setVisibility(llvm::GlobalValue::DefaultVisibility);
    if (function.isDeclaration()) function.setDSOLocal(false);
    if (function.isDeclaration() && pure) {
      function.setDoesNotAccessMemory();
      function.setDoesNotThrow();
      function.setWillReturn();
    }
    for (llvm::Instruction& instruction : llvm::instructions(function)) strip(instruction);
  }
}

void match_device_arithmetic(llvm::Function& function) {
  for (llvm::Instruction& instruction : llvm::make_early_inc_range(llvm::instructions(function))) {
    const unsigned opcode = instruction.getOpcode();
    if (instruction.isIntDivRem()) {
      guard_divisor(instruction,
                    opcode == llvm::Instruction::SDiv || opcode == llvm::Instruction::SRem);
    } else if (opcode == llvm::Instruction::FPToSI || opcode == llvm::Instruction::FPToUI) {
      saturate_conversion(instruction, opcode == llvm::Instruction::FPToSI);
    } else if (auto* intrinsic = llvm::dyn_cast<llvm::IntrinsicInst>(&instruction)) {
      replace_intrinsic(*intrinsic);
    } else if (auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
               call != nullptr && call->isInlineAsm()) {
      remove_empty_asm(*call);
    } else if (llvm::isa<llvm::CallBrInst>(instruction)) {
      unsupported("asm goto");
    }
  }
}

}  // namespace kw::emulator
