#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/Dominators.h>
#include <llvm/Support/Path.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include <array>
#include <bit>
#include <set>

#include "emulator/hooks.h"
#include "emulator/translate/passes.h"

// Finds out what parts of foreign source have run. A probe is a byte that a thread sets in passing.
// A branch has two, and sets the one that its condition picks; a basic block has run if an edge
// into it has. So the arms of a branch stay free of effects, and are optimised as they would be
// without probes. Until then a probe is a call, which tells the optimiser nothing of its condition.
namespace kw::emulator {
namespace {

using ProbeSet = std::set<std::uint32_t>;

/// Returns the probe for a false `condition`. The next is for a true one.
std::uint32_t add_probe(Probes& probes, llvm::Instruction& before,
                        llvm::Value* condition = nullptr) {
  Builder builder(&before);
  const std::uint32_t first = probes.count;
  probes.count += condition == nullptr ? 1 : 2;
  call(builder, "__kw_probe", builder.getVoidTy(),
       {builder.getInt32(first), condition == nullptr ? builder.getFalse() : condition})
      ->setOnlyAccessesInaccessibleMemory();
  return first;
}

llvm::BranchInst* two_way_branch(llvm::BasicBlock& block) {
  auto* branch = llvm::dyn_cast<llvm::BranchInst>(block.getTerminator());
  return branch != nullptr && branch->isConditional() ? branch : nullptr;
}

bool is_users_code(const llvm::Instruction& instruction) {
  // A jump alone is a closing brace, or the `return` of a guard.
  if (instruction.isTerminator() && instruction.getNumSuccessors() <= 1) return false;
  return instruction.getDebugLoc() && is_users(*instruction.getDebugLoc());
}

class LineProbes {
 public:
  LineProbes(llvm::Function& function, Probes& probes)
      : probes_(probes), dominators_(function), loops_(dominators_) {
    for (llvm::BasicBlock* block : llvm::ReversePostOrderTraversal(&function)) add_block(*block);
    for (const llvm::Loop* loop : loops_.getLoopsInPreorder()) add_loop(*loop);
  }

 private:
  void mark(MarkKind kind, const llvm::DILocation& location, const ProbeSet& signs) {
    const llvm::StringRef file = llvm::sys::path::filename(location.getFilename());
    for (const std::uint32_t probe : signs) {
      if (!marked_.emplace(kind, file, location.getLine(), probe).second) continue;
      probes_.marks.push_back({kind, file.str(), location.getLine(), probe});
    }
  }

  /// The probes of the edges that lead to it, or one of its own where that is simpler.
  ProbeSet signs_of(llvm::BasicBlock& block) {
    constexpr std::size_t kMostSigns = 4;
    ProbeSet signs;
    bool known = !block.isEntryBlock();
    for (llvm::BasicBlock* from : llvm::predecessors(&block)) {
      if (dominators_.dominates(&block, from) || !dominators_.isReachableFromEntry(from)) continue;
      const auto found = edges_.find({from, &block});
      known &= found != edges_.end();
      if (known) signs.insert(found->second.begin(), found->second.end());
    }
    if (known && signs.size() <= kMostSigns) return signs;
    return {add_probe(probes_, *block.getFirstNonPHIOrDbgOrAlloca())};
  }

  void add_block(llvm::BasicBlock& block) {
    // What only leads to a trap is not meant to run.
    const bool traps = llvm::isa<llvm::UnreachableInst>(block.getTerminator());
    std::vector<const llvm::DILocation*> lines;
    for (const llvm::Instruction& instruction : block) {
      if (!traps && is_users_code(instruction)) lines.push_back(instruction.getDebugLoc());
    }
    const ProbeSet signs = signs_[&block] = signs_of(block);
    for (const llvm::DILocation* line : lines) mark(MarkKind::line, *line, signs);

    if (llvm::BranchInst* branch = two_way_branch(block)) {
      const std::uint32_t first = add_probe(probes_, *branch, branch->getCondition());
      edges_[{&block, branch->getSuccessor(0)}].insert(first + 1);
      edges_[{&block, branch->getSuccessor(1)}].insert(first);
    } else if (llvm::BasicBlock* next = block.getSingleSuccessor()) {
      edges_[{&block, next}] = signs;
    }
  }

  /// The condition of a `for` or a `while`, which runs once more than the body. Null for a loop
  /// that has its test at the end.
  static llvm::BranchInst* test_at_top(const llvm::Loop& loop, unsigned line) {
    for (llvm::BasicBlock* block : loop.blocks()) {
      llvm::BranchInst* branch = two_way_branch(*block);
      if (branch != nullptr && loop.isLoopExiting(block) && !loop.isLoopLatch(block) &&
          branch->getDebugLoc() && branch->getDebugLoc().getLine() == line) {
        return branch;
      }
    }
    return nullptr;
  }

  void add_loop(const llvm::Loop& loop) {
    const llvm::DILocation* start = loop.getStartLoc();
    if (start == nullptr || !is_users(*start)) return;
    llvm::BasicBlock* header = loop.getHeader();
    Builder builder(&header->front());
    llvm::PHINode* again = builder.CreatePHI(builder.getInt1Ty(), 2);
    for (llvm::BasicBlock* from : llvm::predecessors(header)) {
      again->addIncoming(builder.getInt1(loop.contains(from)), from);
    }
    llvm::Instruction* where = header->getTerminator();
    llvm::Value* repeats = again;
    if (llvm::BranchInst* test = test_at_top(loop, start->getLine())) {
      builder.SetInsertPoint(where = test);
      llvm::Value* condition = test->getCondition();
      repeats = builder.CreateAnd(
          again, loop.contains(test->getSuccessor(0)) ? condition : builder.CreateNot(condition));
    }
    mark(MarkKind::loop, *start, signs_[header]);
    mark(MarkKind::second_trip, *start, {add_probe(probes_, *where, repeats) + 1});
  }

  Probes& probes_;
  llvm::DominatorTree dominators_;
  llvm::LoopInfo loops_;
  llvm::DenseMap<const llvm::BasicBlock*, ProbeSet> signs_;
  llvm::DenseMap<std::pair<const llvm::BasicBlock*, const llvm::BasicBlock*>, ProbeSet> edges_;
  std::set<std::tuple<MarkKind, llvm::StringRef, unsigned, std::uint32_t>> marked_;
};

/// Null unless the call is of an approximate instruction.
const char* approximate_name(const llvm::CallInst& numeric) {
  const auto* bits = llvm::dyn_cast<llvm::ConstantInt>(numeric.getArgOperand(0));
  if (bits == nullptr) return nullptr;
  const auto op = std::bit_cast<NumericOp>(bits->getZExtValue());
  if ((op.flags & kApproximate) == 0) return nullptr;
  using A = Arithmetic;
  for (const auto& [arithmetic, name] : {std::pair(A::div, "div"),
                                         {A::rcp, "rcp"},
                                         {A::sqrt, "sqrt"},
                                         {A::rsqrt, "rsqrt"},
                                         {A::ex2, "ex2"},
                                         {A::lg2, "lg2"},
                                         {A::sin, "sin"},
                                         {A::cos, "cos"},
                                         {A::tanh, "tanh"}}) {
    if (op.arithmetic == arithmetic) return name;
  }
  return nullptr;
}

/// If each edge of the branch that ends the probe's block settles its condition, moves it to those
/// edges, where it is one store of a constant.
void move_to_edges(llvm::CallInst& probe) {
  llvm::BasicBlock& block = *probe.getParent();
  const llvm::BranchInst* branch = two_way_branch(block);
  if (branch == nullptr || branch->getSuccessor(0) == branch->getSuccessor(1)) return;
  const auto side_if = [&](bool taken) {
    return llvm::isImpliedCondition(branch->getCondition(), probe.getArgOperand(1),
                                    block.getDataLayout(), taken);
  };
  const std::array sides = {side_if(true), side_if(false)};
  if (!sides[0] || !sides[1]) return;
  for (const auto& [edge, side] : llvm::enumerate(sides)) {
    llvm::BasicBlock* next = branch->getSuccessor(edge);
    if (next->getSinglePredecessor() == nullptr) next = llvm::SplitEdge(&block, next);
    Builder builder(&*next->getFirstInsertionPt());
    builder.Insert(probe.clone())->setOperand(1, builder.getInt1(*side));
  }
  probe.eraseFromParent();
}

}  // namespace

void probe_lines(llvm::Function& function, Probes& probes) {
  const auto has_users_code = [](const auto& block) { return llvm::any_of(block, is_users_code); };
  if (llvm::any_of(function, has_users_code)) const LineProbes added(function, probes);
}

void probe_hazards(llvm::Function& entry, Probes& probes) {
  for (llvm::CallInst* numeric : calls_to(entry, "__kw_numeric")) {
    const char* name = approximate_name(*numeric);
    if (name == nullptr) continue;
    probes.marks.push_back({MarkKind::approximate_instruction,
                            std::string(name) + " at " + describe(numeric->getDebugLoc()), 0,
                            add_probe(probes, *numeric)});
  }
  std::set<std::uint64_t> strides;
  for (llvm::CallInst* check : calls_to(entry, "__kw_access")) {
    const std::optional<std::uint64_t> stride = narrow_stride(*check);
    if (!stride || !strides.insert(*stride).second) continue;
    probes.marks.push_back({MarkKind::narrow_address, describe(check->getDebugLoc()), *stride,
                            add_probe(probes, *check)});
  }
}

void bind_probes(llvm::Function& entry) {
  for (llvm::CallInst* probe : calls_to(entry, "__kw_probe")) move_to_edges(*probe);
  const std::vector<llvm::CallInst*> calls = calls_to(entry, "__kw_probe");
  if (calls.empty()) return;
  Builder builder(&*entry.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
  llvm::Type* byte = builder.getInt8Ty();
  llvm::Value* bytes =
      load_constant(builder, builder.getPtrTy(), entry.getArg(1), offsetof(BlockState, probes));
  for (llvm::CallInst* probe : calls) {
    builder.SetInsertPoint(probe);
    // A condition on an undefined value must still pick one of the two.
    llvm::Value* side = probe->getArgOperand(1);
    if (!llvm::isa<llvm::ConstantInt>(side)) side = builder.CreateFreeze(side);
    side = builder.CreateZExt(side, builder.getInt32Ty());
    builder.CreateStore(
        builder.getInt8(1),
        builder.CreateGEP(byte, bytes, builder.CreateAdd(probe->getArgOperand(0), side)));
    probe->eraseFromParent();
  }
}

}  // namespace kw::emulator
