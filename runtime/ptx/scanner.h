#pragma once

#include "runtime/ptx/syntax.h"

namespace kw::ptx {

/// Reads the words, numbers and operands of PTX, past spaces and comments. Whatever is not there
/// when it must be is an InputError.
class Scanner {
 public:
  explicit Scanner(Excerpt text) : rest_(text) {}

  /// From the next token on.
  Excerpt rest();
  /// What has been read since `start`, which `rest` gave.
  Excerpt since(Excerpt start) const;
  /// Zero at the end.
  char peek();
  bool eat(std::string_view symbol);
  void expect(std::string_view symbol);
  [[noreturn]] void fail(std::string_view expected);

  std::string_view name();
  /// The next word without its dot, or nothing if it has none.
  std::string_view directive();
  std::string quoted();
  bool at_number();
  std::uint64_t integer();
  /// Constant expressions of integers are folded.
  Operand operand() { return expression(0, 0); }
  /// Up to and past `close`, with commas between.
  std::vector<Operand> operands(std::string_view close) { return operands(close, 0); }

  /// Up to and past `end`, outside any braces. Returns the text before it.
  Excerpt skip_past(char end);
  void skip_line();

 private:
  void advance(std::size_t count);
  std::string_view word();
  Operand expression(int least_precedence, int depth);
  Operand unary(int depth);
  Operand primary(int depth);
  Operand number();
  std::vector<Operand> operands(std::string_view close, int depth);

  Excerpt rest_;
};

}  // namespace kw::ptx
