#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace kw::emulator::ptx {

struct Operand {
  enum class Kind : std::uint8_t {
    /// A register: `$0` for the asm's own operands, a local one, a special one, or the sink `_`.
    name,
    integer,
    real,
    /// `[a + b]`
    address,
    /// `{a, b}`
    vector,
    /// `a|b`
    pair,
  };

  Kind kind = Kind::name;
  std::string name;
  std::uint64_t bits = 0;
  double real = 0;
  /// `!predicate`
  bool negated = false;
  std::vector<Operand> parts;
};

/// An instruction, a `.reg` declaration, or a brace that opens or closes a scope.
struct Statement {
  std::string text;
  std::optional<Operand> guard;
  std::string opcode;
  /// Types included, without their dots.
  std::vector<std::string> modifiers;
  std::vector<Operand> operands;
};

/// Reads an asm string as LLVM holds it. Throws UnavailableError on what it cannot read.
std::vector<Statement> parse(std::string_view text);

}  // namespace kw::emulator::ptx
