#pragma once

#include <concepts>
#include <initializer_list>
#include <string>
#include <string_view>

namespace kw::page {

/// HTML, SVG or XML. Tags come only from the literals of `markup`; any other string is escaped on
/// its way in, so a user's text stays text.
class Markup {
 public:
  Markup() = default;
  /// What is not UTF-8, what XML forbids, and what would reorder the text is spelt out, as `\x1b`
  /// or `\u202e`.
  Markup(std::string_view text);
  Markup(const std::string& text) : Markup(std::string_view(text)) {}
  Markup(const char* text) : Markup(std::string_view(text)) {}
  template <std::integral T>
  Markup(T number) : code_(std::to_string(number)) {}
  /// A coordinate, to a tenth.
  Markup(double number);

  Markup& operator+=(const Markup& more);
  bool empty() const { return code_.empty(); }
  const std::string& code() const { return code_; }

 private:
  template <std::size_t N, class... Parts>
  friend Markup markup(const char (&pattern)[N], const Parts&... parts);
  static Markup fill(std::string_view pattern, std::initializer_list<Markup> parts);

  std::string code_;
};

/// The pattern, with a part in place of each `{}`. Attributes must be in quotes.
template <std::size_t N, class... Parts>
Markup markup(const char (&pattern)[N], const Parts&... parts) {
  return Markup::fill(pattern, {Markup(parts)...});
}

}  // namespace kw::page
