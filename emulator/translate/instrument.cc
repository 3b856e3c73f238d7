#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include <bit>
#include <optional>

#include "emulator/hooks.h"
#include "emulator/translate/passes.h"

namespace kw::emulator {
namespace {

/// The widest access that the hardware has.
constexpr std::uint64_t kMaxAlignment = 16;

Space space_of(const llvm::Instruction& access) {
  const llvm::MDNode* node = access.getMetadata(kSpaceMetadata);
  if (node == nullptr) return Space::generic;
  return static_cast<Space>(
      llvm::mdconst::extract<llvm::ConstantInt>(node->getOperand(0))->getZExtValue());
}

std::uint64_t size_of(const llvm::AllocaInst& local) {
  return local.getAllocationSize(local.getDataLayout())->getFixedValue();
}

bool is_within_local(const llvm::DataLayout& layout, llvm::Value* pointer, llvm::Value* bytes) {
  llvm::APInt offset(64, 0);
  const auto* local = llvm::dyn_cast<llvm::AllocaInst>(
      pointer->stripAndAccumulateConstantOffsets(layout, offset, /*AllowNonInbounds=*/true));
  const auto* count = llvm::dyn_cast<llvm::ConstantInt>(bytes);
  return local != nullptr && count != nullptr && count->getZExtValue() <= size_of(*local) &&
         offset.ule(size_of(*local) - count->getZExtValue());
}

/// Empty for a scope within a wave.
std::optional<Scope> scope_of(const llvm::Instruction& atomic) {
  llvm::SmallVector<llvm::StringRef> names;
  atomic.getContext().getSyncScopeNames(names);
  const llvm::StringRef name = names[*llvm::getAtomicSyncScopeID(&atomic)];
  if (name.starts_with("singlethread") || name.starts_with("wavefront")) return std::nullopt;
  if (name.starts_with("workgroup") || name == "block") return Scope::block;
  return name == "cluster" ? Scope::cluster : Scope::device;
}

llvm::AtomicOrdering ordering_of(const llvm::Instruction& atomic) {
  if (const auto* load = llvm::dyn_cast<llvm::LoadInst>(&atomic)) return load->getOrdering();
  if (const auto* store = llvm::dyn_cast<llvm::StoreInst>(&atomic)) return store->getOrdering();
  if (const auto* update = llvm::dyn_cast<llvm::AtomicRMWInst>(&atomic))
    return update->getOrdering();
  return llvm::cast<llvm::AtomicCmpXchgInst>(atomic).getSuccessOrdering();
}

Traits read_traits(const llvm::Instruction& access) {
  const auto* copy = llvm::dyn_cast<llvm::MemTransferInst>(&access);
  const bool copies = copy != nullptr &&
                      !llvm::isa<llvm::AllocaInst>(llvm::getUnderlyingObject(copy->getRawDest()));
  return (access.hasMetadata(kReadOnlyMetadata) ? kReadOnly : 0) | (copies ? kCopies : 0);
}

Traits traits_of(const llvm::Instruction& access, AccessKind kind) {
  if (!access.isAtomic()) {
    return (access.isVolatile() ? kVolatile : 0) |
           (kind == AccessKind::read ? read_traits(access) : 0);
  }
  const llvm::AtomicOrdering ordering = ordering_of(access);
  const Scope scope = scope_of(access).value_or(Scope::block);
  return kAtomic | (kind != AccessKind::write ? kObserves : 0) |
         (kind != AccessKind::write && llvm::isAcquireOrStronger(ordering) ? kAcquires : 0) |
         (kind != AccessKind::read && llvm::isReleaseOrStronger(ordering) ? kReleases : 0) |
         (scope == Scope::block ? kBlockScope : 0) | (scope == Scope::cluster ? kClusterScope : 0);
}

void guard(llvm::Instruction& instruction, llvm::Value* pointer, llvm::Value* bytes,
           llvm::Align alignment, AccessKind kind) {
  if (is_within_local(instruction.getDataLayout(), pointer, bytes)) return;
  const AccessMode access{kind, space_of(instruction),
                          static_cast<std::uint8_t>(std::min(alignment.value(), kMaxAlignment)),
                          traits_of(instruction, kind)};
  Builder builder(&instruction);
  call_hook(builder, "__kw_access",
            {builder.CreateAddrSpaceCast(pointer, builder.getPtrTy()),
             builder.CreateZExt(bytes, builder.getInt64Ty()),
             builder.getInt32(std::bit_cast<std::uint32_t>(access))});
}

llvm::Value* bytes_of(const llvm::Instruction& instruction, llvm::Type* type) {
  return llvm::ConstantInt::get(llvm::Type::getInt64Ty(type->getContext()),
                                instruction.getDataLayout().getTypeStoreSize(type));
}

template <class Instruction>
void guard_typed(Instruction& access, llvm::Type* type, AccessKind kind) {
  guard(access, access.getPointerOperand(), bytes_of(access, type), access.getAlign(), kind);
  // Locals are not checked for alignment, so the host must not rely on it.
  if (!access.isAtomic()) access.setAlignment(llvm::Align(1));
}

void instrument(llvm::Instruction& instruction) {
  if (auto* load = llvm::dyn_cast<llvm::LoadInst>(&instruction)) {
    guard_typed(*load, load->getType(), AccessKind::read);
  } else if (auto* store = llvm::dyn_cast<llvm::StoreInst>(&instruction)) {
    guard_typed(*store, store->getValueOperand()->getType(), AccessKind::write);
  } else if (auto* update = llvm::dyn_cast<llvm::AtomicRMWInst>(&instruction)) {
    guard_typed(*update, update->getType(), AccessKind::update);
  } else if (auto* swap = llvm::dyn_cast<llvm::AtomicCmpXchgInst>(&instruction)) {
    guard_typed(*swap, swap->getNewValOperand()->getType(), AccessKind::update);
  } else if (llvm::isa<llvm::FenceInst>(instruction)) {
    // A wave runs in lockstep, so a fence within it adds nothing.
    if (const std::optional<Scope> scope = scope_of(instruction)) {
      Builder builder(&instruction);
      call_hook(builder, "__kw_fence", {builder.getInt32(static_cast<unsigned>(*scope))});
    }
  } else if (auto* block = llvm::dyn_cast<llvm::MemIntrinsic>(&instruction)) {
    if (auto* copy = llvm::dyn_cast<llvm::MemTransferInst>(block)) {
      guard(*copy, copy->getRawSource(), copy->getLength(), copy->getSourceAlign().valueOrOne(),
            AccessKind::read);
      copy->setSourceAlignment(llvm::Align(1));
    }
    guard(*block, block->getRawDest(), block->getLength(), block->getDestAlign().valueOrOne(),
          AccessKind::write);
    block->setDestAlignment(llvm::Align(1));
  } else if (auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction)) {
    // Passing a struct by value reads it.
    for (unsigned index = 0; index < call->arg_size(); ++index) {
      if (!call->isByValArgument(index)) continue;
      guard(*call, call->getArgOperand(index), bytes_of(*call, call->getParamByValType(index)),
            llvm::Align(1), AccessKind::read);
    }
  }
}

void compare_with_bounds(llvm::CallInst& check, llvm::AllocaInst& local) {
  Builder builder(&check);
  llvm::Value* bytes = check.getArgOperand(2);
  llvm::Value* size = builder.getInt64(size_of(local));
  llvm::Value* start = builder.CreateAddrSpaceCast(&local, builder.getPtrTy());
  llvm::Value* offset =
      builder.CreateSub(builder.CreatePtrToInt(check.getArgOperand(1), builder.getInt64Ty()),
                        builder.CreatePtrToInt(start, builder.getInt64Ty()));
  llvm::Value* outside =
      builder.CreateOr(builder.CreateICmpUGT(offset, builder.CreateSub(size, bytes)),
                       builder.CreateICmpUGT(bytes, size));
  builder.SetInsertPoint(llvm::SplitBlockAndInsertIfThen(outside, &check, /*Unreachable=*/true));
  call_hook(builder, "__kw_local_overrun", {offset, bytes, size})->setDoesNotReturn();
}

}  // namespace

void instrument_accesses(llvm::Function& function) {
  for (llvm::Instruction& instruction : llvm::instructions(function)) instrument(instruction);
}

bool resolve_local_checks(llvm::Function& function) {
  bool resolved = false;
  for (llvm::CallInst* check : calls_to(function, "__kw_access")) {
    llvm::Value* pointer = check->getArgOperand(1);
    llvm::SmallVector<const llvm::Value*> objects;
    llvm::getUnderlyingObjects(pointer, objects, nullptr, /*MaxLookup=*/0);
    if (objects.size() != 1 || !llvm::isa<llvm::AllocaInst>(objects[0])) continue;
    if (!is_within_local(function.getDataLayout(), pointer, check->getArgOperand(2))) {
      compare_with_bounds(*check,
                          *llvm::cast<llvm::AllocaInst>(const_cast<llvm::Value*>(objects[0])));
    }
    check->eraseFromParent();
    resolved = true;
  }
  return resolved;
}

}  // namespace kw::emulator
