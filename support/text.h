#pragma once

#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

namespace kw {

bool is_one_of(std::string_view word, std::initializer_list<std::string_view> words);

/// As in a shell: `*`, `?` and `[...]`.
bool matches_glob(std::string_view glob, std::string_view name);

/// Without its end.
std::string_view first_line(std::string_view text);

/// Without the white space around it.
std::string_view trimmed(std::string_view text);

/// Splits at commas, and drops spaces around items and items that are empty.
std::vector<std::string> split_list(std::string_view list);

/// Two such lists as one. Either may be empty.
std::string joined_lists(const std::string& list, const std::string& items);

}  // namespace kw
