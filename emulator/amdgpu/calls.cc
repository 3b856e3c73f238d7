#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicsAMDGPU.h>

#include "emulator/amdgpu/amdgpu.h"
#include "emulator/hooks.h"

namespace kw::emulator::amdgpu {
namespace {

void replace(llvm::CallInst& old, llvm::Value* value) {
  old.replaceAllUsesWith(value);
  old.eraseFromParent();
}

/// The hook takes the arguments in memory, as NVIDIA's `vprintf` does.
void rewrite_printf(llvm::CallInst& print) {
  llvm::SmallVector<llvm::Type*> types;
  for (const llvm::Value* argument : llvm::drop_begin(print.args()))
    types.push_back(argument->getType());
  auto* layout = llvm::StructType::get(print.getContext(), types);
  Builder builder(&print.getFunction()->getEntryBlock().front());
  llvm::Value* memory = builder.CreateAlloca(layout);
  builder.SetInsertPoint(&print);
  for (unsigned index = 0; index < types.size(); ++index)
    builder.CreateStore(print.getArgOperand(index + 1),
                        builder.CreateStructGEP(layout, memory, index));
  const auto address = [&](llvm::Value* pointer) {
    return builder.CreatePtrToInt(builder.CreateAddrSpaceCast(pointer, builder.getPtrTy()),
                                  builder.getInt64Ty());
  };
  replace(print,
          call_hook(builder, "__kw_print", {address(print.getArgOperand(0)), address(memory)},
                    builder.getInt32Ty()));
}

void rewrite_comparison(llvm::CallInst& compare) {
  const auto predicate = static_cast<llvm::CmpInst::Predicate>(
      llvm::cast<llvm::ConstantInt>(compare.getArgOperand(2))->getZExtValue());
  const bool of_floats = compare.getArgOperand(0)->getType()->isFloatingPointTy();
  if (of_floats ? !llvm::CmpInst::isFPPredicate(predicate)
                : !llvm::CmpInst::isIntPredicate(predicate))
    return;
  Builder builder(&compare);
  llvm::Value* vote =
      builder.CreateCmp(predicate, compare.getArgOperand(0), compare.getArgOperand(1));
  replace(compare,
          builder.CreateIntrinsic(llvm::Intrinsic::amdgcn_ballot, {compare.getType()}, {vote}));
}

bool is_block_fence(const llvm::Instruction* instruction) {
  const auto* fence = llvm::dyn_cast_or_null<llvm::FenceInst>(instruction);
  return fence != nullptr &&
         fence->getSyncScopeID() == fence->getContext().getOrInsertSyncScopeID("workgroup");
}

/// `__syncthreads` is a barrier between two fences. As one hook it is far cheaper to run.
void fuse_barrier(llvm::CallInst& barrier) {
  llvm::Instruction* before = barrier.getPrevNode();
  llvm::Instruction* after = barrier.getNextNode();
  if (!is_block_fence(before) || !is_block_fence(after)) return;
  Builder builder(&barrier);
  call_hook(builder, "__kw_barrier", {builder.getInt32(0)}, builder.getInt32Ty());
  for (llvm::Instruction* part : {before, after, static_cast<llvm::Instruction*>(&barrier)})
    part->eraseFromParent();
}

/// HIP's `__shfl_sync` and its kin trap on a wrong mask, or with NDEBUG do not look. A check of our
/// own goes first, which says what the mask should be.
void check_mask(llvm::Function& function) {
  const llvm::DISubprogram* source = function.getSubprogram();
  if (source == nullptr || function.arg_empty() || !function.getArg(0)->getType()->isIntegerTy(64))
    return;
  const llvm::StringRef name = source->getName().split('<').first;
  const llvm::StringRef file = source->getFilename();
  if (!name.starts_with("__") || !name.ends_with("_sync") ||
      !(file.ends_with("<hipRTC>") || file.contains("/amd_detail/")))
    return;
  Builder builder(&*function.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
  builder.SetCurrentDebugLocation(
      llvm::DILocation::get(function.getContext(), source->getLine(), 0, function.getSubprogram()));
  call(builder, "__kw_check_mask", builder.getVoidTy(), {function.getArg(0)});
}

}  // namespace

void rewrite_calls(llvm::Module& module) {
  for (llvm::Function& function : module) {
    if (function.isDeclaration()) continue;
    check_mask(function);
    std::vector<llvm::CallInst*> calls;
    for (llvm::Instruction& instruction : llvm::instructions(function)) {
      if (auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction)) calls.push_back(call);
    }
    for (llvm::CallInst* call : calls) {
      const llvm::Intrinsic::ID id = call->getIntrinsicID();
      if (id == llvm::Intrinsic::amdgcn_icmp || id == llvm::Intrinsic::amdgcn_fcmp) {
        rewrite_comparison(*call);
      } else if (id == llvm::Intrinsic::amdgcn_s_barrier) {
        fuse_barrier(*call);
      } else if (id == llvm::Intrinsic::amdgcn_ds_swizzle) {
        // The library knows neither the rotating patterns nor those for an FFT.
        if (llvm::cast<llvm::ConstantInt>(call->getArgOperand(1))->getZExtValue() >= 0xc000) {
          call->setCalledFunction(
              module.getOrInsertFunction("ds_swizzle with this pattern", call->getFunctionType()));
        }
      } else if (call->getCalledOperand()->getName() == "printf" && call->arg_size() != 0) {
        rewrite_printf(*call);
      }
    }
  }
}

}  // namespace kw::emulator::amdgpu
