#include "tools/command_line.h"

#include <fmt/core.h>

#include "support/command_line.h"
#include "support/suggest.h"
#include "support/text.h"
#include "tools/flags.h"

namespace kw::cli {
namespace {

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

void set_flag(const Flag& flag) {
  const auto info = gflags::GetCommandLineFlagInfoOrDie(flag.name.c_str());
  std::string value = flag.value.value_or("");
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
  auto [flags, operands] = split_command_line(words, takes_value);
  Invocation invocation;
  invocation.help = std::erase_if(flags, [](const Flag& flag) {
                      return is_one_of(flag.name, {"help", "h"});
                    }) != 0;
  invocation.version =
      std::erase_if(flags, [](const Flag& flag) { return flag.name == "version"; }) != 0;
  for (const std::string& word : operands) {
    if (invocation.command != nullptr) {
      invocation.files.push_back(word);
    } else if (word == "help") {
      invocation.help = true;
    } else {
      invocation.command = &find_command(commands, word);
    }
  }
  if (invocation.command == nullptr || invocation.help) return invocation;
  for (const Flag& flag : flags) {
    check_flag(flag, invocation.command->flags, invocation.command->name);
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

}  // namespace kw::cli
