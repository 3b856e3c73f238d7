#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>

#include <bit>

#include "emulator/hooks.h"
#include "emulator/translate/passes.h"

// C++ does not say whether a load fetches data or watches a flag, and only data needs ordering. So
// that is read from what becomes of the value.
namespace kw::emulator {
namespace {

using Values = llvm::SmallPtrSet<const llvm::Value*, 32>;

/// The instruction that a call to `__kw_access` stands before, unless it was optimised away.
const llvm::Instruction* guarded_by(const llvm::CallInst& check) {
  for (const auto* next = check.getNextNode(); next != nullptr; next = next->getNextNode()) {
    if (llvm::isa<llvm::CallInst>(next) && next->mayWriteToMemory()) return nullptr;
    if (llvm::isa<llvm::AtomicRMWInst, llvm::AtomicCmpXchgInst>(next)) return next;
    const auto* load = llvm::dyn_cast<llvm::LoadInst>(next);
    if (load != nullptr && !load->hasMetadata(llvm::LLVMContext::MD_invariant_load)) return load;
  }
  return nullptr;
}

/// Adds `value` and all that it is computed from, as far as memory.
void add_sources(const llvm::Value* value, Values& sources) {
  llvm::SmallVector<const llvm::Value*> open = {value};
  while (!open.empty()) {
    const auto* step = llvm::dyn_cast<llvm::Instruction>(open.pop_back_val());
    if (step == nullptr || !sources.insert(step).second || llvm::isa<llvm::LoadInst>(step))
      continue;
    open.append(step->value_op_begin(), step->value_op_end());
  }
}

const llvm::Value* branch_condition(const llvm::BasicBlock& block) {
  const llvm::Instruction* last = block.getTerminator();
  return last->getNumSuccessors() > 1 ? last->getOperand(0) : nullptr;
}

bool touches_memory(const llvm::Instruction& instruction) {
  const auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
  return call != nullptr && !call->onlyAccessesInaccessibleMemory();
}

/// The object and the indices of an address, which optimisation may have computed twice.
bool same_address(const llvm::Value* a, const llvm::Value* b) {
  a = a->stripPointerCasts();
  b = b->stripPointerCasts();
  const auto* first = llvm::dyn_cast<llvm::Instruction>(a);
  const auto* second = llvm::dyn_cast<llvm::Instruction>(b);
  return a == b || (first != nullptr && second != nullptr && first->isIdenticalTo(second));
}

class Signals {
 public:
  explicit Signals(llvm::Function& entry) : dominators_(entry), loops_(dominators_) {
    for (const llvm::Loop* loop : loops_.getLoopsInPreorder()) add_loop(*loop);
    for (const llvm::BasicBlock& block : entry) {
      for (const llvm::Instruction& instruction : block) {
        if (const auto* swap = llvm::dyn_cast<llvm::AtomicCmpXchgInst>(&instruction)) {
          add_atomic(*swap, swap->getPointerOperand(), swap->getCompareOperand());
        } else if (const auto* update = llvm::dyn_cast<llvm::AtomicRMWInst>(&instruction)) {
          add_atomic(*update, update->getPointerOperand(), nullptr);
        }
      }
    }
  }

  bool is_signal(const llvm::LoadInst& load) const {
    if (guesses_.contains(&load)) return true;
    if (!load.isVolatile()) return false;
    return ends_a_loop_.contains(&load) || waits_.contains(loops_.getLoopFor(load.getParent())) ||
           is_only_tested(load);
  }

  bool is_pretest(const llvm::LoadInst& load) const { return !seeds_.contains(&load); }

 private:
  /// A loop waits if its end depends on what it loads, as when one thread polls for its block.
  void add_loop(const llvm::Loop& loop) {
    llvm::SmallVector<llvm::BasicBlock*> exits;
    loop.getExitingBlocks(exits);
    Values sources;
    for (const llvm::BasicBlock* exit : exits) {
      if (const llvm::Value* condition = branch_condition(*exit)) add_sources(condition, sources);
    }
    for (const llvm::Value* source : sources) {
      const auto* load = llvm::dyn_cast<llvm::LoadInst>(source);
      if (load == nullptr || load->hasMetadata(llvm::LLVMContext::MD_invariant_load)) continue;
      ends_a_loop_.insert(load);
      if (loop.contains(load)) waits_.insert(&loop);
    }
  }

  /// A load may be stale if it only seeds a compare-and-swap, or decides whether to try an atomic.
  void add_atomic(const llvm::Instruction& atomic, const llvm::Value* address,
                  const llvm::Value* expected) {
    Values sources;
    if (expected != nullptr) add_sources(expected, sources);
    const llvm::DomTreeNode* node = dominators_.getNode(atomic.getParent());
    // Each part of an `&&` may have a branch of its own.
    while (node != nullptr && (node = node->getIDom()) != nullptr) {
      const llvm::BasicBlock& block = *node->getBlock();
      if (const llvm::Value* condition = branch_condition(block)) add_sources(condition, sources);
      if (block.getSinglePredecessor() == nullptr || llvm::any_of(block, touches_memory)) break;
    }
    for (const llvm::Value* source : sources) {
      const auto* load = llvm::dyn_cast<llvm::LoadInst>(source);
      if (load == nullptr || !same_address(load->getPointerOperand(), address)) continue;
      guesses_.insert(load);
      if (expected != nullptr) seeds_.insert(load);
    }
  }

  static bool is_only_tested(const llvm::Value& value) {
    if (value.getType()->isIntegerTy(1)) return true;
    return !value.use_empty() && llvm::all_of(value.users(), [](const llvm::User* user) {
      if (llvm::isa<llvm::ICmpInst>(user)) return llvm::isa<llvm::Constant>(user->getOperand(1));
      const bool masks = llvm::Operator::getOpcode(user) == llvm::Instruction::And;
      return (masks || llvm::isa<llvm::CastInst>(user)) && is_only_tested(*user);
    });
  }

  llvm::DominatorTree dominators_;
  llvm::LoopInfo loops_;
  Values ends_a_loop_;
  Values guesses_;
  /// Those of them that come before a compare-and-swap.
  Values seeds_;
  llvm::SmallPtrSet<const llvm::Loop*, 4> waits_;
};

/// The optimiser casts a vector to the types that its elements are used as.
bool leaves_last_quarter(const llvm::Value& value) {
  const auto* vector = llvm::dyn_cast<llvm::FixedVectorType>(value.getType());
  return vector != nullptr && llvm::all_of(value.users(), [&](const llvm::User* user) {
           if (llvm::isa<llvm::BitCastInst>(user)) return leaves_last_quarter(*user);
           if (!llvm::isa<llvm::ExtractElementInst>(user)) return false;
           const auto* index = llvm::dyn_cast<llvm::ConstantInt>(user->getOperand(1));
           return index != nullptr && index->getZExtValue() < vector->getNumElements() * 3 / 4;
         });
}

/// Whether it is a vector of four, of which the last is never used.
bool is_widened(const llvm::LoadInst& load) {
  const auto* vector = llvm::dyn_cast<llvm::FixedVectorType>(load.getType());
  return vector != nullptr && vector->getNumElements() == 4 && leaves_last_quarter(load);
}

}  // namespace

void narrow_widened_loads(llvm::Function& entry) {
  for (llvm::CallInst* check : calls_to(entry, "__kw_access")) {
    const std::optional<AccessMode> mode = mode_of(*check);
    if (!mode || mode->kind != AccessKind::read || mode->space != Space::shared) continue;
    const auto* load = llvm::dyn_cast_or_null<llvm::LoadInst>(guarded_by(*check));
    const auto* bytes = llvm::dyn_cast<llvm::ConstantInt>(check->getArgOperand(2));
    if (load == nullptr || bytes == nullptr || !is_widened(*load) ||
        !same_address(load->getPointerOperand(), check->getArgOperand(1))) {
      continue;
    }
    check->setArgOperand(2,
                         llvm::ConstantInt::get(bytes->getType(), bytes->getZExtValue() / 4 * 3));
  }
}

void mark_signals(llvm::Function& entry) {
  const Signals signals(entry);
  for (llvm::CallInst* check : calls_to(entry, "__kw_access")) {
    auto* bits = llvm::dyn_cast<llvm::ConstantInt>(check->getArgOperand(3));
    if (bits == nullptr) continue;
    auto access = std::bit_cast<AccessMode>(static_cast<std::uint32_t>(bits->getZExtValue()));
    const llvm::Instruction* guarded = guarded_by(*check);
    if (guarded == nullptr) continue;
    const auto* load = llvm::dyn_cast<llvm::LoadInst>(guarded);
    if (llvm::isa<llvm::AtomicCmpXchgInst>(guarded)) {
      if (access.kind == AccessKind::update) access.traits |= kSwaps;
    } else if (load != nullptr && access.kind == AccessKind::read && signals.is_signal(*load)) {
      if (!access.has(kSignals) && signals.is_pretest(*load)) access.traits |= kPretests;
      access.traits |= kObserves;
    } else if (load == nullptr && access.kind == AccessKind::update && guarded->use_empty()) {
      access.traits &= ~kObserves;
    }
    check->setArgOperand(
        3, llvm::ConstantInt::get(bits->getType(), std::bit_cast<std::uint32_t>(access)));
  }
}

}  // namespace kw::emulator
