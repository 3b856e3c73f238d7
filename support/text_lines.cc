#include "support/text_lines.h"

#include <algorithm>

#include "ir/diagnostic.h"

namespace kw {

std::string clean_text(std::string_view text) {
  const SourceFile file{"", std::string(text)};
  std::string clean;
  char last = 0;
  for (const char c : file.content()) {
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
