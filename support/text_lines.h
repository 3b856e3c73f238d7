#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace kw {

std::string_view without_byte_order_mark(std::string_view text);

/// Without a byte-order mark, and with every line ended by LF.
std::string clean_text(std::string_view text);

/// Views of the lines of clean text, without their ends.
std::vector<std::string_view> lines_of(std::string_view text);

}  // namespace kw
