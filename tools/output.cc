#include "tools/output.h"

#include <fmt/core.h>
#include <sys/stat.h>

#include <cstdio>

#include "harness/results/destinations.h"
#include "harness/results/json.h"
#include "harness/results/shard/result_files.h"
#include "support/file_lock.h"
#include "support/files.h"
#include "support/text.h"
#include "tools/flags.h"
#include "tools/shard.h"

namespace kw::cli {
namespace {

/// To --json itself only if the user has named this shard, and no other has taken that path.
void write_shard(std::string_view json, const Shard& shard) {
  if (!shard_is_from_environment()) {
    const FileLock lock(FLAGS_json);
    if (shard_of_result_file(FLAGS_json).value_or(shard).index == shard.index) {
      return write_file_atomically(FLAGS_json, json);
    }
  }
  const std::string path = shard_path(FLAGS_json, shard);
  write_file_atomically(path, json);
  say(fmt::format("The results of shard {} are in '{}'\n", to_string(shard), path));
}

}  // namespace

void say(std::string_view text) { write_stream(FLAGS_json == "-" ? stderr : stdout, text); }

bool is_stream(const std::string& path) {
  struct stat status{};
  return path == "-" || (stat(path.c_str(), &status) == 0 && !S_ISREG(status.st_mode));
}

bool has_place(std::string_view message) {
  return first_line(message).find(": error: ") != message.npos;
}

void print_error(std::string_view message) {
  const std::string line =
      fmt::format("{}{}{}", has_place(message) ? "" : "kernwright: error: ", message,
                  message.ends_with('\n') ? "" : "\n");
  std::fputs(line.c_str(), stderr);
}

void write_json(const Json& report) {
  if (FLAGS_json.empty()) return;
  if (this_shard().count == 1) return write_json_text(json_text(report));
  Json marked = report;
  marked["shard"] = shard_json(this_shard());
  if (is_stream(FLAGS_json)) return write_json_text(json_text(marked));
  write_shard(json_text(marked), this_shard());
}

void write_json_text(std::string_view json) { write_report(FLAGS_json, json); }

Exit exit_status(std::span<const StageResult> results) {
  return static_cast<Exit>(exit_code(results));
}

}  // namespace kw::cli
