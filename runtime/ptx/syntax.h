#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

// What PTX text says, with no meaning given to it. Every view is into that text.
namespace kw::ptx {

/// A stretch of the text, and the line that it starts on.
struct Excerpt {
  std::string_view text;
  int line = 1;
};

struct Operand {
  enum class Kind : std::uint8_t {
    /// A register, a variable, a function, a label, or the sink `_`.
    name,
    integer,
    /// `0f3F800000`
    single,
    /// Any other number with a point, as the bits of a double.
    real,
    /// `a + 4`
    sum,
    /// `[a]`, or `[a, {x, y}]` for a texture or a tensor
    address,
    /// `{a, b}`
    vector,
    /// `a|b`
    pair,
    /// `(a, b)` in a call
    list,
    /// `generic(a)` or `0xff(a)` in an initialiser: the head, then the argument
    applied,
    /// `a[4]`: the name, then the index
    element,
  };

  Kind kind = Kind::name;
  /// `!predicate`
  bool negated = false;
  std::string_view name = {};
  /// The `x` of `%tid.x`.
  std::string_view component = {};
  std::uint64_t bits = 0;
  std::vector<Operand> parts = {};
};

enum class StateSpace : std::uint8_t { reg, param, local, shared, global, constant };

struct Variable {
  std::string_view name;
  int line = 0;
  StateSpace space = StateSpace::reg;
  /// Such as "u32".
  std::string_view type;
  /// Of one lane. Zero for a texture, a sampler or a surface.
  unsigned bits = 0;
  /// The 4 of `.v4`.
  unsigned lanes = 1;
  /// Of an array, outermost first. `[]` is zero.
  std::vector<std::uint64_t> extents;
  /// Zero for that of its type.
  std::uint64_t alignment = 0;
  /// `r<3>` declares r0, r1 and r2.
  std::optional<std::uint64_t> range;
  bool is_extern = false;
  bool is_pointer = false;
  std::optional<Excerpt> initializer;

  std::uint64_t element_bytes() const { return std::uint64_t{(bits + 7) / 8} * lanes; }
  std::uint64_t bytes() const {
    std::uint64_t total = element_bytes();
    for (const std::uint64_t extent : extents) total *= extent;
    return total;
  }
};

struct Instruction {
  Excerpt source;
  std::optional<Operand> guard;
  std::string_view opcode;
  /// Types included, without their dots.
  std::vector<std::string_view> modifiers;
  std::vector<Operand> operands;
};

struct Label {
  std::string_view name;
  /// Those of `.branchtargets`.
  std::vector<Operand> targets;
};

struct SourcePosition {
  std::uint64_t file = 0;
  std::uint64_t line = 0;
  std::uint64_t column = 0;

  auto operator<=>(const SourcePosition&) const = default;
};

/// `.loc`
struct Location {
  SourcePosition position;
  std::optional<SourcePosition> inlined_at;
};

enum class Brace : std::uint8_t { open, close };

using Statement = std::variant<Instruction, Variable, Label, Location, Brace>;

struct Function {
  std::string_view name;
  int line = 0;
  bool is_kernel = false;
  std::vector<Variable> results;
  std::vector<Variable> parameters;
  /// Such as "maxntid", with their numbers.
  std::map<std::string_view, std::vector<std::uint64_t>> directives;
  /// Between its braces. None for a declaration.
  std::optional<Excerpt> body;
};

struct Module {
  /// Such as "sm_90a".
  std::string_view target;
  /// It was compiled with `-G`.
  bool is_debug = false;
  std::uint64_t address_bits = 64;
  std::map<std::uint64_t, std::string> files;
  std::vector<Variable> variables;
  std::vector<Function> functions;
  /// The function that each `.alias` stands for.
  std::map<std::string_view, std::string_view> aliases;
};

}  // namespace kw::ptx
