#include "ir/syntax/assume_parser.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "ir/dtype.h"
#include "ir/rules.h"
#include "ir/syntax/keys.h"

namespace kw::syntax {
namespace {

/// Whether the next word is `yes`. It must be that or `no`.
bool choice(Lexer& lexer, std::string_view no, std::string_view yes) {
  if (lexer.accept(yes)) return true;
  if (!lexer.accept(no)) lexer.fail_expecting(fmt::format("'{}' or '{}'", no, yes));
  return false;
}

double tolerance(Lexer& lexer, ExpressionParser& expressions, std::string_view key) {
  const SourceLocation where = lexer.peek().location;
  const Literal given = expressions.number();
  const double value = to_real(given).nearest;
  // With an rtol of 1, a result of 0 is always right.
  const double limit = key == "rtol" ? 1 : INFINITY;
  if (std::holds_alternative<bool>(given) || std::isnan(value) || value < 0 || value >= limit) {
    fail_at(where, fmt::format("{} must be at least 0 and less than {}, but is {}", key, limit,
                               format_literal(given)));
  }
  return value;
}

}  // namespace

void parse_assumptions(Lexer& lexer, ExpressionParser& expressions,
                       std::set<std::string_view>& seen, Numerics& numerics) {
  constexpr auto kKeys =
      std::to_array<std::string_view>({"depth", "rescales", "accumulate", "accumulate_bits",
                                       "operands", "math", "ties", "casts", "rtol", "atol"});
  if (lexer.peek().kind != TokenKind::name) lexer.fail_expecting("an assumption, as in depth=16");
  read_options(lexer, kKeys, seen, [&](std::string_view key) {
    const Token value = lexer.peek();
    if (key == "depth") {
      numerics.depth = expressions.integer_within("the depth", 1, kMaxElements);
    } else if (key == "rescales") {
      numerics.rescales = expressions.integer_within("rescales", 1, kMaxElements);
    } else if (key == "accumulate") {
      numerics.accumulator = expressions.dtype();
      if (!is_float(*numerics.accumulator) || is_fp8(*numerics.accumulator)) {
        fail_at(value.location, "an accumulator is f16, bf16, f32 or f64");
      }
    } else if (key == "accumulate_bits") {
      numerics.accumulator_bits =
          static_cast<int>(expressions.integer_within("accumulate_bits", 8, 53));
    } else if (key == "operands") {
      const auto* word = std::ranges::find(kOperandPrecisions, value.text);
      if (word == std::end(kOperandPrecisions))
        lexer.fail_expecting("'exact', 'tf32', 'f16' or 'bf16'");
      lexer.take();
      numerics.operands = static_cast<OperandPrecision>(word - kOperandPrecisions);
    } else if (key == "math") {
      numerics.math = choice(lexer, "strict", "fast") ? MathMode::fast : MathMode::strict;
    } else if (key == "ties") {
      numerics.any_ties = choice(lexer, "first", "any");
    } else if (key == "casts") {
      numerics.exact_casts = choice(lexer, "optional", "exact");
    } else {
      (key == "rtol" ? numerics.rtol : numerics.atol) = tolerance(lexer, expressions, key);
    }
  });
}

}  // namespace kw::syntax
