#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace kw {

/// 16 hexadecimal digits. Databases hold these, so the function must never change.
std::string short_digest(const std::vector<std::string_view>& parts);

}  // namespace kw
