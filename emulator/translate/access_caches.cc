#include <llvm/ADT/MapVector.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include <bit>
#include <optional>

#include "emulator/hooks.h"
#include "emulator/translate/passes.h"

// The quick path of an access. Rotating its distance from the first address of its AccessCache
// moves any misaligned bits to the top, so one comparison checks both bounds and the alignment:
//
//     if (rotr(address - cache.first, log2(alignment)) >= cache.unwatched) __kw_cache_miss(...);
//     block.trace += fold((address + cache.trace_bias + thread.trace_key) * cache.trace_factor);
//
// This comes after optimisation, so that the checks hide nothing from the passes that read the
// code.
namespace kw::emulator {
namespace {

/// Empty for one that may wait or watch a flag, and so needs the executor each time.
std::optional<AccessMode> plain_mode(const llvm::CallInst& check) {
  const auto* bytes = llvm::dyn_cast<llvm::ConstantInt>(check.getArgOperand(2));
  const std::optional<AccessMode> mode = mode_of(check);
  if (bytes == nullptr || bytes->isZero() || !mode || mode->has(kVolatile | kObserves))
    return std::nullopt;
  return mode;
}

bool points_into_window(const llvm::Value* pointer, const llvm::Function& entry) {
  llvm::SmallVector<const llvm::Value*> objects;
  llvm::getUnderlyingObjects(pointer, objects, nullptr, /*MaxLookup=*/0);
  return llvm::all_of(objects, [&](const llvm::Value* object) {
    const auto* load = llvm::dyn_cast<llvm::LoadInst>(object);
    if (load == nullptr) return false;
    std::int64_t offset = 0;
    return llvm::GetPointerBaseWithConstantOffset(load->getPointerOperand(), offset,
                                                  entry.getDataLayout()) == entry.getArg(1) &&
           offset == offsetof(BlockState, block_window);
  });
}

void add_quick_path(llvm::CallInst& check, AccessMode mode, llvm::Value* caches,
                    std::uint64_t index) {
  llvm::Function& entry = *check.getFunction();
  Builder builder(&check);
  llvm::Type* word = builder.getInt64Ty();
  // Each use has an address of its own, so that none lives from one basic block to the next.
  const auto member = [&](std::uint64_t offset) {
    return field(builder, caches, index * sizeof(AccessCache) + offset);
  };
  const auto load = [&](std::uint64_t offset) { return builder.CreateLoad(word, member(offset)); };

  llvm::Value* address = builder.CreateFreeze(builder.CreatePtrToInt(check.getArgOperand(1), word));
  llvm::Value* distance = builder.CreateSub(address, load(offsetof(AccessCache, first)));
  llvm::Value* number = builder.CreateIntrinsic(
      word, llvm::Intrinsic::fshr,
      {distance, distance, builder.getInt64(std::countr_zero(mode.alignment))});
  builder.SetInsertPoint(llvm::SplitBlockAndInsertIfThen(
      builder.CreateICmpUGE(number, load(offsetof(AccessCache, unwatched))), &check,
      /*Unreachable=*/false, llvm::MDBuilder(check.getContext()).createUnlikelyBranchWeights()));
  call(builder, "__kw_cache_miss", builder.getVoidTy(),
       {entry.getArg(0), address, check.getArgOperand(2), check.getArgOperand(3), member(0)});

  builder.SetInsertPoint(&check);
  llvm::Value* key =
      builder.CreateLoad(word, field(builder, entry.getArg(0), offsetof(ThreadState, trace_key)));
  llvm::Value* detail =
      builder.CreateAdd(builder.CreateAdd(address, load(offsetof(AccessCache, trace_bias))), key);
  llvm::Type* wide = builder.getInt128Ty();
  llvm::Value* product =
      builder.CreateMul(builder.CreateZExt(detail, wide),
                        builder.CreateZExt(load(offsetof(AccessCache, trace_factor)), wide));
  add_to(builder, field(builder, entry.getArg(1), offsetof(BlockState, trace)),
         builder.CreateXor(builder.CreateTrunc(product, word),
                           builder.CreateTrunc(builder.CreateLShr(product, 64), word)));
  check.eraseFromParent();
}

}  // namespace

std::optional<AccessMode> mode_of(const llvm::CallInst& check) {
  const auto* bits = llvm::dyn_cast<llvm::ConstantInt>(check.getArgOperand(3));
  if (bits == nullptr) return std::nullopt;
  return std::bit_cast<AccessMode>(static_cast<std::uint32_t>(bits->getZExtValue()));
}

bool has_global_signals(llvm::Function& entry) {
  return llvm::any_of(calls_to(entry, "__kw_access"), [&](const llvm::CallInst* check) {
    const std::optional<AccessMode> mode = mode_of(*check);
    return !mode || (mode->has(kSignals) && mode->space < Space::shared &&
                     !points_into_window(check->getArgOperand(1), entry));
  });
}

void add_steps(llvm::Function& entry) {
  for (llvm::CallInst* check : calls_to(entry, "__kw_access")) {
    std::optional<AccessMode> mode = plain_mode(*check);
    if (!mode || mode->has(kAtomic)) continue;
    if (mode->kind == AccessKind::read && !points_into_window(check->getArgOperand(1), entry))
      continue;
    Builder builder(check);
    call(builder, "__kw_step", builder.getVoidTy(), {entry.getArg(0)});
    mode->traits |= kInStep;
    check->setArgOperand(3, builder.getInt32(std::bit_cast<std::uint32_t>(*mode)));
  }
}

void cache_accesses(Kernel& kernel) {
  llvm::Function& entry = *kernel.function;
  std::vector<llvm::CallInst*> checks = calls_to(entry, "__kw_access");
  std::erase_if(checks, [](const llvm::CallInst* check) { return !plain_mode(*check); });
  Builder builder(&*entry.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
  llvm::Value* caches =
      load_constant(builder, builder.getPtrTy(), entry.getArg(1), offsetof(BlockState, caches));

  llvm::MapVector<llvm::BasicBlock*, std::uint64_t> counts;
  for (llvm::CallInst* check : checks) ++counts[check->getParent()];
  for (const auto& [block, count] : counts) {
    builder.SetInsertPoint(block->getTerminator());
    add_to(builder, field(builder, entry.getArg(1), offsetof(BlockState, accesses)),
           builder.getInt64(count));
  }
  // Each splits its block, which moves all that follows it.
  for (llvm::CallInst* check : llvm::reverse(checks)) {
    add_quick_path(*check, *plain_mode(*check), caches, kernel.cache_count++);
  }
}

}  // namespace kw::emulator
