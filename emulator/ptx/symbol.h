#pragma once

#include "emulator/ptx/registers.h"
#include "runtime/ptx/syntax.h"

namespace kw::emulator::ptx {

namespace syntax = kw::ptx;
using syntax::Operand;
using syntax::StateSpace;

/// What a name stands for: a register, a variable or a label.
struct Symbol {
  /// Of a register, one for each lane.
  llvm::SmallVector<Registers::Cell*, 1> cells = {};

  StateSpace space = StateSpace::reg;
  /// Of a variable, as a generic pointer.
  llvm::Value* address = nullptr;
  std::uint64_t bytes = 0;
  std::uint64_t element_bytes = 0;

  llvm::BasicBlock* block = nullptr;
  const syntax::Label* label = nullptr;
};

}  // namespace kw::emulator::ptx
