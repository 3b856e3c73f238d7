#include "emulator/execute/grid.h"

#include <fmt/core.h>
#include <sched.h>

#include <algorithm>
#include <atomic>
#include <deque>
#include <exception>
#include <functional>
#include <mutex>
#include <optional>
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
  Slot(const Grid& grid, Progress& progress, Checker* checker, Interleaving* interleaving,
       bool pooled)
      : workspace_(pooled ? workspaces().take() : std::make_unique<Workspace>()),
        pooled_(pooled),
        cluster_(grid, *workspace_, progress, checker, interleaving) {}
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

/// The clusters that one host thread has started.
class Residents {
 public:
  Residents(const Grid& grid, GridProgress& shared, Checker* checker, Interleaving* interleaving)
      : grid_(grid), progress_{.grid = shared}, checker_(checker), interleaving_(interleaving) {}

  void start(std::uint64_t index) {
    // Only a grid that waits for itself needs more, and those are not worth keeping.
    constexpr std::size_t kPooledSlots = 5;
    if (idle_.empty()) {
      const bool pooled = slots_.size() < kPooledSlots;
      idle_.push_back(
          &slots_.emplace_back(grid_, progress_, checker_, interleaving_, pooled).cluster());
    }
    last_ = idle_.back();
    idle_.pop_back();
    file(last_->start(index));
  }
  void resume_waiting() { resume(waiting_, 0); }
  void resume_ready(std::size_t which) { resume(ready_, which); }

  /// Those that paused to poll, and those that only gave way.
  std::size_t waiting() const { return waiting_.size(); }
  std::size_t ready() const { return ready_.size(); }
  bool any_has_waited() const {
    return !waiting_.empty() || std::ranges::any_of(ready_, &Cluster::has_waited);
  }
  /// Of the cluster that ran last.
  bool ended() const { return ended_; }
  std::uint64_t index() const { return last_ == nullptr ? 0 : last_->index(); }
  std::deque<Slot>& slots() { return slots_; }

  /// The clusters that it has claimed and not yet started.
  std::uint64_t next_claimed = 0;
  std::uint64_t end_of_claimed = 0;

 private:
  void resume(std::deque<Cluster*>& queue, std::size_t which) {
    last_ = queue[which];
    queue.erase(queue.begin() + static_cast<std::ptrdiff_t>(which));
    file(last_->resume());
  }
  void file(bool ended) {
    ended_ = ended;
    if (ended) return idle_.push_back(last_);
    (last_->is_waiting() ? waiting_ : ready_).push_back(last_);
  }

  const Grid& grid_;
  Progress progress_;
  Checker* checker_;
  Interleaving* interleaving_;
  std::deque<Slot> slots_;
  std::vector<Cluster*> idle_;
  std::deque<Cluster*> waiting_;
  std::deque<Cluster*> ready_;
  Cluster* last_ = nullptr;
  bool ended_ = false;
};

class GridRun {
 public:
  GridRun(const Grid& grid, std::uint64_t host_threads)
      : grid_(grid),
        clusters_(grid.shape.grid.volume() / grid.shape.cluster.volume()),
        most_resident_(resident_clusters(grid, clusters_)) {
    // Neighbouring clusters mostly use the same pages, so a host thread claims several, unless one
    // may wait for the next.
    constexpr std::uint64_t kLeastClaims = 8;
    constexpr std::uint64_t kLargestClaim = 128;
    if (grid.kernel.has_global_signals == 0)
      claim_ = std::clamp<std::uint64_t>(clusters_ / host_threads / kLeastClaims, 1, kLargestClaim);
    if (grid.mode.order.kind != RunOrder::Kind::forward) {
      interleaving_.emplace(grid.mode.order, clusters_);
    }
  }

  void work(Checker* checker) {
    Residents residents(grid_, shared_, checker, interleaving_ ? &*interleaving_ : nullptr);
    try {
      while (!shared_.has_given_up(residents.index(), grid_.kernel) && take_turn(residents)) {
      }
    } catch (...) {
      keep_failure(residents.index());
    }
    const std::lock_guard lock(mutex_);
    for (Slot& slot : residents.slots()) {
      summary_ += slot.cluster().finish();
      std::ranges::transform(grid_.probes, slot.cluster().probes(), grid_.probes.begin(),
                             std::bit_or());
    }
  }

  bool had_signals() const { return summary_.signals; }
  RunSummary result() const {
    if (failure_) std::rethrow_exception(failure_);
    return summary_;
  }

 private:
  /// A cluster that polls global memory makes way: for those that can go on, for a new one while
  /// there is room, and then for the others that poll, in turn. Returns false when all have ended.
  bool take_turn(Residents& residents) {
    const std::size_t waiting = residents.waiting();
    const std::size_t ready = residents.ready();
    const bool may_start = waiting + ready < most_resident_ && (waiting == 0 || !residents.ended());
    if (ready != 0 && (waiting != 0 || !may_start || interleaving_->all_started() ||
                       interleaving_->resumes(ready))) {
      residents.resume_ready(interleaving_->pick_paused(ready));
    } else if (const std::uint64_t index = may_start ? next_index(residents) : clusters_;
               index < clusters_) {
      residents.start(index);
    } else if (waiting != 0) {
      residents.resume_waiting();
    } else {
      return false;
    }
    return true;
  }

  std::uint64_t next_index(Residents& residents) {
    if (!interleaving_) {
      if (residents.next_claimed == residents.end_of_claimed) {
        residents.next_claimed = next_.fetch_add(claim_);
        residents.end_of_claimed = residents.next_claimed + claim_;
      }
      return residents.next_claimed++;
    }
    if (interleaving_->all_started()) return clusters_;
    return interleaving_->start_cluster(/*lowest=*/residents.any_has_waited());
  }

  void keep_failure(std::uint64_t index) {
    const std::lock_guard lock(mutex_);
    if (index >= shared_.first_failure) return;
    failure_ = std::current_exception();
    shared_.first_failure = index;
  }

  const Grid& grid_;
  std::uint64_t clusters_;
  std::uint64_t most_resident_;
  std::uint64_t claim_ = 1;
  std::atomic<std::uint64_t> next_ = 0;
  std::optional<Interleaving> interleaving_;
  GridProgress shared_;
  std::mutex mutex_;
  RunSummary summary_;
  std::exception_ptr failure_;
};

}  // namespace

RunSummary run_grid(Grid grid) {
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
  // Such clusters order each other's accesses, and one checker must see them all.
  grid.mode.one_host_thread |= checker != nullptr && grid.kernel.has_global_signals != 0;
  const std::uint64_t host_threads = grid.mode.one_host_thread ? 1 : host_threads_for(grid.shape);
  GridRun run(grid, host_threads);
  std::deque<Evidence> evidence;
  std::deque<Checker> helpers;
  while (checker != nullptr && helpers.size() + 1 < host_threads)
    helpers.emplace_back(*checker, grid.target, evidence.emplace_back());
  {
    std::vector<std::jthread> workers;
    for (std::size_t i = 0; i + 1 < host_threads; ++i)
      workers.emplace_back(&GridRun::work, &run, checker == nullptr ? nullptr : &helpers[i]);
    run.work(checker);
  }
  for (const Checker& helper : helpers) checker->join(helper, run.had_signals());
  return run.result();
}

}  // namespace kw::emulator
