#pragma once

#include <deque>

#include "emulator/hooks.h"

namespace kw::emulator::ptx {

/// Turns the registers of one function into SSA values. Within a block a read is the last write. A
/// read of what an earlier block left is a placeholder, until all branches are known. That costs
/// each register only the blocks that it lives in, where promoting allocas would cost all blocks.
class Registers {
 public:
  /// A register, or one lane of a vector register: raw bits, whatever its type.
  struct Cell {
    llvm::IntegerType* type = nullptr;
    /// Where it was last read or written, and what it holds there.
    llvm::BasicBlock* block = nullptr;
    llvm::Value* value = nullptr;
    llvm::SmallVector<std::pair<llvm::BasicBlock*, llvm::Value*>, 1> writes = {};
    llvm::SmallVector<llvm::Instruction*, 1> placeholders = {};
    bool starts_zero = false;
  };

  explicit Registers(Builder& builder) : builder_(builder) {}

  Cell& add(unsigned bits) { return cells_.emplace_back(Cell{builder_.getIntNTy(bits)}); }
  llvm::Value* read(Cell& cell);
  /// Extends or cuts `value` to the cell's width.
  void write(Cell& cell, llvm::Value* value, bool is_signed = false);
  /// Whether the builder's block has set a register, which takes no instruction.
  bool block_has_writes() const { return last_written_ == builder_.GetInsertBlock(); }
  /// Replaces the placeholders. What `start` has not written holds garbage there.
  void connect(llvm::BasicBlock& start);

 private:
  Builder& builder_;
  std::deque<Cell> cells_;
  const llvm::BasicBlock* last_written_ = nullptr;
};

}  // namespace kw::emulator::ptx
