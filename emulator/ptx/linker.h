#pragma once

#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/StringMap.h>

#include <deque>
#include <functional>
#include <map>

#include "emulator/ptx/symbol.h"

namespace kw::emulator::ptx {

/// The sizes in bytes of a function's results, then of its parameters. In LLVM each of them is a
/// pointer to the caller's memory, which inlining turns back into values.
using Signature = std::vector<std::uint64_t>;

Signature signature_of(const syntax::Function& function);

/// A number that stands for the function's address, the same in every object of that module.
std::uint64_t function_address(const syntax::Module& source, const syntax::Function& function);

/// Brings a PTX module's variables and functions into an LLVM module, each when it is first named.
class Linker {
 public:
  using Define = std::function<void(const syntax::Function&, llvm::Function&)>;

  Linker(const syntax::Module& source, llvm::Module& module);

  llvm::Module& module() const { return module_; }

  /// Both are null if the module has no such name.
  const Symbol* find_variable(std::string_view name);
  const syntax::Function* find_function(std::string_view name) const;

  /// For one that is declared in a function, but is not on its stack.
  Symbol add_variable(const syntax::Variable& variable);
  /// Memory that the hardware or the driver provides. A name has the same memory every time.
  const Symbol& system_variable(std::string_view name, StateSpace space, std::uint64_t bytes);

  llvm::Function& function(const syntax::Function& source);
  llvm::Constant* address_of(const syntax::Function& source);
  /// Takes such a number and then the arguments, and calls that function directly.
  llvm::Function& dispatcher(const Signature& signature);

  /// Gives bodies and initial values to all that has been named, and to all that those name.
  void finish(const Define& define);

 private:
  llvm::Constant* constant_address(const Operand& operand, int line);
  void fill_dispatcher(const Signature& signature, llvm::Function& dispatcher);

  /// Those that another kernel or the host may have left in a pointer.
  void add_all_addresses();

  const syntax::Module& source_;
  llvm::Module& module_;
  /// What the LLVM module had from another PTX module.
  llvm::StringMap<llvm::GlobalVariable*> earlier_;
  llvm::StringMap<const syntax::Variable*> declared_;
  llvm::StringMap<const syntax::Function*> named_functions_;
  llvm::StringMap<Symbol> variables_;
  llvm::DenseMap<const syntax::Function*, llvm::Function*> functions_;
  llvm::MapVector<const syntax::Function*, llvm::ConstantInt*> addresses_;
  std::map<Signature, llvm::Function*> dispatchers_;
  std::deque<const syntax::Function*> undefined_;
  std::deque<std::function<void()>> uninitialized_;
};

}  // namespace kw::emulator::ptx
