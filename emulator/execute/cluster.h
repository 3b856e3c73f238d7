#pragma once

#include <atomic>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "emulator/check/checker.h"
#include "emulator/execute/accesses.h"
#include "emulator/execute/barriers.h"
#include "emulator/execute/grid.h"
#include "emulator/execute/interleaving.h"
#include "emulator/execute/scheduler.h"
#include "emulator/execute/warps.h"
#include "emulator/state/fault.h"
#include "emulator/state/thread.h"

namespace kw::emulator {

class Agents;

/// The memory that one host thread needs to run clusters.
struct Workspace {
  Scheduler scheduler;
  Mapping shared_windows;
  Mapping frames;
};

/// What the host threads of a launch tell each other.
struct GridProgress {
  static constexpr std::uint64_t kNoFailure = UINT64_MAX;

  /// The lowest index of a cluster that has failed.
  std::atomic<std::uint64_t> first_failure = kNoFailure;
  std::atomic<std::uint64_t> clusters_ended = 0;

  /// Lower clusters go on, so that the same failure is reported on every run, unless they might
  /// wait for the one that failed.
  bool has_given_up(std::uint64_t index, const KernelRecord& kernel) const {
    const std::uint64_t failure = first_failure;
    return failure != kNoFailure && (index >= failure || kernel.has_global_signals != 0);
  }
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
/// block. It decides who runs, and leaves memory, barriers and warp operations to its parts.
///
/// A thread can wait in two ways. At a barrier or a warp operation it comes to a *stop*: translated
/// code saves its values in its frame and takes the next lane, and the lanes of such a *turn* are
/// then announced together, as one mask. Any other wait is within a hook, where the thread keeps
/// its fiber. That cuts the turn short, and another fiber sees to the lanes before and after it.
class Cluster {
 public:
  /// `checker` is that of the calling thread, and `interleaving` is null in the forward order.
  Cluster(const Grid& grid, Workspace& workspace, Progress& progress, Checker* checker,
          Interleaving* interleaving);
  Cluster(const Cluster&) = delete;
  Cluster& operator=(const Cluster&) = delete;
  ~Cluster();

  /// Both return false if the cluster has paused, as it does while it polls global memory, and
  /// throw KernelFault. A failure on another host thread ends it early.
  bool start(std::uint64_t index);
  bool resume();
  std::uint64_t index() const { return index_; }
  /// Whether its last pause was to poll, and whether any was.
  bool is_waiting() const { return is_waiting_; }
  bool has_waited() const { return has_waited_; }
  /// Sums up all the clusters that it has run.
  RunSummary finish();
  std::span<const std::uint8_t> probes() const { return probes_; }

  const Grid& grid() const { return grid_; }
  Team& team() { return team_; }
  /// Each is null in a run without one.
  Counter* counter() const { return grid_.mode.counter; }
  Checker* checker() const { return checker_; }
  Ordering* ordering() const { return ordering_; }
  Interleaving* interleaving() const { return interleaving_; }
  /// Whether the lanes of a warp run in lockstep, as on AMD's GPUs.
  bool is_lockstep() const { return lockstep_; }
  ClusterMemory& memory() { return memory_; }
  Barriers& barriers() { return barriers_; }
  WarpOperations& warps() { return warp_operations_; }
  /// Made when a thread first needs it.
  Agents& agents();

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

  /// Adds what the thread does at its site to RunSummary::trace, as translated code would.
  static void trace(const Thread& thread, std::uint64_t detail) {
    const auto product =
        static_cast<unsigned __int128>(thread.trace_key + detail) * trace_factor(thread.site);
    thread.block->trace +=
        static_cast<std::uint64_t>(product) ^ static_cast<std::uint64_t>(product >> 64);
  }
  /// Any odd number with mixed bits would do.
  static std::uint64_t trace_factor(std::uint32_t site) {
    return (2 * std::uint64_t{site} + 1) * 0xe703'7ed1'a0b4'28db;
  }

  /// Within a hook, a thread marks itself as waiting, does what its arrival allows, and then sleeps
  /// unless that has released it too.
  void sleep_while_waiting(Thread& thread);
  void release(Thread& thread);
  /// Of lanes that wait at a stop, or are in `warp.in_hook`.
  void release(Warp& warp, LaneMask lanes);
  /// Lets the cluster's other threads have a turn, or other clusters.
  void yield(Thread& thread);
  void pause(Thread& thread, bool waits);
  /// Called when the thread's fuel has run out.
  void preempt(Thread& thread);
  /// The same for a thread that has spent its turn polling.
  void wait_for_change(Thread& thread, bool in_shared_memory, std::uint64_t iterations);
  /// A value that some thread polls has changed.
  void note_change() { progress_.idle_iterations = 0; }
  /// Before an atomic or a volatile access in another order.
  void give_way(Thread& thread, AccessKind kind, bool in_shared_memory);

 private:
  /// Neighbours in a warp's order that translated code is running.
  struct Turn {
    ThreadState* const* first;
    ThreadState* const* end;
  };

  void lay_out(Workspace& workspace);
  void reset();
  void run_warp(Warp& warp);
  void cut_turn(Thread& thread);
  void announce_each(Warp& warp, LaneMask lanes);
  void announce(Warp& warp, LaneMask lanes, Stop stop);
  void spend(Thread& thread, std::uint64_t iterations);
  void record_fault(const Thread& thread, std::string_view kind, const std::string& problem);
  void report_deadlock();

  const Grid& grid_;
  Scheduler& scheduler_;
  Progress& progress_;
  Interleaving* interleaving_;
  Checker* checker_;
  Ordering* ordering_;
  bool lockstep_;

  std::vector<Thread> threads_;
  std::vector<Warp> warps_;
  std::vector<Block> blocks_;
  /// Each warp has a span of the first, and each block one of the second.
  std::vector<ThreadState*> thread_order_;
  std::vector<Warp*> warp_order_;
  std::vector<std::uint8_t> probes_;
  Team team_;
  ClusterMemory memory_;
  Barriers barriers_;
  WarpOperations warp_operations_;
  std::unique_ptr<Agents> agents_;

  std::uint64_t index_ = 0;
  /// Null once it has been cut.
  Turn* turn_ = nullptr;
  bool paused_ = false;
  bool has_paused_ = false;
  bool is_waiting_ = false;
  bool has_waited_ = false;
  bool stopped_early_ = false;
  std::optional<Finding> fault_;
};

}  // namespace kw::emulator
