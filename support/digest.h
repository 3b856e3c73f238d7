#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace kw {

/// 40 hexadecimal digits. Moving a boundary between parts changes them.
std::string digest(const std::vector<std::string_view>& parts);

/// The first 16 of those. Databases hold these, so the function must never change.
std::string short_digest(const std::vector<std::string_view>& parts);

}  // namespace kw
