#include "ir/syntax/lexer.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <optional>
#include <string>
#include <utility>

#include "ir/rules.h"

namespace kw::syntax {
namespace {

// Longest first. Some are here only so that a message can name them.
constexpr auto kSymbols =
    std::to_array<std::string_view>({"//", "<<", ">>", "<=", ">=", "==", "!=", "**", "&&", "||",
                                     "+=", "-=", "*=", "/=", "->", "+",  "-",  "*",  "/",  "%",
                                     "&",  "|",  "^",  "~",  "<",  ">",  "=",  "(",  ")",  "[",
                                     "]",  "{",  "}",  ",",  ":",  ";",  ".",  "!"});

/// What to write instead of a habit from Python or C++.
std::string_view advice_for(std::string_view text) {
  if (text == "**") return "; use pow(x, y)";
  if (text == "&&" || text == "and") return "; use '&'";
  if (text == "||" || text == "or") return "; use '|'";
  if (text == "!") return "; use '~'";
  if (text == "if") return "; use where(condition, a, b)";
  if (text == ".") return "; ops are functions, as in sum(x)";
  if (text == ";") return "; a statement ends with its line";
  if (text == "//") return "; a comment starts with '#'";
  if (text == "->") return "; the outputs' types are inferred";
  return "";
}

std::string describe_token(const Token& token) {
  constexpr std::size_t kLongest = 40;
  if (token.kind == TokenKind::line_end) return "the end of the line";
  if (token.kind == TokenKind::file_end) return "the end of the file";
  return fmt::format("'{}{}'{}", token.text.substr(0, kLongest),
                     token.text.size() > kLongest ? "..." : "", advice_for(token.text));
}

bool is_escape(std::string_view text) {
  return text.starts_with("\\\"") || text.starts_with("\\\\");
}

bool digit_at(std::string_view text, std::size_t index) {
  return index < text.size() && text[index] >= '0' && text[index] <= '9';
}

/// Takes trailing letters too, so that "1.0f" is one malformed number.
std::size_t number_size(std::string_view text) {
  const bool is_hex = text.starts_with("0x") || text.starts_with("0X");
  std::size_t size = 1;
  for (; size < text.size(); ++size) {
    const char c = text[size];
    const bool after_exponent = !is_hex && (text[size - 1] == 'e' || text[size - 1] == 'E');
    const bool is_exponent_sign = after_exponent && (c == '+' || c == '-');
    if (!is_name_part(c) && c != '.' && !is_exponent_sign) break;
  }
  return size;
}

std::optional<std::uint32_t> first_code_point(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text[0]);
  const std::size_t size = std::countl_one(lead);
  if (size == 0) return lead;
  if (size == 1 || size > 4 || size > text.size()) return std::nullopt;
  std::uint32_t code = lead & (0x7f >> size);
  for (const char byte : text.substr(1, size - 1)) {
    if (starts_code_point(byte)) return std::nullopt;
    code = code << 6 | (byte & 0x3f);
  }
  return code;
}

}  // namespace

Lexer::Lexer(std::shared_ptr<const SourceFile> file)
    : rest_(file->content()), location_{std::move(file), 1, 1} {
  if (rest_.starts_with("\xff\xfe") || rest_.starts_with("\xfe\xff")) {
    throw InputError(
        fmt::format("{}:1:1: error: the file is UTF-16; save it as UTF-8", location_.file->path));
  }
}

const Token& Lexer::peek(std::size_t ahead) {
  while (lookahead_.size() <= ahead) lookahead_.push_back(scan());
  return lookahead_[ahead];
}

Token Lexer::take() {
  Token token = peek();
  lookahead_.pop_front();
  return token;
}

bool Lexer::accept(std::string_view text) {
  if (!at(text)) return false;
  take();
  return true;
}

Token Lexer::expect(std::string_view text) {
  if (!at(text)) fail_expecting(fmt::format("'{}'", text));
  return take();
}

Token Lexer::expect_name(std::string_view role) {
  if (peek().kind != TokenKind::name) fail_expecting(role);
  located_at(peek().location, [&] { check_name(peek().text); });
  return take();
}

std::string Lexer::expect_string(std::string_view role) {
  if (peek().kind != TokenKind::string) fail_expecting(role);
  const std::string_view quoted = take().text;
  std::string text;
  for (std::size_t i = 1; i + 1 < quoted.size(); ++i) {
    if (is_escape(quoted.substr(i))) ++i;
    text += quoted[i];
  }
  return text;
}

void Lexer::fail_expecting(std::string_view wanted) {
  fail_at(peek().location,
          fmt::format("expected {}, but found {}", wanted, describe_token(peek())));
}

void Lexer::close(const Token& open) {
  if (accept(closer_of(open))) return;
  fail_expecting(fmt::format("'{}' to close the '{}' at {}:{}", closer_of(open), open.text,
                             open.location.line, open.location.column));
}

Token Lexer::scan() {
  skip_blanks();
  while (rest_.starts_with('\n') || rest_.starts_with('\r')) {
    Token line_end = scan_line_end();
    if (open_brackets_ == 0) return line_end;
    skip_blanks();
  }
  if (rest_.empty()) return consume(TokenKind::file_end, 0);
  if (rest_[0] == '"') return scan_string();
  if (is_name_start(rest_[0])) {
    return consume(TokenKind::name, std::ranges::find_if_not(rest_, is_name_part) - rest_.begin());
  }
  if (digit_at(rest_, 0) || (rest_[0] == '.' && digit_at(rest_, 1))) {
    return consume(TokenKind::number, number_size(rest_));
  }
  for (const std::string_view symbol : kSymbols) {
    if (!rest_.starts_with(symbol)) continue;
    if (symbol == "(" || symbol == "[") ++open_brackets_;
    if ((symbol == ")" || symbol == "]") && open_brackets_ > 0) --open_brackets_;
    return consume(TokenKind::symbol, symbol.size());
  }
  fail_at_character();
}

Token Lexer::consume(TokenKind kind, std::size_t size) {
  Token token{kind, rest_.substr(0, size), location_};
  advance(size);
  return token;
}

void Lexer::advance(std::size_t size) {
  const std::string_view passed = rest_.substr(0, size);
  location_.column += static_cast<int>(std::ranges::count_if(passed, starts_code_point));
  rest_.remove_prefix(passed.size());
}

void Lexer::skip_blanks() {
  advance(rest_.find_first_not_of(" \t\f"));
  if (rest_.starts_with('#')) advance(rest_.find_first_of("\r\n"));
}

Token Lexer::scan_line_end() {
  Token token = consume(TokenKind::line_end, rest_.starts_with("\r\n") ? 2 : 1);
  ++location_.line;
  location_.column = 1;
  return token;
}

Token Lexer::scan_string() {
  for (std::size_t size = 1; size < rest_.size(); size += is_escape(rest_.substr(size)) ? 2 : 1) {
    if (rest_[size] == '"') return consume(TokenKind::string, size + 1);
    if (static_cast<unsigned char>(rest_[size]) < ' ' && rest_[size] != '\t') break;
  }
  fail_at(location_, "the text in quotes does not end on its line");
}

void Lexer::fail_at_character() const {
  const std::optional<std::uint32_t> code = first_code_point(rest_);
  if (!code) {
    fail_at(location_, fmt::format("unexpected byte 0x{:02x}; is this a UTF-8 text file?",
                                   static_cast<unsigned char>(rest_[0])));
  }
  if (*code == '\\') fail_at(location_, "unexpected '\\'; a statement wraps only inside brackets");
  if (*code > ' ' && *code < 0x7f) fail_at(location_, fmt::format("unexpected '{}'", rest_[0]));
  fail_at(location_, fmt::format("unexpected character U+{:04X}; outside comments, use only "
                                 "printable ASCII",
                                 *code));
}

}  // namespace kw::syntax
