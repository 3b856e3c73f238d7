#pragma once

#include "emulator/ptx/linker.h"
#include "emulator/ptx/ownership.h"

namespace kw::emulator::ptx {

/// The names, registers and blocks of one function, as it is translated.
class Frame {
 public:
  /// Code is added to `start`, which has no terminator yet, and to new blocks before `end`.
  Frame(Linker& linker, llvm::BasicBlock& start, llvm::BasicBlock& end);

  Linker& linker() const { return linker_; }
  Builder& builder() { return builder_; }
  Registers& registers() { return registers_; }
  Ownership& ownership() { return ownership_; }
  /// Where `ret` leads.
  llvm::BasicBlock& end() const { return end_; }
  /// The flag of `.cc`. Null until an instruction sets it.
  Registers::Cell*& carry() { return carry_; }

  void open_scope() { scopes_.emplace_back(); }
  void close_scope() { scopes_.pop_back(); }
  /// `variable` must outlive its scope. One on the stack gets memory of its own, unless it is
  /// given.
  void declare(const syntax::Variable& variable, llvm::Value* memory = nullptr);
  void declare(const syntax::Label& label);
  /// Null if no scope has it, nor the module.
  const Symbol* find(std::string_view name);
  llvm::AllocaInst* allocate(std::uint64_t bytes, std::uint64_t alignment = 16);
  /// Memory for an instruction whose operands are too many to pass to its hook.
  llvm::Value* scratch_word(std::size_t index);

  llvm::BasicBlock* add_block();
  /// Goes on in `block`, which the code so far runs into unless it has branched.
  void continue_in(llvm::BasicBlock& block);
  /// Completes the code, once the last branch to `end` is made.
  void finish() { registers_.connect(start_); }

 private:
  struct Scope {
    llvm::StringMap<Symbol> names;
    /// By stem. Compilers declare far more of these than they use.
    llvm::StringMap<const syntax::Variable*> ranges;
  };

  Symbol make_symbol(const syntax::Variable& variable, llvm::Value* memory);

  Linker& linker_;
  llvm::BasicBlock& start_;
  llvm::BasicBlock& end_;
  Builder builder_;
  Registers registers_{builder_};
  Ownership ownership_{builder_, registers_};
  llvm::AllocaInst* scratch_ = nullptr;
  Registers::Cell* carry_ = nullptr;
  std::deque<Scope> scopes_ = std::deque<Scope>(1);
};

}  // namespace kw::emulator::ptx
