#include "support/command_line.h"

#include <fmt/core.h>

#include <algorithm>

#include "kernwright/error.h"
#include "support/suggest.h"

namespace kw {

CommandLine split_command_line(std::span<const std::string> words,
                               const std::function<bool(const std::string& name)>& takes_value) {
  CommandLine line;
  bool flags_ended = false;
  for (std::size_t i = 0; i < words.size(); ++i) {
    const std::string& word = words[i];
    if (flags_ended || word.size() < 2 || word[0] != '-') {
      line.operands.push_back(word);
      continue;
    }
    flags_ended = word == "--";
    if (flags_ended) continue;
    const std::size_t equals = word.find('=');
    Flag& flag =
        line.flags.emplace_back(Flag{word.substr(0, equals).substr(word[1] == '-' ? 2 : 1)});
    if (equals != std::string::npos) {
      flag.value = word.substr(equals + 1);
    } else if (!takes_value(flag.name)) {
      flag.value = "true";
    } else if (i + 1 < words.size() && !words[i + 1].starts_with("--")) {
      flag.value = words[++i];
    }
  }
  return line;
}

void check_flag(const Flag& flag, std::span<const std::string_view> known,
                std::string_view program) {
  if (std::ranges::count(known, flag.name) == 0) {
    const auto nearest = nearest_name(flag.name, known);
    throw InputError(
        fmt::format("{} has no flag --{}; {}", program, flag.name,
                    nearest ? fmt::format("did you mean --{}?", *nearest) : "see its --help"));
  }
  if (flag.value.value_or("").empty())
    throw InputError(fmt::format("--{} needs a value", flag.name));
}

std::string shell_quoted(const std::string& word) {
  constexpr std::string_view kPlain =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=.,:/@%";
  if (!word.empty() && word.find_first_not_of(kPlain) == std::string::npos) return word;
  std::string quoted = "'";
  for (const char c : word) quoted += c == '\'' ? std::string("'\\''") : std::string(1, c);
  return quoted + "'";
}

}  // namespace kw
