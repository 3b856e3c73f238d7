#include <unistd.h>

#include <csignal>
#include <exception>
#include <string>
#include <vector>

#include "harness/database/database.h"
#include "harness/results/errors.h"
#include "kernwright/error.h"
#include "tools/claims.h"
#include "tools/command_line.h"
#include "tools/flags.h"
#include "tools/output.h"
#include "tools/shard.h"

namespace kw::cli {
namespace {

Exit dispatch(const std::vector<std::string>& words) {
  const std::vector<Command> commands = all_commands();
  const Invocation invocation = parse_command_line(words, commands);
  if (invocation.version) {
    say("kernwright " KW_VERSION "\n");
    return Exit::passed;
  }
  if (invocation.help) {
    say(invocation.command != nullptr ? command_help(*invocation.command) : general_help(commands));
    return Exit::passed;
  }
  if (invocation.command == nullptr)
    throw InputError("name a command\n\n" + general_help(commands));
  choose_shard(*invocation.command);
  claim_named_files(*invocation.command, invocation.files);
  // A mistake in it is reported once here, not for each kernel.
  if (!FLAGS_db.empty() && !invocation.command->updates_database) cached_database(FLAGS_db);
  return invocation.command->run(invocation.files);
}

Exit run_tool(const std::vector<std::string>& words) {
  try {
    return dispatch(words);
  } catch (const std::exception&) {
    const auto [message, exit_code] = current_failure();
    print_error(message);
    return static_cast<Exit>(exit_code);
  }
}

/// Nothing needs saving: files are replaced whole, and a worker ends with its parent. Dying of the
/// signal, rather than exiting, is what stops a shell's loop too.
void end_on_interrupt(int number) {
  constexpr std::string_view kMessage = "\nkernwright: interrupted\n";
  [[maybe_unused]] const auto written = write(STDERR_FILENO, kMessage.data(), kMessage.size());
  std::signal(number, SIG_DFL);
  std::raise(number);
}

void handle_signals() {
  // A shell starts a background job with it ignored.
  if (std::signal(SIGINT, SIG_IGN) != SIG_IGN) std::signal(SIGINT, end_on_interrupt);
  // Past `ulimit -f` a write then fails with a reason, as on a full disk. Workers inherit this.
  std::signal(SIGXFSZ, SIG_IGN);
}

}  // namespace
}  // namespace kw::cli

int main(int argc, char** argv) {
  kw::cli::handle_signals();
  return static_cast<int>(kw::cli::run_tool({argv + 1, argv + argc}));
}
