#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "harness/results/shard/shard.h"
#include "harness/results/stage_result.h"

namespace kw {

/// For the top of a report, under "shard".
Json shard_json(const Shard& shard);

/// The shard whose results the file holds. Nothing if it is absent, or any other kind of file.
std::optional<Shard> shard_of_result_file(const std::string& path);

/// A result file as it is.
struct RecordedResults {
  Json device;
  std::optional<Shard> shard;
  JsonList results;
};

/// Throws InputError for a file that is no report.
RecordedResults read_results(const std::string& path);

struct MergedResults {
  std::string json;
  /// The file, kernel, stage, status and findings of each result.
  std::vector<StageResult> verdicts;
};

/// One report with the results of all, in the order of an unsharded run. Throws InputError for a
/// file that is no report, a shard that is missing or repeated, and a result that is repeated.
MergedResults merge_result_files(std::span<const std::string> paths);

}  // namespace kw
