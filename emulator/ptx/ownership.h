#pragma once

#include <llvm/ADT/StringSet.h>

#include <span>

#include "emulator/ptx/registers.h"
#include "runtime/ptx/syntax.h"

namespace kw::emulator::ptx {

/// Those of `{a, b}`, or the operand itself.
llvm::ArrayRef<kw::ptx::Operand> parts_of(const kw::ptx::Operand& operand);

/// Follows which registers a `wgmma` owns until it is waited for. Each register that can be one has
/// a hidden tag, which hooks make and judge: the group of that `wgmma`, or a note that an ordinary
/// instruction wrote it. A `mov` passes the tag on and is no use of the value, since compilers copy
/// accumulators around loops, and ptxas gives all the copies one register.
class Ownership {
 public:
  using Cell = Registers::Cell;
  using Named = std::pair<std::string_view, Cell*>;

  Ownership(Builder& builder, Registers& registers) : builder_(builder), registers_(registers) {}

  /// Until this is called, no register has a tag.
  void find_registers(std::span<const kw::ptx::Statement> statements);

  void read(std::string_view name, Cell& cell);
  void write(std::string_view name, Cell& cell);
  /// Calls `copy`, which makes a `mov` between those registers. It may pack or unpack halves.
  void move(llvm::ArrayRef<Named> to, llvm::ArrayRef<Named> from, llvm::function_ref<void()> copy);
  /// Null if it has none.
  Cell* tag(std::string_view name, Cell& cell);

 private:
  Builder& builder_;
  Registers& registers_;
  /// Those that a `wgmma` names, and its accumulators with all their copies.
  llvm::StringSet<> operands_;
  llvm::StringSet<> results_;
  llvm::DenseMap<Cell*, Cell*> tags_;
  bool is_moving_ = false;
};

}  // namespace kw::emulator::ptx
