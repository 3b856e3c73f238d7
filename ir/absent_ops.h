#pragma once

#include <string_view>

namespace kw {

/// What to write in place of an op that NumPy or PyTorch has and the language lacks. Such a name is
/// no misspelling, however near another op's it is. Empty for any other name.
std::string_view advice_for_absent_op(std::string_view name);

}  // namespace kw
