#include "harness/correctness/golden/cpp_tokens.h"

#include <algorithm>
#include <string>

#include "ir/rules.h"

namespace kw::golden {
namespace {

using Kind = CppToken::Kind;

std::size_t through(std::string_view text, std::string_view closer, std::size_t from) {
  const std::size_t at = text.find(closer, from);
  return at == std::string_view::npos ? text.size() : at + closer.size();
}

/// Of a backslash and the line end that it cancels, or zero.
std::size_t splice_size(std::string_view text) {
  if (text.starts_with("\\\r\n")) return 3;
  return text.starts_with("\\\n") ? 2 : 0;
}

/// Of the comment, splice or blank that starts `text`, or zero.
std::size_t blank_size(std::string_view text) {
  if (text.starts_with("/*")) return through(text, "*/", 2);
  if (text.starts_with("//")) {
    std::size_t size = 2;
    while (size < text.size() && text[size] != '\n') {
      size += std::max<std::size_t>(splice_size(text.substr(size)), 1);
    }
    return size;
  }
  return static_cast<unsigned char>(text[0]) <= ' ' ? 1 : splice_size(text);
}

/// An unclosed one ends with its line, as an apostrophe under `#if 0` must.
std::size_t quoted_size(std::string_view text) {
  std::size_t size = 1;
  while (size < text.size() && text[size] != '\n') {
    if (text[size] == text[0]) return size + 1;
    size += text[size] == '\\' ? std::max<std::size_t>(splice_size(text.substr(size)), 2) : 1;
  }
  return std::min(size, text.size());
}

CppToken first_token(std::string_view text) {
  if (text[0] == '"' || text[0] == '\'') return {Kind::literal, text.substr(0, quoted_size(text))};
  if (!is_name_part(text[0])) return {Kind::symbol, text.substr(0, 1)};
  const bool number = !is_name_start(text[0]);
  const std::size_t size =
      std::ranges::find_if_not(
          text, [&](char c) { return is_name_part(c) || (number && (c == '\'' || c == '.')); }) -
      text.begin();
  if (size <= 3 && text.substr(size - 1).starts_with("R\"")) {
    const std::size_t open = through(text, "(", size);
    const std::string closer = ')' + std::string(text.substr(size + 1, open - size - 2)) + '"';
    return {Kind::literal, text.substr(0, through(text, closer, open))};
  }
  return {number ? Kind::literal : Kind::word, text.substr(0, size)};
}

std::size_t directive_size(std::string_view text) {
  std::size_t size = 0;
  while (size < text.size() && text[size] != '\n') {
    const std::size_t blank = blank_size(text.substr(size));
    size += blank != 0 ? blank : first_token(text.substr(size)).text.size();
  }
  return size;
}

}  // namespace

std::vector<CppToken> split_cpp(std::string_view text) {
  std::vector<CppToken> tokens;
  bool line_start = true;
  while (!text.empty()) {
    if (const std::size_t blank = blank_size(text)) {
      line_start = line_start || text[0] == '\n';
      text.remove_prefix(blank);
      continue;
    }
    tokens.push_back(line_start && text[0] == '#'
                         ? CppToken{Kind::directive, text.substr(0, directive_size(text))}
                         : first_token(text));
    text.remove_prefix(tokens.back().text.size());
    line_start = false;
  }
  return tokens;
}

}  // namespace kw::golden
