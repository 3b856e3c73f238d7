#pragma once

#include <string_view>

// What the words of CUDA, HIP and PTX stand for. Inline assembly is one word: its string.
namespace kw::golden {

bool is_builtin_type(std::string_view word);
bool is_qualifier(std::string_view word);
/// It takes arguments in brackets, and may stand between a type and a name.
bool is_attribute(std::string_view word);
/// A word after it is not being declared.
bool starts_expression(std::string_view word);

bool is_barrier_word(std::string_view word);
bool is_access_word(std::string_view word);

}  // namespace kw::golden
