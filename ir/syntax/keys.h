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

}  // namespace kw::syntax
