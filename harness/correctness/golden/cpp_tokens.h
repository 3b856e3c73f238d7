#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace kw::golden {

/// A view into the text that it was read from.
struct CppToken {
  enum class Kind : std::uint8_t { word, literal, symbol, directive };
  Kind kind = Kind::symbol;
  /// A symbol is one character. A directive runs from its '#' to the end of its logical line.
  std::string_view text;
};

/// Splits C++ that has not been preprocessed, and drops comments. It accepts any text.
std::vector<CppToken> split_cpp(std::string_view text);

/// The tokens of a directive, after its '#'.
inline std::vector<CppToken> split_directive(const CppToken& directive) {
  return split_cpp(directive.text.substr(1));
}

}  // namespace kw::golden
