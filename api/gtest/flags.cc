#include "flags.h"

#include <gflags/gflags.h>

#include <algorithm>
#include <fstream>
#include <map>
#include <vector>

#include "kernwright/error.h"
#include "support/command_line.h"

DEFINE_string(kw_device, "auto",
              "cuda[:N], hip[:N], gpu, emulator, or auto: a GPU if there is one");
DEFINE_string(kw_target, "", "such as sm_90 or gfx942; by default the GPU's own, else sm_90");
DEFINE_uint64(kw_seed, 0, "chooses the generated inputs");
DEFINE_bool(kw_update_goldens, false, "write the goldens that are missing or differ");
DEFINE_bool(kw_remove_orphans, false,
            "delete the goldens that MatchesAllGoldens has no kernel for");
DEFINE_bool(kw_fail_skips, false,
            "a check that cannot run here fails, as it should on a GPU runner");

namespace kw::gtest {
namespace {

const std::vector<std::string>& command_line() {
  static const std::vector<std::string> words = [] {
    std::vector<std::string> read;
    std::ifstream file("/proc/self/cmdline");
    for (std::string word; std::getline(file, word, '\0');) read.push_back(word);
    if (read.empty()) read.emplace_back("this_test");
    return read;
  }();
  return words;
}

/// By name, with the last value of each.
std::map<std::string, std::string> given_flags() {
  const auto takes_value = [](const std::string& name) {
    gflags::CommandLineFlagInfo info;
    return gflags::GetCommandLineFlagInfo(name.c_str(), &info) && info.type != "bool";
  };
  std::map<std::string, std::string> given;
  for (auto [name, value] :
       split_command_line(std::span(command_line()).subspan(1), takes_value).flags) {
    std::ranges::replace(name, '-', '_');
    if (name.starts_with("nokw_")) {
      name.erase(0, 2);
      value = "false";
    }
    if (!name.starts_with("kw_")) continue;
    if (gflags::CommandLineFlagInfo info; !gflags::GetCommandLineFlagInfo(name.c_str(), &info)) {
      throw InputError("there is no flag --" + name + "\n" + flags_help());
    }
    if (!value) throw InputError("--" + name + " needs a value");
    given[name] = *value;
  }
  return given;
}

}  // namespace

Flags current_flags() {
  for (const auto& [name, value] : given_flags()) {
    // A value that the program itself has set since stays.
    if (gflags::SetCommandLineOptionWithMode(name.c_str(), value.c_str(),
                                             gflags::SET_FLAG_IF_DEFAULT)
            .empty()) {
      throw InputError(std::string("--").append(name).append(" cannot be '").append(value) + "'");
    }
  }
  return {FLAGS_kw_device,         FLAGS_kw_target,         FLAGS_kw_seed,
          FLAGS_kw_update_goldens, FLAGS_kw_remove_orphans, FLAGS_kw_fail_skips};
}

std::string flags_help() {
  std::vector<gflags::CommandLineFlagInfo> flags;
  gflags::GetAllFlags(&flags);
  std::string text = "Kernwright's flags:\n";
  for (const gflags::CommandLineFlagInfo& flag : flags) {
    if (flag.name.starts_with("kw_")) text += "  --" + flag.name + ": " + flag.description + '\n';
  }
  return text;
}

const std::string& program_path() { return command_line().front(); }

}  // namespace kw::gtest
