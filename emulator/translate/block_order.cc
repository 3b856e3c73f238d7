#include <llvm/ADT/DepthFirstIterator.h>
#include <llvm/Analysis/CFG.h>
#include <llvm/IR/CFG.h>

#include <queue>

#include "emulator/hooks.h"
#include "emulator/translate/passes.h"

// The executor takes a site that is earlier in the text to be earlier in time. That holds for
// source, but a compiler lays blocks out as it likes. So they are sorted until only the edges that
// close a loop lead backwards. Where that leaves a choice, the text decides. In optimised code a
// path that meets no more barriers goes first: a thread on it has returned early, and has not
// passed one by.
namespace kw::emulator {
namespace {

using Blocks = llvm::df_iterator_default_set<const llvm::BasicBlock*>;

Blocks blocks_before_barriers(llvm::Function& entry) {
  Blocks blocks;
  for (const llvm::CallInst* barrier : calls_to(entry, "__kw_barrier")) {
    for ([[maybe_unused]] const auto* block :
         llvm::inverse_depth_first_ext(barrier->getParent(), blocks)) {
    }
  }
  return blocks;
}

}  // namespace

void order_blocks(llvm::Function& entry, bool optimised) {
  using Edge = std::pair<const llvm::BasicBlock*, const llvm::BasicBlock*>;
  llvm::SmallVector<Edge> list;
  llvm::FindFunctionBackedges(entry, list);
  const llvm::DenseSet<Edge> back_edges(list.begin(), list.end());
  const Blocks before_barriers = optimised ? blocks_before_barriers(entry) : Blocks();

  using Rank = std::tuple<bool, std::size_t, llvm::BasicBlock*>;
  llvm::DenseMap<const llvm::BasicBlock*, Rank> ranks;
  llvm::DenseMap<const llvm::BasicBlock*, unsigned> unplaced_predecessors;
  for (llvm::BasicBlock& block : entry) {
    ranks.try_emplace(&block, before_barriers.contains(&block), ranks.size(), &block);
    for (const llvm::BasicBlock* next : llvm::successors(&block)) {
      if (!back_edges.contains({&block, next})) ++unplaced_predecessors[next];
    }
  }
  std::priority_queue<Rank, std::vector<Rank>, std::greater<>> ready;
  ready.push(ranks[&entry.getEntryBlock()]);
  for (llvm::BasicBlock* last = nullptr; !ready.empty();) {
    llvm::BasicBlock* block = std::get<llvm::BasicBlock*>(ready.top());
    ready.pop();
    if (last != nullptr) block->moveAfter(last);
    last = block;
    for (const llvm::BasicBlock* next : llvm::successors(block)) {
      if (!back_edges.contains({block, next}) && --unplaced_predecessors[next] == 0)
        ready.push(ranks[next]);
    }
  }
}

}  // namespace kw::emulator
