#include "support/text_lines.h"

#include <algorithm>

namespace kw {

std::string_view without_byte_order_mark(std::string_view text) {
  constexpr std::string_view kMark = "\xef\xbb\xbf";
  return text.substr(text.starts_with(kMark) ? kMark.size() : 0);
}

std::string clean_text(std::string_view text) {
  std::string clean;
  char last = 0;
  for (const char c : without_byte_order_mark(text)) {
    if (c != '\n' || last != '\r') clean += c == '\r' ? '\n' : c;
    last = c;
  }
  if (!clean.empty() && !clean.ends_with('\n')) clean += '\n';
  return clean;
}

std::vector<std::string_view> lines_of(std::string_view text) {
  std::vector<std::string_view> lines;
  while (!text.empty()) {
    lines.push_back(text.substr(0, text.find('\n')));
    text.remove_prefix(std::min(lines.back().size() + 1, text.size()));
  }
  return lines;
}

}  // namespace kw
