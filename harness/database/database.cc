#include "harness/database/database.h"

#include <fmt/core.h>
#include <llvm/ADT/StringRef.h>
#include <sys/stat.h>

#include <algorithm>
#include <chrono>
#include <filesystem>
#include <mutex>
#include <tuple>

#include "harness/database/json_line.h"
#include "ir/diagnostic.h"
#include "support/file_lock.h"
#include "support/files.h"

namespace kw {
namespace {

constexpr std::string_view kTitle = "kernwright tuning database, version ";
constexpr int kDatabaseVersion = 1;

Json entry_json(const TuningEntry& entry) {
  const TuningKey& key = entry.key;
  Json record{{"graph", key.graph}, {"target", key.target},          {"math", key.math},
              {"code", key.code},   {"kernel", entry.kernel},        {"set", entry.set},
              {"us", entry.us},     {"default_us", entry.default_us}};
  if (!key.is_generated()) record["source"] = entry.source;
  record[key.is_generated() ? "schedule" : "params"] = entry.choice;
  return record;
}

TuningEntry read_entry(const Json& record) {
  const auto text = [&](std::string_view key) { return text_field(record, key); };
  TuningEntry entry{.key = {text("graph"), text("target"), text("math"), text("code")},
                    .kernel = text("kernel"),
                    .set = text("set"),
                    .us = number_field(record, "us"),
                    .default_us = number_field(record, "default_us")};
  entry.choice = text(entry.key.is_generated() ? "schedule" : "params");
  if (!entry.key.is_generated()) entry.source = text("source");
  if (entry.key.math != "strict" && entry.key.math != "fast") {
    throw InputError(fmt::format("\"math\" is strict or fast, not '{}'", entry.key.math));
  }
  // Writing the file again would lose it.
  const Json known = entry_json(entry);
  for (const auto& field : record.items()) {
    if (!known.contains(field.key())) {
      throw InputError(fmt::format("an entry has no \"{}\"", field.key()));
    }
  }
  return entry;
}

void check_title(llvm::StringRef line) {
  int version = 0;
  if (!line.consume_front(kTitle) || line.getAsInteger(10, version) || version < 1) {
    throw InputError(fmt::format("a tuning database starts with '{}{}'", kTitle, kDatabaseVersion));
  }
  if (version > kDatabaseVersion) {
    throw InputError(fmt::format(
        "the database is of version {}, but this Kernwright reads up to {}; use a newer Kernwright",
        version, kDatabaseVersion));
  }
}

void read_line(llvm::StringRef line, bool is_first, TuningDatabase& database) {
  for (const char* marker : {"<<<<<<<", "|||||||", "=======", ">>>>>>>"}) {
    if (!line.starts_with(marker)) continue;
    throw InputError(
        "this is a conflict marker of git's; delete the markers and keep the lines of both sides");
  }
  if (is_first || line.starts_with(kTitle)) return check_title(line);
  const Json record = parse_json_line(line);
  if (!record.contains("finished_shard")) return database.absorb(read_entry(record));
  Shard shard = parse_shard(text_field(record, "finished_shard"));
  shard.job = text_field(record, "job");
  database.shards.insert(shard);
}

bool is_same_file(const std::string& a, const std::string& b) {
  std::error_code error;
  return std::filesystem::equivalent(a, b, error);
}

}  // namespace

void TuningDatabase::absorb(const TuningEntry& entry) {
  const auto rank = [](const TuningEntry& any) {
    return std::pair(any.us, json_text(entry_json(any), -1));
  };
  const auto [place, is_new] = entries.emplace(entry.key, entry);
  if (!is_new && rank(entry) < rank(place->second)) place->second = entry;
}

void TuningDatabase::mark_finished(const Shard& shard) {
  const auto is_of_job = [&](const Shard& any) {
    return any.job == shard.job && any.count == shard.count;
  };
  shards.insert(shard);
  if (std::ranges::count_if(shards, is_of_job) == shard.count) std::erase_if(shards, is_of_job);
}

std::string to_string(const TuningDatabase& database) {
  std::string text = fmt::format("{}{}\n", kTitle, kDatabaseVersion);
  for (const Shard& shard : database.shards) {
    text += json_text({{"finished_shard", to_string(shard)}, {"job", shard.job}}, -1);
  }
  for (const auto& [key, entry] : database.entries) {
    text += json_text(entry_json(entry), -1);
  }
  return text;
}

TuningDatabase parse_database(const std::string& path, std::string text) {
  const auto file = std::make_shared<const SourceFile>(SourceFile{path, std::move(text)});
  TuningDatabase database;
  bool is_first = true;
  int number = 1;
  for (llvm::StringRef rest = file->content(); !rest.empty(); ++number) {
    const auto [line, later] = rest.split('\n');
    rest = later;
    if (line.trim().empty()) continue;
    located_at({file, number, 1}, [&] { read_line(line.trim(), is_first, database); });
    is_first = false;
  }
  return database;
}

bool looks_like_database(std::string_view text) {
  const SourceFile file{"", std::string(text)};
  return !llvm::StringRef(file.content()).ltrim().starts_with("{") &&
         file.text.find(kTitle) != std::string::npos;
}

const FileKind kDatabaseFile{"a tuning database", [](const std::string&, std::string_view head) {
                               return looks_like_database(head);
                             }};

TuningDatabase read_database(const std::string& path) {
  return parse_database(path, read_file(path));
}

std::shared_ptr<const TuningDatabase> cached_database(const std::string& path) {
  using namespace std::chrono;
  struct Cached {
    std::tuple<ino_t, off_t, nanoseconds> version;
    std::shared_ptr<const TuningDatabase> database;
  };
  static std::mutex mutex;
  static std::map<std::string, Cached> cache;

  struct stat status{};
  stat(path.c_str(), &status);
  const nanoseconds changed = seconds(status.st_ctim.tv_sec) + nanoseconds(status.st_ctim.tv_nsec);
  const std::tuple version(status.st_ino, status.st_size, changed);
  const std::lock_guard lock(mutex);
  Cached& cached = cache[path];
  if (cached.database && cached.version == version) return cached.database;
  // Two changes within one tick of the file system's clock can look like one.
  const bool is_settled = abs(system_clock::now().time_since_epoch() - changed) > 20ms;
  auto database = std::make_shared<const TuningDatabase>(read_database(path));
  cached = {version, is_settled ? database : nullptr};
  return database;
}

void update_database(const std::string& path, const std::function<void(TuningDatabase&)>& change) {
  const FileLock lock(path);
  std::error_code error;
  const std::string before = std::filesystem::exists(path, error) ? read_file(path) : "";
  TuningDatabase database = parse_database(path, before);
  change(database);
  if (const std::string after = to_string(database); after != before) {
    write_file_atomically(path, after);
  }
}

TuningDatabase merge_databases(std::span<const std::string> paths, const std::string& destination) {
  TuningDatabase result;
  update_database(destination, [&](TuningDatabase& merged) {
    std::vector<ShardInFile> shards;
    for (const Shard& shard : std::exchange(merged.shards, {})) {
      shards.push_back({shard, destination});
    }
    for (const std::string& path : paths) {
      if (is_same_file(path, destination)) continue;
      const TuningDatabase part = read_database(path);
      for (const Shard& shard : part.shards) shards.push_back({shard, path});
      for (const auto& [key, entry] : part.entries) merged.absorb(entry);
    }
    check_every_shard_once(shards);
    result = merged;
  });
  return result;
}

}  // namespace kw
