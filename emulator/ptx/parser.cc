#include "emulator/ptx/parser.h"

#include <algorithm>
#include <bit>
#include <charconv>

#include "emulator/unsupported.h"

namespace kw::emulator::ptx {
namespace {

constexpr int kDeepestOperand = 8;

bool is_digit(char c) { return c >= '0' && c <= '9'; }

bool is_word(char c) {
  return is_digit(c) || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') ||
         std::string_view("_$%.:").find(c) != std::string_view::npos;
}

class Parser {
 public:
  explicit Parser(std::string_view text) : rest_(text) {}

  std::vector<Statement> statements() {
    std::vector<Statement> all;
    for (skip_space(); !rest_.empty(); skip_space()) {
      current_ = rest_.substr(0, rest_.find(';'));
      if (eat('{')) {
        all.push_back({.opcode = "{"});
      } else if (eat('}')) {
        all.push_back({.opcode = "}"});
      } else if (!eat(';')) {
        all.push_back(statement());
      }
    }
    return all;
  }

 private:
  [[noreturn]] void fail() const { unsupported("the inline PTX '" + std::string(current_) + "'"); }

  void skip_past(std::string_view end) {
    const std::size_t at = rest_.find(end);
    rest_.remove_prefix(at == std::string_view::npos ? rest_.size() : at + end.size());
  }

  void skip_space() {
    while (true) {
      rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
      if (!rest_.starts_with("//") && !rest_.starts_with("/*")) return;
      skip_past(rest_[1] == '/' ? "\n" : "*/");
    }
  }

  bool eat(char c) {
    skip_space();
    if (!rest_.starts_with(c)) return false;
    rest_.remove_prefix(1);
    return true;
  }

  void expect(char c) {
    if (!eat(c)) fail();
  }

  std::string_view word() {
    skip_space();
    const std::string_view found(rest_.begin(), std::ranges::find_if_not(rest_, is_word));
    if (found.empty()) fail();
    rest_.remove_prefix(found.size());
    return found;
  }

  Statement statement() {
    Statement result{.text = std::string(current_)};
    if (eat('@')) result.guard = operand();
    std::string name(word());
    for (skip_space(); rest_.starts_with('.'); skip_space()) name += word();
    std::size_t dot = name.find('.', 1);
    result.opcode = name.substr(0, dot);
    while (dot != std::string::npos) {
      const std::size_t start = dot + 1;
      dot = name.find('.', start);
      result.modifiers.push_back(name.substr(start, dot - start));
    }
    if (eat(';')) return result;
    do {
      result.operands.push_back(operand());
      if (result.opcode == ".reg" && eat('<')) expand_range(result.operands);
    } while (eat(','));
    expect(';');
    return result;
  }

  /// `r<3>` declares r0, r1 and r2.
  void expand_range(std::vector<Operand>& names) {
    const std::string stem = names.back().name;
    names.pop_back();
    const std::uint64_t count = number().bits;
    if (count > 4096) fail();
    for (std::uint64_t i = 0; i < count; ++i) names.push_back({.name = stem + std::to_string(i)});
    expect('>');
  }

  Operand operand(int depth = 0) {
    if (depth > kDeepestOperand) fail();
    if (eat('{')) {
      Operand vector{.kind = Operand::Kind::vector};
      do {
        vector.parts.push_back(operand(depth + 1));
      } while (eat(','));
      expect('}');
      return vector;
    }
    if (eat('[')) {
      Operand address{.kind = Operand::Kind::address, .parts = {operand(depth + 1)}};
      while (!eat(']')) {
        if (!rest_.starts_with('-')) expect('+');
        address.parts.push_back(operand(depth + 1));
      }
      return address;
    }
    if (!rest_.empty() && (rest_[0] == '-' || is_digit(rest_[0]))) return number();
    Operand named{.negated = eat('!')};
    named.name = word();
    if (eat('|')) return {.kind = Operand::Kind::pair, .parts = {named, operand(depth + 1)}};
    return named;
  }

  Operand number() {
    const bool negative = eat('-');
    const char* start = rest_.data();
    std::string_view digits = word();
    const char prefix = digits.size() > 2 && digits[0] == '0' ? char(digits[1] | 0x20) : '\0';
    Operand result{.kind = Operand::Kind::real};
    if (prefix == 'f' || prefix == 'd') {
      const std::uint64_t bits = integer(digits.substr(2), 16);
      result.real = prefix == 'd' ? std::bit_cast<double>(bits)
                                  : std::bit_cast<float>(static_cast<std::uint32_t>(bits));
    } else if (prefix != 'x' && digits.find_first_of(".eE") != std::string_view::npos) {
      const char* end = rest_.data() + rest_.size();
      const auto [stop, error] = std::from_chars(start, end, result.real);
      if (error != std::errc()) fail();
      rest_ = {stop, end};
    } else {
      if (digits.ends_with('U')) digits.remove_suffix(1);
      result.kind = Operand::Kind::integer;
      result.bits = prefix == 'x' || prefix == 'b'
                        ? integer(digits.substr(2), prefix == 'x' ? 16 : 2)
                        : integer(digits, digits.starts_with('0') ? 8 : 10);
    }
    if (negative) {
      result.bits = 0 - result.bits;
      result.real = -result.real;
    }
    return result;
  }

  std::uint64_t integer(std::string_view digits, int base) const {
    std::uint64_t value = 0;
    const auto [stop, error] =
        std::from_chars(digits.data(), digits.data() + digits.size(), value, base);
    if (error != std::errc() || stop != digits.data() + digits.size()) fail();
    return value;
  }

  std::string_view rest_;
  std::string_view current_;
};

}  // namespace

std::vector<Statement> parse(std::string_view text) { return Parser(text).statements(); }

}  // namespace kw::emulator::ptx
