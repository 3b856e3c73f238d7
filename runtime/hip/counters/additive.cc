#include "runtime/hip/counters/additive.h"

#include <algorithm>
#include <cctype>
#include <string_view>

#include "support/text.h"

namespace kw {
namespace {

/// How a value depends on the hardware's counts.
enum class Form : std::uint8_t { constant, linear, other };

/// Ends a definition that refers to itself.
constexpr int kMaxDepth = 32;

Form form_of(const AgentCounter& counter, std::span<const AgentCounter> all, int depth);

/// Reads the SDK's expressions: + - * /, brackets, and `function(expression, option...)`.
class FormReader {
 public:
  FormReader(std::string_view text, std::span<const AgentCounter> all, int depth)
      : rest_(text), all_(all), depth_(depth) {}

  Form whole() {
    const Form form = sum();
    skip_spaces();
    return rest_.empty() ? form : Form::other;
  }

 private:
  Form sum() {
    Form form = product();
    while (take('+') || take('-')) {
      if (product() != form) form = Form::other;
    }
    return form;
  }

  Form product() {
    Form form = operand();
    while (true) {
      const bool times = take('*');
      if (!times && !take('/')) return form;
      const Form right = operand();
      if (right != Form::constant) form = times && form == Form::constant ? right : Form::other;
    }
  }

  Form operand() {
    if (take('(')) {
      const Form inner = sum();
      return take(')') ? inner : Form::other;
    }
    const std::string_view name = word();
    if (name.empty()) return Form::other;
    if (std::isdigit(static_cast<unsigned char>(name[0])) != 0) return Form::constant;
    if (take('(')) return call(name);
    const auto named = std::ranges::find(all_, name, &AgentCounter::name);
    return named != all_.end() ? form_of(*named, all_, depth_ + 1) : Form::other;
  }

  Form call(std::string_view function) {
    const Form argument = sum();
    const std::string_view option = take(',') ? word() : "";
    // Further options choose dimensions, and hold no round brackets.
    rest_.remove_prefix(std::min(rest_.find(')'), rest_.size()));
    const bool keeps_form = is_one_of(function, {"accumulate", "select"}) ||
                            (function == "reduce" && is_one_of(option, {"sum", "avr"}));
    return take(')') && keeps_form ? argument : Form::other;
  }

  std::string_view word() {
    skip_spaces();
    const auto end = std::ranges::find_if(
        rest_, [](unsigned char c) { return std::isalnum(c) == 0 && c != '_' && c != '.'; });
    const std::string_view found(rest_.begin(), end);
    rest_.remove_prefix(found.size());
    return found;
  }

  bool take(char symbol) {
    skip_spaces();
    if (!rest_.starts_with(symbol)) return false;
    rest_.remove_prefix(1);
    return true;
  }

  void skip_spaces() {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\n"), rest_.size()));
  }

  std::string_view rest_;
  std::span<const AgentCounter> all_;
  int depth_;
};

Form form_of(const AgentCounter& counter, std::span<const AgentCounter> all, int depth) {
  if (counter.constant) return Form::constant;
  if (counter.expression.empty()) return Form::linear;
  return depth < kMaxDepth ? FormReader(counter.expression, all, depth).whole() : Form::other;
}

}  // namespace

bool is_additive(const AgentCounter& counter, std::span<const AgentCounter> all) {
  return form_of(counter, all, 0) == Form::linear;
}

}  // namespace kw
