#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/CaptureTracking.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include <numeric>
#include <span>

#include "emulator/hooks.h"
#include "emulator/translate/optimizer.h"
#include "emulator/translate/passes.h"

// Registers and local variables start as garbage that each run chooses. In most kernels none of it
// outlives dead code, and they pay nothing. In the others, each value that may be such garbage gets
// a flag that says whether it is, and the flag goes along through phis, selects and casts. The
// first instruction that does anything else with it calls a hook. Whether that use matters is left
// to runs with other garbage.
//
// A local array that stays in memory has no flags. What is loaded from it counts as garbage if a
// piece of it has the bits of garbage; a value that merely looks so costs only those runs.
namespace kw::emulator {
namespace {

using llvm::PatternMatch::m_APInt;
using llvm::PatternMatch::m_BitCast;
using llvm::PatternMatch::m_Mul;
using llvm::PatternMatch::m_PtrToInt;
using llvm::PatternMatch::m_Sub;
using llvm::PatternMatch::m_Value;
using llvm::PatternMatch::m_ZExt;
using llvm::PatternMatch::match;

llvm::SmallVector<const llvm::AllocaInst*> locals_behind(const llvm::Value* pointer) {
  llvm::SmallVector<const llvm::Value*> objects;
  llvm::getUnderlyingObjects(pointer, objects, nullptr, /*MaxLookup=*/0);
  llvm::SmallVector<const llvm::AllocaInst*> locals;
  for (const llvm::Value* object : objects) {
    if (const auto* local = llvm::dyn_cast<llvm::AllocaInst>(object)) locals.push_back(local);
  }
  return locals;
}

/// The check of an access's bounds only subtracts two addresses, which lets neither escape.
bool escapes(const llvm::AllocaInst& local) {
  struct Tracker final : llvm::CaptureTracker {
    void tooManyUses() override { found = true; }
    bool captured(const llvm::Use* use) override {
      const auto is_difference = [](const llvm::User* user) {
        return match(user, m_Sub(m_PtrToInt(m_Value()), m_PtrToInt(m_Value())));
      };
      const llvm::User* user = use->getUser();
      found = !llvm::isa<llvm::PtrToIntInst>(user) || !llvm::all_of(user->users(), is_difference);
      return found;
    }
    bool found = false;
  } tracker;
  llvm::PointerMayBeCaptured(&local, &tracker, UINT32_MAX);
  return tracker.found;
}

class GarbageFlow {
 public:
  explicit GarbageFlow(llvm::Function& entry)
      : entry_(entry), yes_(llvm::ConstantInt::getTrue(entry.getContext())) {}

  /// Returns whether a local that holds garbage escapes.
  bool watch() {
    const bool any_escapes = find_filled_locals();
    std::vector<llvm::Instruction*> code;
    for (llvm::BasicBlock* block : llvm::ReversePostOrderTraversal(&entry_))
      llvm::append_range(code, llvm::make_pointer_range(*block));
    find_carriers(code);
    for (llvm::Instruction* instruction : code) {
      if (flags_.contains(instruction)) flags_[instruction] = make_flag(*instruction);
    }
    for (llvm::Instruction* instruction : code) {
      if (!flags_.contains(instruction)) {
        note_uses(*instruction);
      } else if (auto* phi = llvm::dyn_cast<llvm::PHINode>(instruction)) {
        for (const auto [value, from] : llvm::zip(phi->incoming_values(), phi->blocks()))
          llvm::cast<llvm::PHINode>(flags_[phi])->addIncoming(flag_of(value), from);
      }
    }
    for (const auto& [place, use] : uses_) call_if_unset(use);
    return any_escapes;
  }

 private:
  /// The uses on one line of one block.
  struct Uses {
    llvm::Instruction* last = nullptr;
    llvm::Value* any = nullptr;
  };

  static bool is_source(const llvm::Value* value) {
    const auto* call = llvm::dyn_cast<llvm::CallInst>(value);
    return call != nullptr && call->getCalledOperand()->getName() == kGarbageSource;
  }
  /// Where the instruction puts garbage as it is, or null. The optimiser makes a store of a small
  /// fill.
  static const llvm::Value* filled_by(const llvm::Instruction& instruction) {
    if (const auto* fill = llvm::dyn_cast<llvm::MemSetInst>(&instruction))
      return is_source(fill->getValue()) ? fill->getDest() : nullptr;
    const auto* store = llvm::dyn_cast<llvm::StoreInst>(&instruction);
    if (store == nullptr) return nullptr;
    llvm::Value* bits = store->getOperand(0);
    match(bits, m_BitCast(m_Value(bits)));
    llvm::Value* byte = nullptr;
    const llvm::APInt* ones = nullptr;
    const bool is_spread = match(bits, m_Mul(m_ZExt(m_Value(byte)), m_APInt(ones))) &&
                           ones->isSplat(8) && ones->trunc(8) == 1;
    return is_source(is_spread ? byte : bits) ? store->getPointerOperand() : nullptr;
  }
  static bool is_fill(const llvm::Instruction& instruction) {
    const llvm::Value* memory = filled_by(instruction);
    return memory != nullptr && llvm::isa<llvm::AllocaInst>(llvm::getUnderlyingObject(memory, 0));
  }
  std::uint64_t size_of(const llvm::Value& value) const {
    return entry_.getDataLayout().getTypeStoreSize(value.getType());
  }

  bool find_filled_locals() {
    bool any_escapes = false;
    for (llvm::Instruction& instruction : llvm::instructions(entry_)) {
      if (!is_fill(instruction)) continue;
      for (const llvm::AllocaInst* local : locals_behind(filled_by(instruction))) {
        const bool is_captured = escapes(*local);
        pieces_[local] = is_captured ? 1 : sizeof(std::uint32_t);
        any_escapes |= is_captured;
      }
    }
    if (pieces_.empty()) return false;
    const auto narrow = [&](const llvm::Value* pointer, std::uint64_t bytes) {
      for (const llvm::AllocaInst* local : locals_behind(pointer)) {
        if (pieces_.contains(local)) pieces_[local] = std::gcd(pieces_[local], bytes);
      }
    };
    for (llvm::Instruction& instruction : llvm::instructions(entry_)) {
      if (is_fill(instruction)) continue;
      if (const auto* store = llvm::dyn_cast<llvm::StoreInst>(&instruction)) {
        narrow(store->getPointerOperand(), size_of(*store->getValueOperand()));
      } else if (const auto* block = llvm::dyn_cast<llvm::MemIntrinsic>(&instruction)) {
        const auto* length = llvm::dyn_cast<llvm::ConstantInt>(block->getLength());
        narrow(block->getDest(), length == nullptr ? 1 : length->getZExtValue());
      }
    }
    return any_escapes;
  }

  /// Zero if no filled local lies behind the pointer.
  std::uint64_t piece_behind(const llvm::Value* pointer) const {
    std::uint64_t piece = 0;
    if (pieces_.empty()) return piece;
    for (const llvm::AllocaInst* local : locals_behind(pointer))
      piece = std::gcd(piece, pieces_.lookup(local));
    return piece;
  }

  void find_carriers(std::span<llvm::Instruction* const> code) {
    // With each, whether it is garbage for certain.
    std::vector<std::pair<llvm::Instruction*, bool>> open;
    for (llvm::Instruction* instruction : code) {
      const auto* load = llvm::dyn_cast<llvm::LoadInst>(instruction);
      if (is_source(instruction) || (load != nullptr && piece_behind(load->getOperand(0)) != 0))
        open.emplace_back(instruction, load == nullptr);
    }
    while (!open.empty()) {
      const auto [value, is_certain] = open.back();
      open.pop_back();
      if (!flags_.try_emplace(value, nullptr).second) continue;
      for (llvm::Use& use : value->uses()) {
        auto* user = llvm::cast<llvm::Instruction>(use.getUser());
        const bool merges = llvm::isa<llvm::PHINode>(user) ||
                            (llvm::isa<llvm::SelectInst>(user) && use.getOperandNo() != 0);
        // As when a byte is spread over a word.
        const bool reshapes = is_certain && user->isBinaryOp() &&
                              user->getType()->isIntOrIntVectorTy() &&
                              llvm::isa<llvm::Constant>(user->getOperand(1));
        if (merges || reshapes || user->isCast()) open.emplace_back(user, is_certain && !merges);
      }
    }
  }

  llvm::Value* flag_of(llvm::Value* value) const {
    llvm::Value* flag = flags_.lookup(value);
    return flag != nullptr ? flag : llvm::ConstantInt::getFalse(entry_.getContext());
  }

  llvm::Value* make_flag(llvm::Instruction& carrier) {
    Builder builder(&carrier);
    if (auto* phi = llvm::dyn_cast<llvm::PHINode>(&carrier))
      return builder.CreatePHI(builder.getInt1Ty(), phi->getNumIncomingValues());
    if (auto* select = llvm::dyn_cast<llvm::SelectInst>(&carrier)) {
      llvm::Value* condition = select->getCondition();
      if (condition->getType()->isVectorTy()) return yes_;
      return builder.CreateOr(flag_of(condition),
                              builder.CreateSelect(condition, flag_of(select->getTrueValue()),
                                                   flag_of(select->getFalseValue())));
    }
    if (auto* load = llvm::dyn_cast<llvm::LoadInst>(&carrier))
      return looks_like_garbage(builder, load->getPointerOperand(), size_of(*load));
    return is_source(&carrier) ? yes_ : flag_of(carrier.getOperand(0));
  }

  llvm::Value* looks_like_garbage(Builder& builder, llvm::Value* pointer,
                                  std::uint64_t bytes) const {
    constexpr std::uint64_t kLongest = 256;
    if (bytes == 0 || bytes > kLongest) return yes_;
    const std::uint64_t piece = std::gcd(piece_behind(pointer), bytes);
    auto* pieces = llvm::FixedVectorType::get(builder.getIntNTy(8 * piece), bytes / piece);
    llvm::Value* bits = builder.CreateAlignedLoad(pieces, pointer, llvm::Align(1));
    const llvm::APInt garbage = llvm::APInt::getSplat(8 * piece, llvm::APInt(8, kLocalGarbage));
    return builder.CreateOrReduce(
        builder.CreateICmpEQ(bits, llvm::ConstantInt::get(pieces, garbage)));
  }

  void note_uses(llvm::Instruction& user) {
    if (is_fill(user)) return;
    const auto note = [&](llvm::Value* flag) {
      const llvm::DILocation* location = user.getDebugLoc();
      Uses& uses = uses_[{user.getParent(), location == nullptr ? 0 : location->getLine()}];
      uses = {&user, uses.any == nullptr ? flag : Builder(&user).CreateOr(uses.any, flag)};
    };
    for (llvm::Value* operand : user.operands()) {
      if (flags_.contains(operand)) note(flag_of(operand));
    }
    const auto* copy = llvm::dyn_cast<llvm::MemTransferInst>(&user);
    if (copy == nullptr || piece_behind(copy->getSource()) == 0) return;
    Builder builder(&user);
    const auto* length = llvm::dyn_cast<llvm::ConstantInt>(copy->getLength());
    note(looks_like_garbage(builder, copy->getRawSource(),
                            length == nullptr ? 0 : length->getZExtValue()));
  }

  void call_if_unset(const Uses& uses) const {
    Builder builder(llvm::SplitBlockAndInsertIfThen(uses.any, uses.last, /*Unreachable=*/false));
    builder.SetCurrentDebugLocation(uses.last->getDebugLoc());
    call(builder, "__kw_unset_local", builder.getVoidTy(), {entry_.getArg(0)});
  }

  llvm::Function& entry_;
  llvm::Value* yes_;
  /// For each local that is filled with garbage, a size of which each store to it is a multiple.
  llvm::DenseMap<const llvm::AllocaInst*, std::uint64_t> pieces_;
  llvm::DenseMap<llvm::Value*, llvm::Value*> flags_;
  llvm::MapVector<std::pair<llvm::BasicBlock*, unsigned>, Uses> uses_;
};

}  // namespace

void fill_locals(llvm::Function& function) {
  llvm::BasicBlock& entry = function.getEntryBlock();
  Builder builder(&*entry.getFirstNonPHIOrDbgOrAlloca());
  for (llvm::Instruction& instruction : entry) {
    auto* local = llvm::dyn_cast<llvm::AllocaInst>(&instruction);
    if (local == nullptr) break;
    if (local->hasMetadata(kScratchMetadata)) continue;
    const std::uint64_t bytes = local->getAllocationSize(local->getDataLayout())->getFixedValue();
    // A pointer keeps its type, so that what it points into stays known.
    if (llvm::Type* type = local->getAllocatedType(); type->isPointerTy()) {
      builder.CreateStore(builder.CreateIntToPtr(garbage_bits(builder, 8 * bytes), type), local);
    } else {
      builder.CreateMemSet(local, garbage_bits(builder, 8), bytes, llvm::Align(1));
    }
  }
}

void watch_unset_locals(Kernel& kernel, Optimizer& optimizer) {
  llvm::Function& entry = *kernel.function;
  // The second joins values that were set a part at a time.
  for (const char* cleanup : {"bdce", "instcombine<no-verify-fixpoint>"}) {
    if (calls_to(entry, kGarbageSource).empty()) return;
    optimizer.run(entry, cleanup);
  }
  if (!kernel.is_twin) kernel.has_escaping_locals = GarbageFlow(entry).watch();
  for (llvm::CallInst* source : calls_to(entry, kGarbageSource)) {
    Builder builder(source);
    source->replaceAllUsesWith(load_constant(builder, builder.getInt8Ty(), entry.getArg(1),
                                             offsetof(BlockState, local_garbage)));
    source->eraseFromParent();
  }
}

}  // namespace kw::emulator
