#include "runtime/ptx/scanner.h"

#include <llvm/ADT/StringExtras.h>

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>

#include "runtime/ptx/parser.h"

namespace kw::ptx {
namespace {

using Kind = Operand::Kind;
using std::uint64_t;

constexpr int kDeepestOperand = 64;

bool is_word(char c) { return llvm::isAlnum(c) || c == '_' || c == '$' || c == '%'; }

std::int64_t with_sign(uint64_t bits) { return static_cast<std::int64_t>(bits); }

struct Operator {
  std::string_view symbol;
  int precedence;
  uint64_t (*fold)(uint64_t, uint64_t);
};

/// C's, with each symbol before those that it starts with. A divisor of zero is refused earlier.
// clang-format off
constexpr auto kOperators = std::to_array<Operator>({
    {"||", 1, [](uint64_t a, uint64_t b) -> uint64_t { return a != 0 || b != 0; }},
    {"&&", 2, [](uint64_t a, uint64_t b) -> uint64_t { return a != 0 && b != 0; }},
    {"|", 3, [](uint64_t a, uint64_t b) { return a | b; }},
    {"^", 4, [](uint64_t a, uint64_t b) { return a ^ b; }},
    {"&", 5, [](uint64_t a, uint64_t b) { return a & b; }},
    {"==", 6, [](uint64_t a, uint64_t b) -> uint64_t { return a == b; }},
    {"!=", 6, [](uint64_t a, uint64_t b) -> uint64_t { return a != b; }},
    {"<<", 8, [](uint64_t a, uint64_t b) { return b < 64 ? a << b : 0; }},
    {">>", 8, [](uint64_t a, uint64_t b) -> uint64_t { return with_sign(a) >> (b < 64 ? b : 63); }},
    {"<=", 7, [](uint64_t a, uint64_t b) -> uint64_t { return with_sign(a) <= with_sign(b); }},
    {">=", 7, [](uint64_t a, uint64_t b) -> uint64_t { return with_sign(a) >= with_sign(b); }},
    {"<", 7, [](uint64_t a, uint64_t b) -> uint64_t { return with_sign(a) < with_sign(b); }},
    {">", 7, [](uint64_t a, uint64_t b) -> uint64_t { return with_sign(a) > with_sign(b); }},
    {"+", 9, [](uint64_t a, uint64_t b) { return a + b; }},
    {"-", 9, [](uint64_t a, uint64_t b) { return a - b; }},
    {"*", 10, [](uint64_t a, uint64_t b) { return a * b; }},
    {"/", 10, [](uint64_t a, uint64_t b) -> uint64_t {
       return with_sign(b) == -1 ? 0 - a : with_sign(a) / with_sign(b); }},
    {"% ", 10, [](uint64_t a, uint64_t b) { return a % b; }},
});
// clang-format on

}  // namespace

void Scanner::advance(std::size_t count) {
  const std::string_view passed = rest_.text.substr(0, count);
  rest_.line += static_cast<int>(std::ranges::count(passed, '\n'));
  rest_.text.remove_prefix(passed.size());
}

void Scanner::skip_line() { advance(rest_.text.find('\n')); }

Excerpt Scanner::rest() {
  const std::string_view& text = rest_.text;
  while (!text.empty()) {
    if (llvm::isSpace(text[0])) {
      advance(1);
    } else if (text.starts_with("//")) {
      skip_line();
    } else if (text.starts_with("/*")) {
      advance(std::min(text.find("*/", 2), text.size()) + 2);
    } else {
      break;
    }
  }
  return rest_;
}

Excerpt Scanner::since(Excerpt start) const {
  start.text.remove_suffix(rest_.text.size());
  return start;
}

char Scanner::peek() { return rest().text.empty() ? '\0' : rest_.text[0]; }

bool Scanner::eat(std::string_view symbol) {
  if (!rest().text.starts_with(symbol)) return false;
  advance(symbol.size());
  return true;
}

void Scanner::expect(std::string_view symbol) {
  if (!eat(symbol)) fail("'" + std::string(symbol) + "'");
}

void Scanner::fail(std::string_view expected) {
  const std::string_view next = rest().text.substr(0, 24);
  const std::string found(next.begin(), std::ranges::find_if_not(next, llvm::isPrint));
  reject(rest_.line, "expected " + std::string(expected) +
                         (next.empty() ? ", but the text ends" : " before '" + found + "'"));
}

/// It may hold "::", as "L1::evict_last" does.
std::string_view Scanner::word() {
  const std::string_view text = rest_.text;
  std::size_t end = 0;
  while (end < text.size() && (is_word(text[end]) || text.substr(end).starts_with("::"))) {
    end += text[end] == ':' ? 2 : 1;
  }
  rest_.text.remove_prefix(end);
  return text.substr(0, end);
}

std::string_view Scanner::name() {
  if (!is_word(peek()) || at_number()) fail("a name");
  return word();
}

std::string_view Scanner::directive() {
  if (!eat(".")) return {};
  const std::string_view found = word();
  if (found.empty()) fail("a word after the dot");
  return found;
}

std::string Scanner::quoted() {
  expect("\"");
  std::string text;
  for (; !rest_.text.starts_with('"'); advance(1)) {
    if (rest_.text.starts_with('\\')) advance(1);
    if (rest_.text.empty()) fail("'\"'");
    text += rest_.text[0];
  }
  advance(1);
  return text;
}

bool Scanner::at_number() { return llvm::isDigit(peek()); }

uint64_t Scanner::integer() {
  if (!at_number()) fail("a number");
  const Operand value = number();
  if (value.kind != Kind::integer) fail("a whole number");
  return value.bits;
}

Operand Scanner::number() {
  const std::string_view text = rest_.text;
  llvm::StringRef digits = word();
  Operand result{.kind = Kind::integer};
  bool failed = false;
  if (digits.starts_with_insensitive("0f") || digits.starts_with_insensitive("0d")) {
    result.kind = llvm::toLower(digits[1]) == 'f' ? Kind::single : Kind::real;
    failed = digits.size() != (result.kind == Kind::single ? 10 : 18) ||
             digits.drop_front(2).getAsInteger(16, result.bits);
  } else if (!digits.starts_with_insensitive("0x") &&
             (rest_.text.starts_with('.') || digits.contains_insensitive('e'))) {
    double value = 0;
    const auto [stop, error] = std::from_chars(text.begin(), text.end(), value);
    failed = error != std::errc();
    result = {.kind = Kind::real, .bits = std::bit_cast<uint64_t>(value)};
    rest_.text = {stop, text.end()};
  } else {
    digits.consume_back("U");
    failed = digits.getAsInteger(0, result.bits);
  }
  if (!failed) return result;
  rest_.text = text;
  fail("a well-formed number");
}

std::vector<Operand> Scanner::operands(std::string_view close, int depth) {
  std::vector<Operand> all;
  if (eat(close)) return all;
  do {
    all.push_back(expression(0, depth));
  } while (eat(","));
  expect(close);
  return all;
}

Operand Scanner::primary(int depth) {
  if (eat("{")) return {.kind = Kind::vector, .parts = operands("}", depth)};
  if (eat("[")) return {.kind = Kind::address, .parts = operands("]", depth)};
  if (eat("(")) {
    Operand inner = expression(0, depth);
    expect(")");
    return inner;
  }
  Operand head = at_number() ? number() : Operand{.name = name()};
  if (head.kind == Kind::name && rest_.text.starts_with('.')) head.component = directive();
  if (head.name == "WARP_SZ") return {.kind = Kind::integer, .bits = 32};
  if (peek() != '(' && peek() != '[') return head;
  const bool applied = peek() == '(';
  advance(1);
  Operand whole{.kind = applied ? Kind::applied : Kind::element};
  whole.parts.push_back(std::move(head));
  whole.parts.push_back(expression(0, depth));
  expect(applied ? ")" : "]");
  return whole;
}

Operand Scanner::unary(int depth) {
  if (++depth > kDeepestOperand) fail("an operand that is nested less deeply");
  const char sign = peek();
  if (sign != '-' && sign != '+' && sign != '~' && sign != '!') return primary(depth);
  advance(1);
  Operand value = unary(depth);
  if (sign == '+') return value;
  if (value.kind == Kind::integer) {
    value.bits = sign == '!' ? uint64_t{value.bits == 0} : ~value.bits + (sign == '-' ? 1 : 0);
  } else if (sign == '-' && (value.kind == Kind::single || value.kind == Kind::real)) {
    value.bits ^= uint64_t{1} << (value.kind == Kind::single ? 31 : 63);
  } else if (sign == '!' && value.kind == Kind::name) {
    value.negated = !value.negated;
  } else {
    fail("a constant after the sign");
  }
  return value;
}

Operand Scanner::expression(int least_precedence, int depth) {
  Operand left = unary(depth);
  while (peek() != ',' && peek() != ';') {
    const auto* op = std::ranges::find_if(
        kOperators, [&](const Operator& one) { return rest_.text.starts_with(one.symbol); });
    if (op == kOperators.end() || op->precedence < least_precedence) break;
    advance(op->symbol.size());
    Operand right = expression(op->precedence + 1, depth + 1);
    if (left.kind == Kind::integer && right.kind == Kind::integer) {
      if (right.bits == 0 && (op->symbol == "/" || op->symbol == "% "))
        fail("a divisor other than 0");
      left.bits = op->fold(left.bits, right.bits);
      continue;
    }
    const bool subtracts = op->symbol == "-" && right.kind == Kind::integer;
    const bool pairs = op->symbol == "|" && left.kind == Kind::name;
    if (!subtracts && !pairs && op->symbol != "+") fail("constants around the operator");
    if (subtracts) right.bits = 0 - right.bits;
    if (left.kind != Kind::sum) {
      Operand whole{.kind = pairs ? Kind::pair : Kind::sum};
      whole.parts.push_back(std::move(left));
      left = std::move(whole);
    }
    left.parts.push_back(std::move(right));
  }
  return left;
}

Excerpt Scanner::skip_past(char end) {
  const Excerpt start = rest();
  for (std::size_t depth = 0; depth != 0 || peek() != end;) {
    const char next = peek();
    if (rest_.text.empty() || (next == '}' && depth == 0)) expect({&end, 1});
    if (next == '{') ++depth;
    if (next == '}') --depth;
    if (next == '"') {
      quoted();
    } else {
      advance(std::ranges::find_if(rest_.text.begin() + 1, rest_.text.end(),
                                   [&](char c) {
                                     return c == end || c == '{' || c == '}' || c == '"' ||
                                            c == '/';
                                   }) -
              rest_.text.begin());
    }
  }
  const Excerpt skipped = since(start);
  advance(1);
  return skipped;
}

}  // namespace kw::ptx
