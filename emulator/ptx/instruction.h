#pragma once

#include <initializer_list>
#include <map>
#include <span>

#include "emulator/hooks.h"
#include "emulator/ptx/parser.h"

namespace kw::emulator::ptx {

struct Type {
  std::string_view name;
  /// Of one lane. The untyped `.b32` is unsigned.
  Number number = Number::u32;
  /// Of all lanes together.
  unsigned bits = 32;
  unsigned lanes = 1;
};

inline constexpr Type kPredicate{"pred", Number::u8, 1};
inline constexpr Type kB32{"b32", Number::u32, 32};
inline constexpr Type kB64{"b64", Number::u64, 64};

/// A register: 64 raw bits, whatever its type.
struct Variable {
  llvm::AllocaInst* storage = nullptr;
  bool is_predicate = false;
};

/// Innermost last.
using Scopes = std::vector<std::map<std::string, Variable>>;

/// One instruction as it is being translated. Values are integers of their type's width. A
/// translator takes the modifiers that it understands; any that is left is refused.
class Instruction {
 public:
  Instruction(const Statement& statement, const Scopes& scopes, Builder& builder);

  Builder& builder() const { return builder_; }
  const std::string& opcode() const { return statement_.opcode; }
  [[noreturn]] void refuse() const;
  void require(bool condition) const {
    if (!condition) refuse();
  }
  void require_all_taken() const { require(modifiers_.empty()); }

  bool take(std::string_view modifier);
  /// The position in `choices` of the one that was there.
  std::optional<std::size_t> take_one_of(std::initializer_list<std::string_view> choices);
  std::size_t take_required(std::initializer_list<std::string_view> choices);
  /// The first type that is left.
  Type take_type();

  std::size_t operand_count() const { return statement_.operands.size(); }
  const Operand& operand(std::size_t index) const;
  bool is_predicate(const Operand& operand) const { return find(operand.name).is_predicate; }
  llvm::Value* read(const Operand& operand, const Type& type);
  llvm::Value* read(std::size_t index, const Type& type) { return read(operand(index), type); }
  /// Extends `value` to the register's width.
  void write(const Operand& operand, llvm::Value* value, bool is_signed = false);
  void write(llvm::Value* value, bool is_signed = false) { write(operand(0), value, is_signed); }

  /// Of an f16, bf16, f32 or f64; the narrow ones become f32.
  llvm::Value* to_real(llvm::Value* bits, Number number);
  llvm::Value* to_bits(llvm::Value* real);
  /// Piece `index` of `value`, counted from its low end.
  llvm::Value* extract(llvm::Value* value, unsigned index, unsigned bits);
  /// The first piece is the lowest.
  llvm::Value* join(llvm::ArrayRef<llvm::Value*> pieces);
  llvm::Value* special(Register name);

 private:
  Variable find(const std::string& name) const;
  llvm::Value* read_special(const std::string& name);

  const Statement& statement_;
  const Scopes& scopes_;
  Builder& builder_;
  std::vector<std::string> modifiers_;
};

struct Rule {
  std::string_view opcode;
  void (*translate)(Instruction&);
};

/// For instructions whose type is a float, and for `cvt`.
std::span<const Rule> float_rules();
std::span<const Rule> integer_rules();
std::span<const Rule> memory_rules();
std::span<const Rule> sync_rules();

/// Null if `name` is not a type.
const Type* find_type(std::string_view name);

}  // namespace kw::emulator::ptx
