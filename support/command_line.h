#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

// The one reader of flags: for the tool, users' benchmark and test programs, and EMIT lines.
// gflags' own parser would not do, since it exits on a mistake and knows only global flags.
namespace kw {

struct Flag {
  /// Without its dashes.
  std::string name;
  /// "true" for a switch that has none; nothing if one that needs a value has none.
  std::optional<std::string> value;
};

struct CommandLine {
  std::vector<Flag> flags;
  std::vector<std::string> operands;
};

/// Reads `--name=value`, `--name value` and `--switch`, with one dash or two, in any place. After
/// `--` come only operands.
CommandLine split_command_line(std::span<const std::string> words,
                               const std::function<bool(const std::string& name)>& takes_value);

/// Throws InputError unless the flag is one of `program`'s and has a value.
void check_flag(const Flag& flag, std::span<const std::string_view> known,
                std::string_view program);

/// `word` as a POSIX shell needs it.
std::string shell_quoted(const std::string& word);

}  // namespace kw
