#include "tools/command_line.h"

#include <fmt/core.h>

#include <algorithm>
#include <optional>

#include "support/suggest.h"
#include "tools/flags.h"

namespace kw::cli {
namespace {

struct GivenFlag {
  std::string name;
  std::optional<std::string> value;
};

GivenFlag split_flag(std::string_view word) {
  word.remove_prefix(word.starts_with("--") ? 2 : 1);
  const std::size_t equals = word.find('=');
  GivenFlag flag{std::string(word.substr(0, equals))};
  if (equals != std::string_view::npos) flag.value = word.substr(equals + 1);
  return flag;
}

bool takes_value(const std::string& name) {
  gflags::CommandLineFlagInfo info;
  return gflags::GetCommandLineFlagInfo(name.c_str(), &info) && info.type != "bool";
}

const Command& find_command(std::span<const Command> commands, std::string_view name) {
  std::vector<std::string_view> names;
  for (const Command& command : commands) {
    if (command.name == name) return command;
    names.push_back(command.name);
  }
  throw InputError(fmt::format("unknown command '{}' (there are: {}){}", name, join_names(names),
                               did_you_mean(name, names)));
}

void check_flag_name(const Command& command, const std::string& name) {
  if (std::ranges::find(command.flags, name) != command.flags.end()) return;
  const auto nearest = nearest_name(name, command.flags);
  throw InputError(fmt::format("{} has no flag --{}; {}", command.name, name,
                               nearest ? fmt::format("did you mean --{}?", *nearest)
                                       : fmt::format("see kernwright {} --help", command.name)));
}

void set_flag(const GivenFlag& flag) {
  const auto info = gflags::GetCommandLineFlagInfoOrDie(flag.name.c_str());
  if (info.type != "bool" && flag.value.value_or("").empty()) {
    throw InputError(fmt::format("--{} needs a value", flag.name));
  }
  std::string value = flag.value.value_or("true");
  if (adds_up(flag.name) && !info.current_value.empty()) value = info.current_value + "," + value;
  if (gflags::SetCommandLineOption(flag.name.c_str(), value.c_str()).empty()) {
    const char* expected = info.type == "bool"     ? "true or false"
                           : info.type == "double" ? "a number"
                                                   : "a whole number from 0";
    throw InputError(fmt::format("--{} takes {}, not '{}'", flag.name, expected, value));
  }
}

}  // namespace

Invocation parse_command_line(std::span<const std::string> words,
                              std::span<const Command> commands) {
  Invocation invocation;
  std::vector<GivenFlag> flags;
  bool flags_ended = false;
  for (std::size_t i = 0; i < words.size(); ++i) {
    const std::string& word = words[i];
    if (flags_ended || word.size() < 2 || word[0] != '-') {
      if (invocation.command != nullptr) {
        invocation.files.push_back(word);
      } else if (word == "help") {
        invocation.help = true;
      } else {
        invocation.command = &find_command(commands, word);
      }
    } else if (word == "--") {
      flags_ended = true;
    } else if (word == "--help" || word == "-h") {
      invocation.help = true;
    } else if (word == "--version") {
      invocation.version = true;
    } else {
      GivenFlag& flag = flags.emplace_back(split_flag(word));
      const bool value_follows = i + 1 < words.size() && !words[i + 1].starts_with("--");
      if (!flag.value && value_follows && takes_value(flag.name)) flag.value = words[++i];
    }
  }
  if (invocation.command == nullptr || invocation.help) return invocation;
  for (const GivenFlag& flag : flags) {
    check_flag_name(*invocation.command, flag.name);
    set_flag(flag);
  }
  return invocation;
}

std::string general_help(std::span<const Command> commands) {
  std::string text =
      "Kernwright turns tensor programs (.kw files) into CUDA or HIP kernels, and checks them.\n\n"
      "usage: kernwright COMMAND [FILE...] [FLAGS]\n\n";
  for (const Command& command : commands) {
    text += fmt::format("  {:<9} {}\n", command.name, command.summary);
  }
  return text +
         "\nkernwright COMMAND --help describes a command; --version prints the version.\n"
         "Exit status: 0 passed, 1 a check failed, 2 bad input or usage, 3 something could not be\n"
         "run or decided, 4 a bug in Kernwright.\n";
}

std::string command_help(const Command& command) {
  std::string text = fmt::format("usage: kernwright {} {}\n\n{}\n\nflags:\n", command.name,
                                 command.arguments, command.description);
  for (const std::string_view name : command.flags) {
    const auto info = gflags::GetCommandLineFlagInfoOrDie(std::string(name).c_str());
    const auto own = command.flag_help.find(name);
    text += fmt::format("  --{:<13} {}", name,
                        own != command.flag_help.end() ? own->second : info.description);
    if (info.type != "bool" && !info.default_value.empty()) {
      text += fmt::format(" (default: {})", info.default_value);
    }
    text += '\n';
  }
  return text;
}

std::string shell_quoted(const std::string& word) {
  constexpr std::string_view kPlain =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=.,:/@%";
  if (!word.empty() && word.find_first_not_of(kPlain) == std::string::npos) return word;
  std::string quoted = "'";
  for (const char c : word) quoted += c == '\'' ? std::string("'\\''") : std::string(1, c);
  return quoted + "'";
}

}  // namespace kw::cli
