#pragma once

#include <span>
#include <string>
#include <vector>

#include "tools/command.h"

namespace kw::cli {

struct Invocation {
  /// Null if none was named.
  const Command* command = nullptr;
  std::vector<std::string> files;
  bool help = false;
  bool version = false;
};

/// Sets the flags that `words` give. Unlike gflags' own parser it throws InputError on a mistake,
/// refuses a flag that the command does not take, and lets lists add up.
Invocation parse_command_line(std::span<const std::string> words,
                              std::span<const Command> commands);

std::string general_help(std::span<const Command> commands);
std::string command_help(const Command& command);

}  // namespace kw::cli
