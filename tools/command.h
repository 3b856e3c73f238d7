#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace kw::cli {

enum class Exit : std::uint8_t {
  passed = 0,
  failed = 1,
  bad_input = 2,
  /// Nothing failed, but something could not be run or decided.
  undecided = 3,
  bug = 4,
};

using Files = std::span<const std::string>;

struct Command {
  std::string_view name;
  /// What follows the name in its usage line.
  std::string_view arguments;
  /// For the list of commands.
  std::string_view summary;
  /// For its own help, with examples.
  std::string_view description;
  std::vector<std::string_view> flags;
  Exit (*run)(Files files) = nullptr;
  /// Help for the flags that mean something else here than in other commands.
  std::map<std::string_view, std::string_view> flag_help = {};
  /// Whether it writes the database of --db, and makes it if need be.
  bool updates_database = false;
};

Command verify_command();
Command sanitize_command();
Command run_command();
Command emit_command();
Command compile_command();
Command golden_command();
Command check_command();
Command bench_command();
Command compare_command();
Command tune_command();
Command profile_command();
Command check_db_command();
Command merge_command();
Command fuzz_command();
Command health_command();
Command report_command();
Command devices_command();

/// In the order of --help.
inline std::vector<Command> all_commands() {
  return {verify_command(),  sanitize_command(), run_command(),      emit_command(),
          compile_command(), golden_command(),   check_command(),    bench_command(),
          compare_command(), tune_command(),     check_db_command(), merge_command(),
          profile_command(), health_command(),   fuzz_command(),     report_command(),
          devices_command()};
}

}  // namespace kw::cli
