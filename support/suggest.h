#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace kw {

/// The candidate that `name` is most likely a misspelling of, if any is close.
std::optional<std::string_view> nearest_name(std::string_view name,
                                             std::span<const std::string_view> candidates);

/// The end of an error message: "; did you mean 'sum'?", or nothing.
std::string did_you_mean(std::string_view name, std::span<const std::string_view> candidates);

/// Such as "axis, keepdims".
std::string join_names(std::span<const std::string_view> names);

}  // namespace kw
