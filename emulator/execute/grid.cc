#include "emulator/execute/grid.h"

#include <fmt/core.h>
#include <sched.h>

#include <algorithm>
#include <atomic>
#include <deque>
#include <exception>
#include <mutex>
#include <thread>

#include "emulator/check/checker.h"
#include "emulator/execute/cluster.h"
#include "kernwright/error.h"
#include "runtime/device/launch_checks.h"

namespace kw::emulator {
namespace {

std::uint64_t shared_bytes(const Grid& grid) {
  std::uint64_t bytes = grid.shape.dynamic_shared_bytes;
  for (const VariableRecord& array : std::span(grid.kernel.shared, grid.kernel.shared_count)) {
    bytes += array.bytes;
  }
  return bytes;
}

/// Empty if the target would accept the launch.
std::string objection(const Grid& grid) {
  LaunchShape shape = grid.shape;
  shape.dynamic_shared_bytes = std::min<std::uint64_t>(shared_bytes(grid), UINT32_MAX);
  std::string problem = launch_shape_problem(shape, grid.target);
  const std::uint64_t bound = grid.kernel.max_threads;
  if (!problem.empty() || bound == 0 || shape.block.volume() <= bound) return problem;
  return fmt::format("a block of {} threads exceeds its launch bound of {}", shape.block.volume(),
                     bound);
}

std::uint64_t host_threads_for(const LaunchShape& shape) {
  // About what a host thread can run in the time that it takes to start one.
  constexpr std::uint64_t kThreadsWorthAWorker = 1024;
  cpu_set_t cpus;
  const std::uint64_t cores = sched_getaffinity(0, sizeof(cpus), &cpus) == 0 ? CPU_COUNT(&cpus) : 1;
  const std::uint64_t blocks = shape.grid.volume();
  return std::min({cores, blocks / shape.cluster.volume(),
                   1 + blocks * shape.block.volume() / kThreadsWorthAWorker});
}

/// Keeps workspaces between launches, since touching fresh pages costs more than a small kernel.
class WorkspacePool {
 public:
  std::unique_ptr<Workspace> take() {
    const std::lock_guard lock(mutex_);
    if (idle_.empty()) return std::make_unique<Workspace>();
    std::unique_ptr<Workspace> workspace = std::move(idle_.back());
    idle_.pop_back();
    return workspace;
  }

  void give_back(std::unique_ptr<Workspace> workspace) {
    const std::lock_guard lock(mutex_);
    idle_.push_back(std::move(workspace));
  }

 private:
  std::mutex mutex_;
  std::vector<std::unique_ptr<Workspace>> idle_;
};

WorkspacePool& workspaces() {
  static auto* const pool = new WorkspacePool;
  return *pool;
}

/// How many clusters may have started and not ended.
std::uint64_t resident_clusters(const Grid& grid, std::uint64_t clusters) {
  // A grid that does not fit cannot count on any number, and each costs a stack for every thread.
  constexpr std::uint64_t kOfALargerGrid = 64;
  const Target& target = grid.target;
  const std::uint64_t per_sm = std::min(
      {std::uint64_t(target.blocks_per_sm), target.threads_per_sm / grid.shape.block.volume(),
       target.shared_bytes_per_sm / std::max<std::uint64_t>(shared_bytes(grid), 1)});
  const std::uint64_t fitting = target.sm_count * per_sm / grid.shape.cluster.volume();
  return clusters <= fitting ? clusters : std::clamp<std::uint64_t>(fitting, 1, kOfALargerGrid);
}

/// Where one cluster after another runs.
class Slot {
 public:
  Slot(const Grid& grid, Progress& progress, bool pooled)
      : workspace_(pooled ? workspaces().take() : std::make_unique<Workspace>()),
        pooled_(pooled),
        cluster_(grid, *workspace_, progress) {}
  Slot(const Slot&) = delete;
  Slot& operator=(const Slot&) = delete;
  ~Slot() {
    if (pooled_) workspaces().give_back(std::move(workspace_));
  }

  Cluster& cluster() { return cluster_; }

 private:
  std::unique_ptr<Workspace> workspace_;
  bool pooled_;
  Cluster cluster_;
};

class GridRun {
 public:
  explicit GridRun(const Grid& grid)
      : grid_(grid),
        clusters_(grid.shape.grid.volume() / grid.shape.cluster.volume()),
        most_resident_(resident_clusters(grid, clusters_)) {}

  /// A cluster that polls global memory makes way: for a new one while there is room, and then for
  /// the others that poll, in turn.
  void work() {
    Progress progress{.grid = shared_};
    std::deque<Slot> slots;
    std::vector<Cluster*> idle;
    std::deque<Cluster*> polling;
    Cluster* cluster = nullptr;
    try {
      for (bool ended = false; !shared_.failed;) {
        const bool may_start = polling.empty() || (!ended && polling.size() < most_resident_);
        const std::uint64_t index = may_start ? next_++ : clusters_;
        if (index < clusters_) {
          if (idle.empty()) {
            idle.push_back(&slots.emplace_back(grid_, progress, slots.empty()).cluster());
          }
          cluster = idle.back();
          idle.pop_back();
          ended = cluster->start(index);
        } else if (!polling.empty()) {
          cluster = polling.front();
          polling.pop_front();
          ended = cluster->resume();
        } else {
          break;
        }
        ended ? idle.push_back(cluster) : polling.push_back(cluster);
      }
    } catch (...) {
      keep_failure(cluster == nullptr ? 0 : cluster->index());
    }
    const std::lock_guard lock(mutex_);
    for (Slot& slot : slots) activity_ += slot.cluster().activity();
  }

  Activity result() const {
    if (failure_) std::rethrow_exception(failure_);
    return activity_;
  }

 private:
  /// The lowest index wins, so that the report seldom depends on timing.
  void keep_failure(std::uint64_t index) {
    const std::lock_guard lock(mutex_);
    if (!failure_ || index < failed_index_) {
      failure_ = std::current_exception();
      failed_index_ = index;
    }
    shared_.failed = true;
  }

  const Grid& grid_;
  std::uint64_t clusters_;
  std::uint64_t most_resident_;
  std::atomic<std::uint64_t> next_ = 0;
  GridProgress shared_;
  std::mutex mutex_;
  Activity activity_;
  std::exception_ptr failure_;
  std::uint64_t failed_index_ = 0;
};

}  // namespace

Activity run_grid(Grid grid) {
  if (const std::string reason = objection(grid); !reason.empty()) {
    throw ExecutionError(
        fmt::format("cannot launch '{}' on {}: {}", grid.kernel.name, grid.target.name, reason));
  }
  Checker* checker = grid.mode.checker;
  for (const VariableRecord& variable : std::span(grid.kernel.globals, grid.kernel.global_count)) {
    grid.regions.push_back(
        {variable.address, variable.bytes, variable.name, variable.writable != 0});
    if (checker == nullptr || variable.writable == 0) continue;
    grid.regions.back().shadow = &checker->shadow_of(variable.address, variable.bytes, true);
  }
  std::ranges::sort(grid.regions, {}, &Region::begin);

  if (checker != nullptr) checker->begin_launch(grid.kernel, grid.shape, grid.target);
  GridRun run(grid);
  {
    std::vector<std::jthread> workers(grid.mode.one_host_thread ? 0
                                                                : host_threads_for(grid.shape) - 1);
    for (std::jthread& worker : workers) worker = std::jthread([&run] { run.work(); });
    run.work();
  }
  return run.result();
}

}  // namespace kw::emulator
