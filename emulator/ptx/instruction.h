#pragma once

#include <initializer_list>
#include <span>

#include "emulator/ptx/frame.h"

namespace kw::emulator::ptx {

struct Type {
  std::string_view name;
  /// Of one lane. The untyped `.b32` is unsigned.
  Number number = Number::u32;
  /// Of all lanes together.
  unsigned bits = 32;
  unsigned lanes = 1;

  unsigned lane_bits() const { return bits / lanes; }
};

inline constexpr Type kPredicate{"pred", Number::u8, 1};
inline constexpr Type kB32{"b32", Number::u32, 32};
inline constexpr Type kB64{"b64", Number::u64, 64};

/// One instruction as it is being translated. Values are integers of their type's width. A rule
/// takes the modifiers that it understands; any that is left is refused.
class Instruction {
 public:
  Instruction(const syntax::Instruction& source, Frame& frame)
      : source_(source), frame_(frame), modifiers_(source.modifiers) {}

  /// Looks its rule up, and applies it.
  void translate();

  Frame& frame() const { return frame_; }
  Builder& builder() const { return frame_.builder(); }
  std::string_view opcode() const { return source_.opcode; }
  /// As something that the emulator lacks.
  [[noreturn]] void refuse() const;
  /// As bad input.
  [[noreturn]] void reject(const std::string& problem) const;
  void require(bool condition) const {
    if (!condition) refuse();
  }

  bool take(std::string_view modifier);
  /// The position in `choices` of the one that was there.
  std::optional<std::size_t> take_one_of(std::initializer_list<std::string_view> choices);
  std::size_t take_required(std::initializer_list<std::string_view> choices);
  /// Takes, in their order, all for which `takes` returns true.
  void take_each(llvm::function_ref<bool(std::string_view)> takes);
  /// The first type that is left.
  Type take_type();
  /// The same, which must be one integer of 16 to 64 bits.
  Type take_integer_type();
  /// The lanes of `.v2`, `.v4` or `.v8`, or one.
  unsigned take_vector();

  std::size_t operand_count() const { return source_.operands.size(); }
  void require_operands(std::size_t count) const { require(operand_count() == count); }
  const Operand& operand(std::size_t index) const;
  /// The `count` parts of `{a, b}` or of a vector register. Anything else is one part.
  std::vector<Operand> elements(const Operand& operand, std::size_t count) const;
  /// Null unless the operand is a name that has been declared.
  const Symbol* symbol(const Operand& operand) const;
  /// Null unless the operand names a whole register that is no vector.
  Registers::Cell* plain_register(const Operand& operand) const;
  bool is_predicate(const Operand& operand) const;

  /// A variable reads as its address, and a vector as its parts side by side.
  llvm::Value* read(const Operand& operand, const Type& type);
  llvm::Value* read(std::size_t index, const Type& type) { return read(operand(index), type); }
  /// Extends `value` to the register's width. A vector takes a piece in each part.
  void write(const Operand& operand, llvm::Value* value, bool is_signed = false);
  void write(llvm::Value* value, bool is_signed = false) { write(operand(0), value, is_signed); }
  /// To `d|p`, where `|p` may be left out.
  void write_pair(llvm::Value* first, llvm::Value* second);

  /// Of an f16, bf16, f32 or f64; the narrow ones become f32.
  llvm::Value* to_real(llvm::Value* bits, Number number);
  llvm::Value* to_bits(llvm::Value* real);
  /// Piece `index` of `value`, counted from its low end.
  llvm::Value* extract(llvm::Value* value, unsigned index, unsigned bits);
  /// The first piece is the lowest.
  llvm::Value* join(llvm::ArrayRef<llvm::Value*> pieces);
  llvm::Value* special(Register name);

 private:
  llvm::Value* read_name(const Operand& operand);
  llvm::ArrayRef<Registers::Cell*> cells(const Symbol& symbol, const Operand& operand) const;

  const syntax::Instruction& source_;
  Frame& frame_;
  std::vector<std::string_view> modifiers_;
};

/// A row of the table of instructions. A rule builds plain IR for one thread, and leaves all that
/// involves other threads to a hook.
struct Rule {
  std::string_view opcode;
  void (*translate)(Instruction&);
};

/// These come first for an instruction that names a float type.
std::span<const Rule> float_rules();
std::span<const Rule> integer_rules();
std::span<const Rule> bit_rules();
std::span<const Rule> video_rules();
std::span<const Rule> comparison_rules();
std::span<const Rule> conversion_rules();
std::span<const Rule> memory_rules();
std::span<const Rule> address_rules();
std::span<const Rule> warp_rules();
std::span<const Rule> sync_rules();
std::span<const Rule> control_rules();
std::span<const Rule> async_rules();
std::span<const Rule> tensor_rules();

/// Null if there is none of that name.
llvm::Value* read_special_register(Instruction& in, const Operand& operand);

}  // namespace kw::emulator::ptx
