#include "harness/results/shard/shard.h"

#include <fmt/core.h>
#include <llvm/ADT/StringRef.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <map>

#include "kernwright/error.h"

namespace kw {
namespace {

struct Launcher {
  const char* rank;
  const char* size;
  const char* local_rank;
};

// Open MPI comes first: inside an allocation, Slurm's variables describe mpirun's daemons.
// SLURM_NTASKS would not do, since the one process of a batch script has it too.
constexpr Launcher kLaunchers[] = {
    {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_LOCAL_RANK"},
    {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS", "SLURM_LOCALID"}};

const Launcher* find_launcher() {
  for (const Launcher& launcher : kLaunchers) {
    if (std::getenv(launcher.rank) != nullptr && std::getenv(launcher.size) != nullptr) {
      return &launcher;
    }
  }
  return nullptr;
}

/// -1 for anything else.
int whole_number(llvm::StringRef text) {
  int number = 0;
  return text.getAsInteger(10, number) || number < 0 ? -1 : number;
}

std::string missing_shards(const std::map<int, std::string>& paths, int count) {
  constexpr int kListed = 8;
  std::string list;
  for (int index = 1, listed = 0; index <= count && listed <= kListed; ++index) {
    if (paths.contains(index)) continue;
    list += (list.empty() ? "" : ", ") +
            (listed++ < kListed ? to_string(Shard{.count = count, .index = index}) : "...");
  }
  return list;
}

}  // namespace

std::string to_string(const Shard& shard) { return fmt::format("{}/{}", shard.index, shard.count); }

Shard parse_shard(std::string_view text) {
  const std::size_t slash = text.find('/');
  const Shard shard{.count = slash == text.npos ? -1 : whole_number(text.substr(slash + 1)),
                    .index = whole_number(text.substr(0, slash))};
  if (shard.index < 1 || shard.index > shard.count) {
    throw InputError(fmt::format("a shard is i/n, with i from 1 to n, not '{}'", text));
  }
  return shard;
}

std::optional<Shard> shard_from_environment() {
  const Launcher* launcher = find_launcher();
  if (launcher == nullptr) return std::nullopt;
  const std::string_view rank = std::getenv(launcher->rank);
  const std::string_view size = std::getenv(launcher->size);
  if (whole_number(rank) < 0 || whole_number(rank) >= whole_number(size)) {
    throw InputError(fmt::format("{}={} and {}={} name no shard; give --shard", launcher->rank,
                                 rank, launcher->size, size));
  }
  return Shard{.count = whole_number(size), .index = whole_number(rank) + 1};
}

int local_rank() {
  const Launcher* launcher = find_launcher();
  const char* rank = launcher != nullptr ? std::getenv(launcher->local_rank) : nullptr;
  return rank != nullptr ? std::max(whole_number(rank), 0) : 0;
}

std::string shard_path(const std::string& path, const Shard& shard) {
  const std::string extension = std::filesystem::path(path).extension();
  return fmt::format("{}.{}-of-{}{}", path.substr(0, path.size() - extension.size()), shard.index,
                     shard.count, extension);
}

void check_every_shard_once(std::span<const ShardInFile> shards) {
  std::map<std::pair<std::string, int>, std::map<int, std::string>> jobs;
  for (const auto& [shard, path] : shards) {
    const auto [earlier, is_new] = jobs[{shard.job, shard.count}].emplace(shard.index, path);
    if (!is_new) {
      throw InputError(fmt::format("shard {} is there twice, in '{}' and in '{}'", to_string(shard),
                                   earlier->second, path));
    }
  }
  for (const auto& [job, paths] : jobs) {
    const std::string missing = missing_shards(paths, job.second);
    if (missing.empty()) continue;
    throw InputError(fmt::format(
        "the job of '{}' lacks shard {}{}", paths.begin()->second, missing,
        jobs.size() > 1 ? "; some of the files are of another job, with other kernels or flags"
                        : ""));
  }
}

}  // namespace kw
