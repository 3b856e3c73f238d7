#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/Support/Path.h>

#include "emulator/hooks.h"
#include "emulator/translate/passes.h"
#include "emulator/translate/system_headers.h"

namespace kw::emulator {
namespace {

const llvm::DILocation* first_location(const llvm::BasicBlock& block) {
  for (const llvm::Instruction& instruction : block) {
    const llvm::DILocation* location = instruction.getDebugLoc();
    if (location != nullptr && location->getLine() != 0) return location;
  }
  return nullptr;
}

bool is_hook(const llvm::Instruction& instruction, const llvm::Value* thread) {
  const auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
  return call != nullptr && call->arg_size() != 0 && call->getArgOperand(0) == thread;
}

void store(Builder& builder, llvm::Value* value, llvm::Value* thread, std::uint64_t offset) {
  builder.CreateStore(value, field(builder, thread, offset));
}

void count_trips(Builder& builder, const llvm::Loop& loop, std::uint64_t site,
                 llvm::Value* thread) {
  llvm::BasicBlock* header = loop.getHeader();
  llvm::PHINode* trip = llvm::PHINode::Create(builder.getInt64Ty(), 2, "", header->begin());
  llvm::Value* next = builder.CreateAdd(trip, builder.getInt64(1));
  for (llvm::BasicBlock* from : llvm::predecessors(header)) {
    trip->addIncoming(loop.contains(from) ? next : builder.getInt64(site << kTripBits), from);
  }
  store(builder, trip, thread,
        offsetof(ThreadState, loops) + (loop.getLoopDepth() - 1) * sizeof(std::uint64_t));
}

}  // namespace

bool is_users(const llvm::DILocation& location) {
  const llvm::StringRef file = location.getFilename();
  if (location.getLine() == 0 || is_system_header(file)) return false;
  // As in "<hipRTC>".
  return !llvm::sys::path::filename(file).starts_with('<');
}

std::string describe(const llvm::DILocation* location) {
  std::string text;
  llvm::StringRef last_file;
  for (; location != nullptr; location = location->getInlinedAt()) {
    if (!is_users(*location)) continue;
    const llvm::StringRef file = llvm::sys::path::filename(location->getFilename());
    if (!text.empty()) text += ", called from ";
    text += (file == last_file ? "line " : file.str() + ":") + std::to_string(location->getLine());
    last_file = file;
  }
  return text;
}

void mark_sites(Kernel& kernel) {
  llvm::Function& entry = *kernel.function;
  llvm::Value* thread = entry.getArg(0);
  const llvm::DominatorTree dominators(entry);
  const llvm::LoopInfo loops(dominators);
  kernel.sites = {{}};
  for (llvm::BasicBlock& block : entry) {
    const std::uint64_t depth = loops.getLoopDepth(&block);
    const auto mark = [&](Builder& builder, const llvm::DILocation* location) {
      store(builder, builder.getInt32(kernel.sites.size()), thread, offsetof(ThreadState, site));
      kernel.sites.push_back({describe(location), std::min<std::uint64_t>(depth, kLoopLevels)});
    };
    if (loops.isLoopHeader(&block) && depth <= kLoopLevels) {
      const llvm::DILocation* location = first_location(block);
      Builder builder(&*block.getFirstInsertionPt());
      count_trips(builder, *loops.getLoopFor(&block), kernel.sites.size(), thread);
      mark(builder, location);
    }
    for (llvm::Instruction& instruction : block) {
      if (!is_hook(instruction, thread)) continue;
      Builder builder(&instruction);
      mark(builder, instruction.getDebugLoc());
    }
  }
  llvm::stripDebugInfo(entry);
}

}  // namespace kw::emulator
