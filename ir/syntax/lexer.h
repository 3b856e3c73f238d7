#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <memory>
#include <string>
#include <string_view>

#include "ir/diagnostic.h"

namespace kw::syntax {

enum class TokenKind : std::uint8_t { name, number, string, symbol, line_end, file_end };

struct Token {
  TokenKind kind = TokenKind::file_end;
  std::string_view text;
  SourceLocation location;
};

/// Splits a file into tokens on demand, so that the first mistake in the file is the one reported.
/// Comments yield nothing, and neither do line ends inside round or square brackets.
class Lexer {
 public:
  explicit Lexer(std::shared_ptr<const SourceFile> file);

  /// Valid until that token is taken.
  const Token& peek(std::size_t ahead = 0);
  Token take();

  bool at(std::string_view text) { return peek().text == text; }
  /// Takes the next token if it is `text`.
  bool accept(std::string_view text);
  Token expect(std::string_view text);
  /// `role` completes "expected ...", as in "the kernel's name".
  Token expect_name(std::string_view role);
  /// The text between the quotes, in which a backslash escapes a quote or a backslash.
  std::string expect_string(std::string_view role);
  [[noreturn]] void fail_expecting(std::string_view wanted);

  /// Reads `opener`, items between commas, and the matching closer. A trailing comma is fine.
  template <class ReadItem>
  void read_list(std::string_view opener, ReadItem&& read_item) {
    const Token open = expect(opener);
    while (!at(closer_of(open))) {
      read_item();
      if (!accept(",")) break;
    }
    close(open);
  }
  /// Takes the bracket that matches `open`.
  void close(const Token& open);

 private:
  static std::string_view closer_of(const Token& open) {
    if (open.text == "{") return "}";
    return open.text == "(" ? ")" : "]";
  }

  Token scan();
  Token consume(TokenKind kind, std::size_t size);
  void advance(std::size_t size);
  void skip_blanks();
  Token scan_line_end();
  Token scan_string();
  [[noreturn]] void fail_at_character() const;

  std::string_view rest_;
  SourceLocation location_;
  int open_brackets_ = 0;
  std::deque<Token> lookahead_;
};

}  // namespace kw::syntax
