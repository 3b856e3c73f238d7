#pragma once

#include <compare>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace kw {

/// One of the parts into which a job is divided.
struct Shard {
  /// A digest of the whole job, which tells its shards from those of another.
  std::string job = {};
  int count = 1;
  /// From 1.
  int index = 1;

  /// Items are dealt out in turn, since neighbours in a file tend to cost the same.
  bool takes(std::size_t item) const { return static_cast<int>(item % count) == index - 1; }
  auto operator<=>(const Shard&) const = default;
};

/// Such as "2/4".
std::string to_string(const Shard& shard);
/// Throws InputError unless it is i/n, with i from 1 to n.
Shard parse_shard(std::string_view text);

/// This process's place under mpirun or srun, if it has one.
std::optional<Shard> shard_from_environment();
/// Its rank among the processes that mpirun or srun has started on this node; otherwise 0.
int local_rank();

/// "out/r.json" becomes "out/r.2-of-4.json".
std::string shard_path(const std::string& path, const Shard& shard);

struct ShardInFile {
  Shard shard;
  std::string path;
};

/// Throws InputError unless each job has each of its shards exactly once.
void check_every_shard_once(std::span<const ShardInFile> shards);

}  // namespace kw
