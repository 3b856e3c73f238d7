#include "ir/diagnostic.h"

#include <fmt/core.h>

#include <algorithm>

#include "support/text_lines.h"

namespace kw {
namespace {

/// Code points shown on each side of the caret, so that a generated line does not flood the screen.
constexpr int kContext = 100;

/// Lines end with LF, CRLF or CR.
std::string_view line_of(std::string_view text, int line) {
  for (; line > 1; --line) {
    const std::size_t end = text.find_first_of("\r\n");
    if (end == std::string_view::npos) return {};
    text.remove_prefix(end + (text.substr(end, 2) == "\r\n" ? 2 : 1));
  }
  return text.substr(0, text.find_first_of("\r\n"));
}

std::string excerpt(std::string_view line, int caret_column) {
  const int first_column = std::max(1, caret_column - kContext);
  std::string shown = first_column > 1 ? "..." : "";
  std::string indent(shown.size(), ' ');
  int column = 0;
  for (const char c : line) {
    const bool starts = starts_code_point(c);
    if (starts) ++column;
    if (column < first_column) continue;
    if (column > caret_column + kContext) {
      shown += "...";
      break;
    }
    const bool is_control = (static_cast<unsigned char>(c) < ' ' && c != '\t') || c == '\x7f';
    shown += is_control ? '?' : c;
    if (starts && column < caret_column) indent += c == '\t' ? '\t' : ' ';
  }
  return fmt::format("{}\n{}^", shown, indent);
}

}  // namespace

std::string_view SourceFile::content() const { return without_byte_order_mark(text); }

void fail_at(const SourceLocation& where, std::string_view message) {
  if (!where.file) throw InputError(std::string(message));
  throw InputError(fmt::format("{}:{}:{}: error: {}\n{}", where.file->path, where.line,
                               where.column, message,
                               excerpt(line_of(where.file->content(), where.line), where.column)));
}

}  // namespace kw
