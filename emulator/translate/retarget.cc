#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>

#include "emulator/hooks.h"
#include "emulator/translate/passes.h"
#include "emulator/unsupported.h"

namespace kw::emulator {
namespace {

/// The value of an entry of `nvvm.annotations`, or zero.
std::uint64_t annotation(const llvm::Function& function, llvm::StringRef key) {
  const llvm::NamedMDNode* list = function.getParent()->getNamedMetadata("nvvm.annotations");
  if (list == nullptr) return 0;
  for (const llvm::MDNode* node : list->operands()) {
    if (llvm::mdconst::dyn_extract_or_null<llvm::Function>(node->getOperand(0)) == &function &&
        node->getOperand(1).equalsStr(key)) {
      return llvm::mdconst::extract<llvm::ConstantInt>(node->getOperand(2))->getZExtValue();
    }
  }
  return 0;
}

/// An `annotate` attribute is a record of the function, the text, a place and the arguments.
std::array<std::uint64_t, 3> declared_cluster(const llvm::Function& function) {
  const auto* list = function.getParent()->getGlobalVariable("llvm.global.annotations");
  if (list == nullptr) return {};
  for (const llvm::Value* item : list->getInitializer()->operand_values()) {
    const auto& record = *llvm::cast<llvm::User>(item);
    llvm::StringRef text;
    if (record.getOperand(0)->stripPointerCasts() != &function ||
        !llvm::getConstantStringInfo(record.getOperand(1), text) || text != "kw.cluster") {
      continue;
    }
    const llvm::Constant* arguments =
        llvm::cast<llvm::GlobalVariable>(record.getOperand(4)->stripPointerCasts())
            ->getInitializer();
    std::array<std::uint64_t, 3> extents = {1, 1, 1};
    for (unsigned axis = 0; axis < 3 && arguments->getAggregateElement(axis) != nullptr; ++axis) {
      extents.at(axis) = arguments->getAggregateElement(axis)->getUniqueInteger().getZExtValue();
    }
    return extents;
  }
  return {};
}

template <class Access>
void narrow_scope(llvm::Instruction& instruction) {
  auto* access = llvm::dyn_cast<Access>(&instruction);
  if (access != nullptr && instruction.isAtomic()) {
    access->setSyncScopeID(instruction.getContext().getOrInsertSyncScopeID("block"));
  }
}

/// clang gives CUDA's atomics no scope, so the headers mark the functions that need one.
void narrow_marked_atomics(llvm::Function& function) {
  for (llvm::CallInst* mark : calls_to(function, "__kw_near_atomics")) {
    mark->eraseFromParent();
    for (llvm::Instruction& instruction : llvm::instructions(function)) {
      narrow_scope<llvm::LoadInst>(instruction);
      narrow_scope<llvm::StoreInst>(instruction);
      narrow_scope<llvm::AtomicRMWInst>(instruction);
      narrow_scope<llvm::AtomicCmpXchgInst>(instruction);
    }
  }
}

/// Nor has C++ a word for the read-only cache.
void mark_read_only_loads(llvm::Function& function) {
  for (llvm::CallInst* mark : calls_to(function, "__kw_read_only")) {
    mark->eraseFromParent();
    for (llvm::Instruction& instruction : llvm::instructions(function)) {
      if (llvm::isa<llvm::LoadInst, llvm::MemTransferInst>(instruction)) set_read_only(instruction);
    }
  }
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

void saturate_conversion(llvm::Instruction& cast, bool is_signed, Dialect dialect) {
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
  // PTX makes NaN zero only where both sides have at most 32 bits.
  if (dialect == Dialect::cuda && (bits == 64 || source->getType()->getScalarSizeInBits() == 64)) {
    result =
        builder.CreateSelect(builder.CreateFCmpUNO(source, source),
                             llvm::ConstantInt::get(type, llvm::APInt::getSignMask(bits)), result);
  }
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

std::vector<Kernel> find_kernels(llvm::Module& module) {
  std::vector<Kernel> kernels;
  for (llvm::Function& function : module) {
    if (function.isDeclaration()) continue;
    std::uint64_t max_threads = 0;
    if (function.getCallingConv() == llvm::CallingConv::AMDGPU_KERNEL) {
      const llvm::Attribute range = function.getFnAttribute("amdgpu-flat-work-group-size");
      range.getValueAsString().split(',').second.getAsInteger(10, max_threads);
    } else if (annotation(function, "kernel") != 0) {
      max_threads = annotation(function, "maxntidx");
    } else {
      continue;
    }
    kernels.push_back(
        {function.getName().str(), &function, max_threads, declared_cluster(function)});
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

void match_device_arithmetic(llvm::Function& function, Dialect dialect) {
  narrow_marked_atomics(function);
  mark_read_only_loads(function);
  for (llvm::Instruction& instruction : llvm::make_early_inc_range(llvm::instructions(function))) {
    const unsigned opcode = instruction.getOpcode();
    if (instruction.isIntDivRem()) {
      guard_divisor(instruction,
                    opcode == llvm::Instruction::SDiv || opcode == llvm::Instruction::SRem);
    } else if (opcode == llvm::Instruction::FPToSI || opcode == llvm::Instruction::FPToUI) {
      saturate_conversion(instruction, opcode == llvm::Instruction::FPToSI, dialect);
    } else if (auto* intrinsic = llvm::dyn_cast<llvm::IntrinsicInst>(&instruction)) {
      replace_intrinsic(*intrinsic);
    }
  }
}

}  // namespace kw::emulator
