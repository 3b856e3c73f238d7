#pragma once

#include <functional>
#include <map>
#include <memory>
#include <set>
#include <span>
#include <string>
#include <string_view>

#include "harness/database/tuning_key.h"
#include "harness/results/shard/shard.h"
#include "support/file_claims.h"

// The tuning database, whose format docs/tuning.md describes.
namespace kw {

struct TuningEntry {
  TuningKey key;
  /// For people; no lookup uses it.
  std::string kernel;
  /// The --set under which the kernel has this graph.
  std::string set = {};
  /// The winner: a schedule, or a foreign kernel's params. An empty schedule is the default.
  std::string choice = {};
  /// For a foreign kernel, its `implementation_digest` under those params.
  std::string source = {};
  double us = 0;
  double default_us = 0;

  bool operator==(const TuningEntry&) const = default;
};

struct TuningDatabase {
  std::map<TuningKey, TuningEntry> entries;
  /// The shards that have finished, of jobs that have not.
  std::set<Shard> shards;

  /// Of two entries for one key the faster stays, in whatever order they come.
  void absorb(const TuningEntry& entry);
  /// Once it is the last of its job, the job's marks go.
  void mark_finished(const Shard& shard);

  bool operator==(const TuningDatabase&) const = default;
};

/// Sorted, one line an entry.
std::string to_string(const TuningDatabase& database);
/// Lines may come in any order and keys may repeat, as a merge in git leaves them. A mistake throws
/// InputError with its place.
TuningDatabase parse_database(const std::string& path, std::string text);
/// Whether the text is meant to be a database, of any version.
bool looks_like_database(std::string_view text);

extern const FileKind kDatabaseFile;

/// Throws InputError also if there is no such file.
TuningDatabase read_database(const std::string& path);
/// The same, but the file is read again only if it has changed since the last call for it.
std::shared_ptr<const TuningDatabase> cached_database(const std::string& path);
/// Reads, changes and replaces the file under a lock, making it if need be.
void update_database(const std::string& path, const std::function<void(TuningDatabase&)>& change);

/// Adds the databases of `paths` to that of `destination`. Throws InputError, and writes nothing,
/// if a shard of theirs is missing or repeated.
TuningDatabase merge_databases(std::span<const std::string> paths, const std::string& destination);

}  // namespace kw
