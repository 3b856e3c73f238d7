#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>

#include "emulator/hooks.h"
#include "emulator/translate/passes.h"

// Turns the code of one thread into a loop over threads, each of which runs from one stop to the
// next. A barrier then costs a few stores and a jump, where a switch of stacks would cost tens of
// nanoseconds.
//
//     setup --> dispatch --> start ... --> latch --> done
//                 ^    '---> after stop 1 ... -^ |
//                 '------------------------------'
//
// Once the stops lead to the latch, a value is live across one exactly where it no longer dominates
// its use. It gets a place in the thread's frame, is stored there when it is made, and is loaded at
// each such use.
namespace kw::emulator {
namespace {

class ThreadLoop {
 public:
  explicit ThreadLoop(Kernel& kernel) : kernel_(kernel), builder_(kernel.function->getContext()) {
    wrap_body();
    add_stops();
    place_locals();
    hoist_uniform_loads();
    if (dispatch_->getNumCases() != 0) keep_live_values();
    kernel.frame_bytes = llvm::alignTo(kernel.frame_bytes, frame_alignment_);
  }

 private:
  llvm::BasicBlock* add_block() {
    return llvm::BasicBlock::Create(builder_.getContext(), "", entry_);
  }

  void store(llvm::Value* value, std::uint64_t offset) {
    builder_.CreateStore(value, field(builder_, thread_, offset));
  }

  void wrap_body() {
    llvm::Function& body = *kernel_.function;
    llvm::Type* pointer = builder_.getPtrTy();
    llvm::Type* word = builder_.getInt64Ty();
    entry_ = kernel_.function =
        llvm::Function::Create(llvm::FunctionType::get(word, {pointer, pointer, pointer}, false),
                               body.getLinkage(), "", body.getParent());
    entry_->takeName(&body);
    entry_->addFnAttrs({builder_.getContext(), body.getAttributes().getFnAttrs()});
    llvm::BasicBlock* setup = add_block();
    llvm::BasicBlock* dispatch = add_block();
    llvm::BasicBlock* start = add_block();
    llvm::BasicBlock* first = &body.getEntryBlock();
    std::vector<llvm::ReturnInst*> exits;
    for (llvm::BasicBlock& block : body) {
      if (auto* exit = llvm::dyn_cast<llvm::ReturnInst>(block.getTerminator()))
        exits.push_back(exit);
    }
    entry_->splice(entry_->end(), &body);
    llvm::BasicBlock* latch = add_block();
    llvm::BasicBlock* done = add_block();

    builder_.SetInsertPoint(setup);
    builder_.CreateBr(dispatch);
    builder_.SetInsertPoint(dispatch);
    llvm::PHINode* at = builder_.CreatePHI(pointer, 2);
    llvm::PHINode* seen = builder_.CreatePHI(word, 2);
    thread_ = builder_.CreateLoad(pointer, at);
    frame_ = builder_.CreateLoad(pointer, field(builder_, thread_, offsetof(ThreadState, frame)));
    llvm::Value* last = builder_.CreateLoad(builder_.getInt32Ty(),
                                            field(builder_, thread_, offsetof(ThreadState, stop)));
    dispatch_ =
        builder_.CreateSwitch(builder_.CreateUDiv(last, builder_.getInt32(kStopKinds)), start);

    builder_.SetInsertPoint(start);
    store(builder_.getInt32(0), offsetof(ThreadState, site));
    store(builder_.getInt32(kFuel), offsetof(ThreadState, fuel));
    builder_.CreateBr(first);

    builder_.SetInsertPoint(latch);
    reached_ = builder_.CreatePHI(word, 0);
    store(builder_.CreateTrunc(reached_, builder_.getInt32Ty()), offsetof(ThreadState, stop));
    llvm::Value* all_seen = builder_.CreateOr(seen, reached_);
    llvm::Value* next = builder_.CreateConstGEP1_64(pointer, at, 1);
    builder_.CreateCondBr(
        builder_.CreateICmpEQ(next, builder_.CreateLoad(pointer, entry_->getArg(2))), done,
        dispatch);
    builder_.SetInsertPoint(done);
    builder_.CreateRet(all_seen);
    at->addIncoming(entry_->getArg(1), setup);
    at->addIncoming(next, latch);
    seen->addIncoming(builder_.getInt64(0), setup);
    seen->addIncoming(all_seen, latch);

    for (llvm::ReturnInst* exit : exits) leave_at(*exit->getParent(), kNoStop);
    body.getArg(0)->replaceAllUsesWith(thread_);
    body.getArg(1)->replaceAllUsesWith(entry_->getArg(0));
    body.eraseFromParent();
  }

  /// Replaces the block's terminator.
  void leave_at(llvm::BasicBlock& block, Stop stop) {
    block.getTerminator()->eraseFromParent();
    builder_.SetInsertPoint(&block);
    builder_.CreateBr(reached_->getParent());
    reached_->addIncoming(builder_.getInt64(std::uint64_t{~stop} << 32 | stop), &block);
  }

  /// Replaces the call with a stop, and its value with what is then at `base` plus `result`.
  void stop_at(llvm::CallInst& call, StopKind kind, llvm::Value* base = nullptr,
               std::uint64_t result = 0) {
    llvm::BasicBlock& before = *call.getParent();
    const std::uint32_t number = dispatch_->getNumCases() + 1;
    dispatch_->addCase(builder_.getInt32(number), before.splitBasicBlock(&call));
    leave_at(before, number * kStopKinds + static_cast<Stop>(kind));
    builder_.SetInsertPoint(&call);
    if (!call.use_empty())
      call.replaceAllUsesWith(builder_.CreateLoad(call.getType(), field(builder_, base, result)));
    call.eraseFromParent();
  }

  void stop_at_barrier(llvm::CallInst& call, llvm::Value* name, llvm::Value* predicate,
                       bool fences) {
    llvm::Value* aligned = builder_.getInt32(BarrierRequest::kAligned);
    const bool is_plain = name == nullptr && predicate == builder_.getInt32(0) && fences;
    if (!is_plain) {
      constexpr std::uint64_t kRequest = offsetof(ThreadState, barrier);
      builder_.SetInsertPoint(&call);
      store(name == nullptr ? aligned : name, kRequest + offsetof(BarrierRequest, name));
      store(predicate, kRequest + offsetof(BarrierRequest, predicate));
      store(builder_.getInt32(fences ? 1 : 0), kRequest + offsetof(BarrierRequest, fences));
    }
    stop_at(call, is_plain ? StopKind::plain_barrier : StopKind::barrier, entry_->getArg(0),
            offsetof(BlockState, last_votes));
  }

  void stop_at_warp_operation(llvm::CallInst& call) {
    constexpr std::array kByArgument = {offsetof(WarpRequest, op), offsetof(WarpRequest, lanes),
                                        offsetof(WarpRequest, mask), offsetof(WarpRequest, value),
                                        offsetof(WarpRequest, source_lane)};
    builder_.SetInsertPoint(&call);
    for (const auto& [argument, offset] :
         llvm::zip_equal(llvm::drop_begin(call.args()), kByArgument))
      store(argument, offsetof(ThreadState, request) + offset);
    stop_at(call, StopKind::warp_operation, thread_, offsetof(ThreadState, result));
  }

  void add_stops() {
    // Each splits its block, which moves all that follows it.
    const auto for_calls = [&](llvm::StringRef name, auto replace) {
      const std::vector<llvm::CallInst*> calls = calls_to(*entry_, name);
      for (llvm::CallInst* call : llvm::reverse(calls)) replace(*call);
    };
    for_calls("__kw_barrier", [&](llvm::CallInst& call) {
      stop_at_barrier(call, nullptr, call.getArgOperand(1), /*fences=*/true);
    });
    for_calls("__kw_unaligned_barrier", [&](llvm::CallInst& call) {
      stop_at_barrier(call, call.getArgOperand(1), call.getArgOperand(2), /*fences=*/true);
    });
    for_calls("__kw_bare_barrier", [&](llvm::CallInst& call) {
      stop_at_barrier(call, nullptr, builder_.getInt32(0), /*fences=*/false);
    });
    for_calls("__kw_warp", [&](llvm::CallInst& call) { stop_at_warp_operation(call); });
    for_calls("__kw_step", [&](llvm::CallInst& call) { stop_at(call, StopKind::step); });
  }

  /// With no stops they stay on the stack, where one thread after another uses the same bytes.
  void place_locals() {
    const bool in_frame = dispatch_->getNumCases() != 0;
    for (llvm::Instruction& instruction : llvm::make_early_inc_range(llvm::instructions(*entry_))) {
      auto* local = llvm::dyn_cast<llvm::AllocaInst>(&instruction);
      const auto* intrinsic = llvm::dyn_cast<llvm::IntrinsicInst>(&instruction);
      if (!in_frame) {
        if (local != nullptr) local->moveBefore(&entry_->getEntryBlock().front());
        continue;
      }
      if (local != nullptr) {
        // `gather_locals` has left only this one.
        kernel_.frame_bytes = local->getAllocationSize(entry_->getDataLayout())->getFixedValue();
        frame_alignment_ = local->getAlign();
      } else if (intrinsic == nullptr ||
                 intrinsic->getIntrinsicID() != llvm::Intrinsic::frameaddress) {
        continue;
      }
      instruction.replaceAllUsesWith(frame_);
      instruction.eraseFromParent();
    }
  }

  bool is_uniform(const llvm::Value* value) const {
    const auto* load = llvm::dyn_cast<llvm::LoadInst>(value);
    return value == entry_->getArg(0) || (load != nullptr && load->getParent()->isEntryBlock());
  }

  /// Parameters, the block's registers and its windows are read once for all threads, and so need
  /// no place in a frame.
  void hoist_uniform_loads() {
    llvm::BasicBlock& setup = entry_->getEntryBlock();
    for (llvm::BasicBlock* block : llvm::ReversePostOrderTraversal(entry_)) {
      for (llvm::Instruction& instruction : llvm::make_early_inc_range(*block)) {
        auto* load = llvm::dyn_cast<llvm::LoadInst>(&instruction);
        if (load == nullptr || !load->hasMetadata(llvm::LLVMContext::MD_invariant_load)) continue;
        llvm::APInt offset(64, 0);
        llvm::Value* base = load->getPointerOperand()->stripAndAccumulateConstantOffsets(
            entry_->getDataLayout(), offset, /*AllowNonInbounds=*/true);
        if (!is_uniform(base)) continue;
        builder_.SetInsertPoint(setup.getTerminator());
        load->setOperand(0, field(builder_, base, offset.getZExtValue()));
        load->moveBefore(setup.getTerminator());
      }
    }
  }

  void keep_live_values() {
    const llvm::DominatorTree dominators(*entry_);
    std::vector<std::pair<llvm::Instruction*, llvm::SmallVector<llvm::Use*, 2>>> live;
    for (llvm::Instruction& value : llvm::instructions(*entry_)) {
      llvm::SmallVector<llvm::Use*, 2> late;
      for (llvm::Use& use : value.uses()) {
        const auto* user = llvm::cast<llvm::Instruction>(use.getUser());
        const bool is_near =
            user->getParent() == value.getParent() && !llvm::isa<llvm::PHINode>(user);
        if (!is_near && !dominators.dominates(&value, use)) late.push_back(&use);
      }
      if (!late.empty()) live.emplace_back(&value, std::move(late));
    }
    for (const auto& [value, uses] : live) keep(*value, uses);
  }

  /// A fixed offset from the thread, its frame or what `setup` has loaded.
  bool is_fixed_address(const llvm::Value& value) const {
    const auto* address = llvm::dyn_cast<llvm::GetElementPtrInst>(&value);
    if (address == nullptr || !address->hasAllConstantIndices()) return false;
    const llvm::Value* base = address->getPointerOperand();
    return base == thread_ || base == frame_ || is_uniform(base);
  }

  /// Returns its offset in the frame, where it is stored from now on.
  std::uint64_t add_to_frame(llvm::Instruction& value, llvm::Align alignment) {
    const std::uint64_t offset = llvm::alignTo(kernel_.frame_bytes, alignment);
    kernel_.frame_bytes = offset + entry_->getDataLayout().getTypeAllocSize(value.getType());
    builder_.SetInsertPoint(*value.getInsertionPointAfterDef());
    builder_.CreateAlignedStore(&value, field(builder_, frame_, offset), alignment);
    return offset;
  }

  void keep(llvm::Instruction& value, llvm::ArrayRef<llvm::Use*> uses) {
    llvm::Type* type = value.getType();
    const llvm::Align alignment =
        std::min(entry_->getDataLayout().getABITypeAlign(type), llvm::Align(8));
    const bool is_remade = is_fixed_address(value);
    const std::uint64_t offset = is_remade ? 0 : add_to_frame(value, alignment);
    const auto load_before = [&](llvm::Instruction* place) -> llvm::Value* {
      builder_.SetInsertPoint(place);
      if (is_remade) return builder_.Insert(value.clone());
      return builder_.CreateAlignedLoad(type, field(builder_, frame_, offset), alignment);
    };
    // A phi that names a block twice must get one value from it.
    llvm::SmallDenseMap<llvm::BasicBlock*, llvm::Value*> at_ends;
    for (llvm::Use* use : uses) {
      auto* user = llvm::cast<llvm::Instruction>(use->getUser());
      if (const auto* phi = llvm::dyn_cast<llvm::PHINode>(user)) {
        llvm::BasicBlock* from = phi->getIncomingBlock(*use);
        llvm::Value*& loaded = at_ends[from];
        if (loaded == nullptr) loaded = load_before(from->getTerminator());
        use->set(loaded);
      } else {
        use->set(load_before(user));
      }
    }
  }

  Kernel& kernel_;
  Builder builder_;
  llvm::Function* entry_ = nullptr;
  llvm::Value* thread_ = nullptr;
  llvm::Value* frame_ = nullptr;
  llvm::SwitchInst* dispatch_ = nullptr;
  /// The stop that the thread has come to, as in the result of a KernelEntry.
  llvm::PHINode* reached_ = nullptr;
  llvm::Align frame_alignment_{8};
};

}  // namespace

void make_stops(Kernel& kernel) { const ThreadLoop made(kernel); }

}  // namespace kw::emulator
