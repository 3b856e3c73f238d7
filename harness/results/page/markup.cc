#include "harness/results/page/markup.h"

#include <fmt/core.h>
#include <llvm/Support/ConvertUTF.h>

#include "support/check.h"

namespace kw::page {
namespace {

const char* entity_for(char c) {
  switch (c) {
    case '&':
      return "&amp;";
    case '<':
      return "&lt;";
    case '>':
      return "&gt;";
    case '"':
      return "&quot;";
    case '\'':
      return "&#39;";
    default:
      return nullptr;
  }
}

bool is_shown(llvm::UTF32 point) {
  const auto within = [&](llvm::UTF32 first, llvm::UTF32 last) {
    return point >= first && point <= last;
  };
  if (point < ' ') return point == '\n' || point == '\t';
  const bool reorders = within(0x202a, 0x202e) || within(0x2066, 0x2069);
  return !reorders && !within(0x7f, 0x9f) && !within(0xfffe, 0xffff);
}

}  // namespace

Markup::Markup(std::string_view text) {
  while (!text.empty()) {
    if (text.starts_with("\r\n")) text.remove_prefix(1);
    const auto* start = reinterpret_cast<const llvm::UTF8*>(text.data());
    const llvm::UTF8* end = start;
    llvm::UTF32 point = 0;
    const bool is_valid = llvm::convertUTF8Sequence(&end, start + text.size(), &point,
                                                    llvm::strictConversion) == llvm::conversionOK;
    const std::size_t length = is_valid ? end - start : 1;
    if (const char* entity = entity_for(text[0])) {
      code_ += entity;
    } else if (is_valid && is_shown(point)) {
      code_ += text.substr(0, length);
    } else {
      code_ += length == 1 ? fmt::format("\\x{:02x}", *start) : fmt::format("\\u{:04x}", point);
    }
    text.remove_prefix(length);
  }
}

Markup::Markup(double number) : code_(fmt::format("{:.1f}", number)) {}

Markup& Markup::operator+=(const Markup& more) {
  code_ += more.code_;
  return *this;
}

Markup Markup::fill(std::string_view pattern, std::initializer_list<Markup> parts) {
  Markup filled;
  for (const Markup& part : parts) {
    const std::size_t hole = pattern.find("{}");
    check(hole != pattern.npos, "a pattern has a hole for each part");
    filled.code_.append(pattern.substr(0, hole)) += part.code_;
    pattern.remove_prefix(hole + 2);
  }
  check(pattern.find("{}") == pattern.npos, "each hole of a pattern has a part");
  filled.code_ += pattern;
  return filled;
}

}  // namespace kw::page
