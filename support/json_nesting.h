#pragma once

#include <string_view>

namespace kw {

/// Throws InputError if JSON text nests so deep that copying its tree could overflow the stack.
void check_json_nesting(std::string_view text);

}  // namespace kw
