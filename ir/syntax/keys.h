#pragma once

#include <set>
#include <span>
#include <string_view>

#include "ir/syntax/lexer.h"

namespace kw::syntax {

/// Fails at `name`, with the nearest of the `known` names, or else all of them.
[[noreturn]] void fail_unknown(const Token& name, std::string_view what,
                               std::span<const std::string_view> known);

/// Takes the next token, which must be one of `keys` and not yet among the `seen`.
Token take_key(Lexer& lexer, std::span<const std::string_view> keys,
               std::set<std::string_view>& seen);

/// Reads `key=value` pairs to the end of the statement. `read_value` gets each key.
template <class ReadValue>
void read_options(Lexer& lexer, std::span<const std::string_view> keys,
                  std::set<std::string_view>& seen, ReadValue read_value) {
  while (lexer.peek().kind == TokenKind::name) {
    const Token key = take_key(lexer, keys, seen);
    lexer.expect("=");
    read_value(key.text);
  }
}

}  // namespace kw::syntax
