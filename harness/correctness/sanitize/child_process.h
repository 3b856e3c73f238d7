#pragma once

#include <map>
#include <span>
#include <string>

namespace kw {

/// Runs the command, found as a shell finds it, with our streams and with these variables set, and
/// returns its status as `waitpid` gives it. A signal to end us goes to it instead, so that what it
/// has found so far is still reported. Throws InputError if it cannot start.
int run_child(std::span<const std::string> command, std::map<std::string, std::string> variables);

}  // namespace kw
