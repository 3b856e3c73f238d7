#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

// The command lines of nvcc and its kin.
namespace kw {

/// Splits at spaces outside quotes, as a shell does, but expands nothing.
std::vector<std::string> split_words(std::string_view line);
/// What `split_words` takes apart again.
std::string join_words(std::span<const std::string> words);

/// Whether the word after this option is a path.
bool takes_path(std::string_view option);

/// Gives each path, as in `-Iinclude`, a word of its own, and makes it absolute from `folder`.
std::vector<std::string> with_absolute_paths(std::span<const std::string> options,
                                             const std::string& folder);

}  // namespace kw
