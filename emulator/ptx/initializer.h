#pragma once

#include <llvm/ADT/STLFunctionalExtras.h>

#include "emulator/ptx/symbol.h"

namespace kw::emulator::ptx {

/// What a `.global` or `.const` variable starts with: bytes, and addresses among them. Its type is
/// known before the addresses are, so a variable may point to itself.
class Initializer {
 public:
  explicit Initializer(const syntax::Variable& variable);

  std::uint64_t bytes() const { return size_; }
  /// Its first bytes, and the offset of each address among them.
  const std::string& start() const { return start_; }
  const auto& addresses() const { return addresses_; }
  llvm::Type* type(llvm::LLVMContext& context) const;
  /// `address` gives an i64.
  llvm::Constant* value(llvm::LLVMContext& context,
                        llvm::function_ref<llvm::Constant*(const Operand&)> address) const;

 private:
  void place(const Operand& value, llvm::ArrayRef<std::uint64_t> extents, std::uint64_t index);
  void place_scalar(const Operand& value, std::uint64_t offset);

  int line_;
  unsigned width_;
  std::uint64_t size_;
  /// Zeros follow.
  std::string start_;
  std::vector<std::pair<std::uint64_t, Operand>> addresses_;
};

/// The bits of a number, for a type that wide.
std::uint64_t literal_bits(const Operand& number, unsigned bits);

}  // namespace kw::emulator::ptx
