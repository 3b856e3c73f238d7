#pragma once

#include "emulator/ptx/instruction.h"

// A shared address is an offset from the cluster's first window. In every other state space an
// address is the host's, and so the same as the generic one.
namespace kw::emulator::ptx {

/// The state space that an instruction names.
struct Window {
  /// What the checks are told. Local, constant and parameter memory count as generic.
  Space space = Space::generic;
  StateSpace named = StateSpace::global;
};

Window take_window(Instruction& in);
/// Hints change no value.
void take_cache_hints(Instruction& in);

/// In the variable's own state space, as an i64.
llvm::Value* address_of(Builder& builder, const Symbol& variable);
/// Both take and give an i64.
llvm::Value* to_generic(Instruction& in, llvm::Value* address, Window window);
llvm::Value* from_generic(Instruction& in, llvm::Value* address, Window window);
/// The generic pointer for an operand such as `[a + 4]`.
llvm::Value* pointer(Instruction& in, std::size_t index, Window window);

}  // namespace kw::emulator::ptx
