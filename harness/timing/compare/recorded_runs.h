#pragma once

#include <optional>
#include <string>
#include <vector>

#include "harness/timing/bench/statistics.h"
#include "harness/timing/compare/comparison.h"

namespace kw {

/// One bench result, read back from a file.
struct RecordedRun {
  std::string file;
  std::string kernel;
  /// The keys `state` and `axes`; empty outside a sweep.
  Json state;
  std::string device;
  std::string timer;
  Status status = Status::skipped;
  /// The first, if it has any.
  Finding finding;
  /// Null unless it was timed on a GPU.
  std::optional<Estimate> us;
  double clock_mhz = 0;
};

/// The file itself, or the `.json` files of a folder.
std::vector<std::string> result_files_at(const std::string& path);

/// The bench results in a file that `--json` wrote, or in each `.json` file of a folder. Throws
/// InputError if one is not such a file, or is of a later schema, or if there are no results.
std::vector<RecordedRun> read_recorded_runs(const std::string& path, ComparedTime metric);

}  // namespace kw
