#include <fmt/core.h>

#include "harness/database/database.h"
#include "harness/results/shard/result_files.h"
#include "harness/timing/bench/bench_result.h"
#include "support/files.h"
#include "tools/cases.h"
#include "tools/flags.h"
#include "tools/output.h"

namespace kw::cli {
namespace {

Exit merge_results(Files files) {
  const MergedResults merged = merge_result_files(files);
  write_json_text(merged.json);
  for (const StageResult& result : merged.verdicts) {
    if (!result.passed()) say(to_string(result));
  }
  say(fmt::format("Merged {} file(s): {}", files.size(), tally(merged.verdicts)));
  return exit_status(without_skipped_states(merged.verdicts));
}

Exit merge(Files files) {
  if (files.empty()) throw InputError("name the files to merge, or see --help");
  if (FLAGS_json.empty() == FLAGS_db.empty()) {
    throw InputError("merge needs either --json, for result files, or --db, for tuning databases");
  }
  if (FLAGS_db.empty()) {
    for (const std::string& path : files) {
      if (!looks_like_database(read_file(path))) continue;
      throw InputError(fmt::format("'{}' is a tuning database; merge those with --db", path));
    }
    return merge_results(files);
  }
  const TuningDatabase merged = merge_databases(files, FLAGS_db);
  say(fmt::format("Merged {} file(s): '{}' has {} entries\n", files.size(), FLAGS_db,
                  merged.entries.size()));
  return Exit::passed;
}

}  // namespace

Command merge_command() {
  return {
      .name = "merge",
      .arguments = "FILE... --json OUT | --db OUT",
      .summary = "join the result files or the tuning databases of several shards",
      .description =
          R"(Joins result files into one, and exits as the whole run would have; or adds tuning databases to
that of --db, keeping the faster of two entries for one kernel. If a shard is missing or is there
twice, it says which and writes nothing.

  kernwright merge results.*-of-4.json --json results.json
  kernwright merge node1.kwdb node2.kwdb --db tuning.kwdb)",
      .flags = {"json", "db"},
      .run = merge,
      .flag_help = {{"db", "the tuning database to add the files to"},
                    {"json", "where to write the merged results, or - for stdout"}},
      .updates_database = true};
}

}  // namespace kw::cli
