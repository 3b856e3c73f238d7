#pragma once

#include <atomic>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "emulator/check/checker.h"
#include "emulator/execute/grid.h"
#include "emulator/execute/interleaving.h"
#include "emulator/execute/scheduler.h"
#include "emulator/state/fault.h"
#include "emulator/state/thread.h"

namespace kw::emulator {

/// The memory that one host thread needs to run clusters.
struct Workspace {
  Scheduler scheduler;
  Mapping shared_windows;
};

/// What the host threads of a launch tell each other.
struct GridProgress {
  std::atomic<bool> failed = false;
  std::atomic<std::uint64_t> clusters_ended = 0;
};

/// The loop iterations on one host thread since any cluster last ended.
struct Progress {
  GridProgress& grid;
  std::uint64_t clusters_ended = 0;
  std::uint64_t iterations = 0;
  /// Those of them spent polling since anything else was seen to happen.
  std::uint64_t idle_iterations = 0;
};

/// Runs one cluster at a time, all of it on the calling thread. Without clusters, that is one
/// block. Every event that orders threads or touches memory is a member function, called on the
/// fiber of the thread that causes it.
class Cluster {
 public:
  /// `interleaving` is null in the forward order.
  Cluster(const Grid& grid, Workspace& workspace, Progress& progress, Interleaving* interleaving);
  Cluster(const Cluster&) = delete;
  Cluster& operator=(const Cluster&) = delete;

  /// Both return false if the cluster has paused, as it does while it polls global memory, and
  /// throw KernelFault. A failure on another host thread ends it early.
  bool start(std::uint64_t index);
  bool resume();
  const Grid& grid() const { return grid_; }
  std::uint64_t index() const { return index_; }
  /// Whether its last pause was to poll, and whether any was.
  bool is_waiting() const { return is_waiting_; }
  bool has_waited() const { return has_waited_; }
  /// Of all the clusters that it has run.
  const Activity& activity() const { return activity_; }
  std::span<const std::uint8_t> probes() const { return probes_; }
  /// Null unless the run is counted.
  Counter* counter() const { return grid_.mode.counter; }

  /// Called when the thread's fuel has run out.
  void preempt(Thread& thread);
  /// Ends the run. The stack is not unwound, so the text is made by a function that returns first.
  template <class Describe>
  [[noreturn, gnu::cold, gnu::noinline]] void fault(const Thread& thread, std::string_view kind,
                                                    Describe describe) {
    record_fault(thread, kind, describe());
    scheduler_.abandon();
  }
  template <class Describe>
  [[noreturn]] void fault(const Thread& thread, Describe describe) {
    fault(thread, kOtherFault, describe);
  }

  // barriers.cc
  /// Both return how many threads gave a true predicate. All threads must be at one place in the
  /// code, unless they give the barrier's `name`.
  std::uint32_t block_barrier(Thread& thread, bool predicate,
                              std::optional<std::uint32_t> name = {});
  /// A barrier for some of a block's warps, which opens when `threads` have arrived.
  std::uint32_t named_barrier(Thread& thread, std::uint32_t name, std::uint32_t threads, bool waits,
                              bool predicate);
  void cluster_arrive(Thread& thread, bool releases);
  void cluster_wait(Thread& thread);
  void fence(Thread& thread, Scope scope);
  void await_last_launch(Thread& thread);
  void release_next_launch();

  // warps.cc
  /// Carries out `thread.request`.
  std::uint64_t warp_operation(Thread& thread);

  // accesses.cc
  void check_access(Thread& thread, std::uint64_t address, std::uint64_t bytes, Access access);
  Memory memory_at(const Thread& thread, std::uint64_t address) const;
  /// The same place in the shared memory of the block with that rank.
  std::uint64_t map_shared(Thread& thread, std::uint64_t address, std::uint32_t rank);
  /// The bytes arrive only when they are waited for, the latest that the hardware allows.
  void start_copy(Thread& thread, const AsyncCopy& copy);
  void finish_copies(Thread& thread, std::uint64_t groups_left);

 private:
  void lay_out();
  void reset();
  bool finish_turn();
  void pause(Thread& thread, bool waits);
  void give_way(Thread& thread, const Region& region, Access access);
  void spend(Thread& thread, std::uint64_t iterations);
  void run_thread(Thread& thread);
  void record_fault(const Thread& thread, std::string_view kind, const std::string& problem);
  void report_deadlock();
  std::string describe(const Thread& thread) const { return describe_thread(grid_.kernel, thread); }

  void trace(const Thread& thread, std::uint64_t detail) {
    // Any two odd numbers with mixed bits would do.
    const std::uint64_t who =
        (std::uint64_t{thread.id} << 24 | thread.site) ^ 0xa076'1d64'78bd'642f;
    const auto product = static_cast<unsigned __int128>(who) * (detail ^ 0xe703'7ed1'a0b4'28db);
    activity_.trace +=
        static_cast<std::uint64_t>(product) ^ static_cast<std::uint64_t>(product >> 64);
  }

  /// A thread marks itself as waiting, does what its arrival allows, and then sleeps unless that
  /// has released it too.
  void sleep_while_waiting(Thread& thread) {
    if (thread.waiting == Waiting::no) return;
    thread.asleep = true;
    ++activity_.accesses;
    scheduler_.suspend(thread.task);
  }
  void release(Thread& thread) {
    thread.waiting = Waiting::no;
    if (thread.asleep) scheduler_.wake(thread.task);
    thread.asleep = false;
  }

  void arrive_for_warp(Thread& thread, NamedBarrier& barrier, std::uint32_t threads, bool waits);
  void wait_at_barrier(Thread& thread, Waiting reason);
  void leave_barriers(Thread& thread);
  void check_departures(const Block& block);
  void check_visitors(const Block& block);
  void release_block(Block& block);
  void release_cluster();

  void leave_warp(Thread& thread);
  void release_named(Warp& warp, const WarpRequest& request);
  void release_converged(Warp& warp);
  void exchange(Warp& warp, LaneMask lanes);

  void keep_step(Thread& thread);
  void break_step(Warp& warp);

  /// Each faults unless the access is allowed. Null is a local array, or no bytes.
  const Region* find_shared(Thread& thread, std::uint64_t offset, std::uint64_t bytes,
                            Access access);
  const Region* find_global(Thread& thread, std::uint64_t address, std::uint64_t bytes,
                            Access access);
  void check_alignment(Thread& thread, std::uint64_t address, std::uint64_t bytes, Access access);
  void visit(Thread& thread, Block& owner);
  void access_writable(Thread& thread, const Region& region, std::uint64_t address,
                       std::uint64_t bytes, Access access);
  Place place_of(const Region& region, std::uint64_t address, std::uint64_t bytes);
  /// Lets others run if the thread keeps reading one value.
  void poll(Thread& thread, const Region& region, std::uint64_t address, std::uint64_t bytes,
            Access access);

  const Grid& grid_;
  Scheduler& scheduler_;
  Progress& progress_;
  Interleaving* interleaving_;
  /// Both null in a run without one.
  Checker* checker_;
  Ordering* ordering_;
  /// Whether the lanes of a warp run in lockstep, as on AMD's GPUs.
  bool lockstep_;
  std::byte* windows_ = nullptr;
  std::uint64_t windows_bytes_ = 0;
  /// By offset in a block's window.
  std::vector<Region> shared_arrays_;
  /// For each block, one for each array.
  std::vector<Shadow> shared_shadows_;

  std::vector<Thread> threads_;
  /// The order in which they start, and leave a barrier. Each block has a span of it.
  std::vector<Thread*> order_;
  std::vector<std::uint8_t> probes_;
  std::vector<Warp> warps_;
  std::vector<Block> blocks_;
  Team team_;
  std::uint64_t index_ = 0;
  std::uint32_t live_ = 0;
  /// The cluster's barrier: how often it has opened, and the live threads that have arrived since.
  std::uint32_t phase_ = 0;
  std::uint32_t arrived_ = 0;
  bool paused_ = false;
  bool has_paused_ = false;
  bool is_waiting_ = false;
  bool has_waited_ = false;
  bool stopped_early_ = false;
  bool has_polled_ = false;
  Activity activity_;
  std::optional<Finding> fault_;
};

}  // namespace kw::emulator
