#include "ir/syntax/keys.h"

#include <fmt/core.h>

#include <algorithm>

#include "support/suggest.h"

namespace kw::syntax {

void fail_unknown(const Token& name, std::string_view what,
                  std::span<const std::string_view> known) {
  const std::string hint = did_you_mean(name.text, known);
  fail_at(name.location, fmt::format("unknown {} '{}'{}", what, name.text,
                                     hint.empty() ? "; there are: " + join_names(known) : hint));
}

Token take_key(Lexer& lexer, std::span<const std::string_view> keys,
               std::set<std::string_view>& seen) {
  Token key = lexer.take();
  if (std::ranges::count(keys, key.text) == 0) fail_unknown(key, "key", keys);
  if (!seen.insert(key.text).second) {
    fail_at(key.location, fmt::format("'{}' is given twice", key.text));
  }
  return key;
}

}  // namespace kw::syntax
