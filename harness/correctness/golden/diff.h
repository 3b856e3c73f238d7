#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace kw::golden {

/// The positions of an item that both sequences have.
struct Match {
  std::size_t before = 0;
  std::size_t after = 0;
};

/// A longest common subsequence, in order. Past some thousands of edits it keeps only the common
/// start and end.
std::vector<Match> match_items(std::span<const std::string_view> before,
                               std::span<const std::string_view> after);

/// With three lines of context. Empty if the texts are the same.
std::string unified_diff(std::string_view before_name, std::string_view before,
                         std::string_view after_name, std::string_view after);

}  // namespace kw::golden
