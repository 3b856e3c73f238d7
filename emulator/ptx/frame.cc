#include "emulator/ptx/frame.h"

#include "emulator/tensor/form.h"
#include "runtime/ptx/parser.h"

namespace kw::emulator::ptx {
namespace {

/// The local memory of a thread, on every NVIDIA GPU.
constexpr std::uint64_t kLargestLocal = std::uint64_t{512} << 10;

}  // namespace

Frame::Frame(Linker& linker, llvm::BasicBlock& start, llvm::BasicBlock& end)
    : linker_(linker), start_(start), end_(end), builder_(&start) {}

llvm::AllocaInst* Frame::allocate(std::uint64_t bytes, std::uint64_t alignment) {
  llvm::BasicBlock& entry = start_.getParent()->getEntryBlock();
  Builder at_entry(&entry, entry.begin());
  at_entry.SetCurrentDebugLocation({});
  llvm::AllocaInst* memory =
      at_entry.CreateAlloca(llvm::ArrayType::get(at_entry.getInt8Ty(), bytes));
  memory->setAlignment(llvm::Align(std::clamp<std::uint64_t>(alignment, 16, 4096)));
  return memory;
}

llvm::Value* Frame::scratch_word(std::size_t index) {
  if (scratch_ == nullptr) {
    llvm::AllocaInst* words = allocate(kMostFragmentWords * sizeof(std::uint32_t));
    words->setMetadata(kScratchMetadata, llvm::MDNode::get(words->getContext(), {}));
    scratch_ = words;
  }
  return builder_.CreateConstGEP1_64(builder_.getInt32Ty(), scratch_, index);
}

Symbol Frame::make_symbol(const syntax::Variable& variable, llvm::Value* memory) {
  if (variable.space >= StateSpace::shared) return linker_.add_variable(variable);
  const bool is_register = variable.space == StateSpace::reg;
  if (variable.bits == 0 || variable.bytes() > kLargestLocal || variable.initializer ||
      (is_register && !variable.extents.empty())) {
    syntax::reject(variable.line, "a thread cannot hold '" + std::string(variable.name) + "'");
  }
  Symbol symbol{.space = variable.space};
  if (is_register) {
    while (symbol.cells.size() < variable.lanes)
      symbol.cells.push_back(&registers_.add(variable.bits));
    return symbol;
  }
  symbol.bytes = variable.bytes();
  symbol.element_bytes = variable.element_bytes();
  symbol.address = memory != nullptr ? memory : allocate(symbol.bytes, variable.alignment);
  return symbol;
}

void Frame::declare(const syntax::Variable& variable, llvm::Value* memory) {
  if (variable.range) {
    scopes_.back().ranges[variable.name] = &variable;
  } else {
    scopes_.back().names[variable.name] = make_symbol(variable, memory);
  }
}

void Frame::declare(const syntax::Label& label) {
  scopes_.back().names[label.name] = {.block = add_block(), .label = &label};
}

const Symbol* Frame::find(std::string_view name) {
  const llvm::StringRef whole = name;
  for (Scope& scope : llvm::reverse(scopes_)) {
    if (const auto known = scope.names.find(name); known != scope.names.end())
      return &known->second;
    // A stem may itself end in a digit.
    std::uint64_t index = 0;
    for (std::size_t digits = 1;
         digits < name.size() && !whole.take_back(digits).getAsInteger(10, index); ++digits) {
      const syntax::Variable* range = scope.ranges.lookup(whole.drop_back(digits));
      if (range == nullptr || index >= *range->range) continue;
      return &scope.names.try_emplace(name, make_symbol(*range, nullptr)).first->second;
    }
  }
  return linker_.find_variable(name);
}

llvm::BasicBlock* Frame::add_block() {
  return llvm::BasicBlock::Create(end_.getContext(), "", end_.getParent(), &end_);
}

void Frame::continue_in(llvm::BasicBlock& block) {
  if (builder_.GetInsertBlock()->getTerminator() == nullptr) builder_.CreateBr(&block);
  if (&block != &end_) block.moveBefore(&end_);
  builder_.SetInsertPoint(&block);
}

}  // namespace kw::emulator::ptx
