#pragma once

#include <algorithm>
#include <cstdint>
#include <unordered_map>

#include "emulator/check/history.h"
#include "emulator/state/thread.h"

namespace kw::emulator {

/// How an earlier access stands to what a thread does now.
enum class Order : std::uint8_t {
  ordered,
  /// Released to the thread, which has not fenced since it saw the flag.
  unacquired,
  /// By a lane of its warp, with a shuffle or vote between but no `__syncwarp`.
  met,
  unordered,
};

/// Happens-before within one launch. It is told of each event, on one host thread.
///
/// One counter ticks at every event, so a barrier is just a time: what its threads did before it is
/// ordered before what they do now. That settles most questions with a comparison. Fences and flags
/// order threads that share no barrier. A fence makes a set in the History of all that the thread
/// is ordered after; a write to a flag leaves that set at the flag's address; a read of the flag
/// adds it to the reader's Knowledge, which barriers then spread.
class Ordering {
 public:
  /// `now` belongs to the run, and goes on from launch to launch.
  Ordering(const LaunchShape& shape, const Target& target, Time& now);

  Order order(const Thread& thread, ThreadId other, Time time) {
    if (other == thread.id) return Order::ordered;
    if (same_block(thread, other) && time < thread.block->clock.synced) return Order::ordered;
    return order_beyond_barriers(thread, other, time);
  }
  bool same_warp(const Thread& thread, ThreadId other) const {
    return (thread.id ^ other) < warp_width_;
  }
  bool same_block(const Thread& thread, ThreadId other) const {
    return other - thread.block->first_id < block_size_;
  }
  bool same_cluster(const Thread& thread, ThreadId other) const {
    return other - thread.team->threads[0].id < cluster_size_;
  }
  /// What all lanes did before this is ordered before what each does now.
  Time warp_synced(const Warp& warp) const {
    return std::max(warp.clock.synced, always_in_lockstep_ ? warp.clock.step : 0);
  }
  bool reaches(Scope scope, const Thread& thread, ThreadId other) const {
    if (scope == Scope::block) return same_block(thread, other);
    return scope != Scope::cluster || same_cluster(thread, other);
  }

  void start(Team& team);
  void warp_operation(Warp& warp, LaneMask lanes, WarpOp op);
  void lockstep(Warp& warp, LaneMask lanes);
  void block_barrier(Block& block);
  /// A barrier with no fence of its own passes on only what each thread has fenced.
  void bare_barrier(Block& block);
  void cluster_arrive(Thread& thread, bool releases);
  void cluster_open(Team& team, std::uint32_t phase);
  void cluster_wait(Thread& thread);
  void await_last_launch(Thread& thread);

  void acquire(Thread& thread) const;
  void release(Thread& thread, Scope scope);
  /// `fence.mbarrier_init`: the cluster's barrier hands over the thread's `mbarrier.init`, and no
  /// other access of it.
  void release_inits(Thread& thread) { thread.clock.last_init_fence = ++now_; }
  bool is_init_released(const Thread& thread, ThreadId other, Time time) const;
  /// The thread of `thread`'s cluster that has that number.
  const Thread& mate(const Thread& thread, ThreadId other) const;
  /// A read of a flag or an atomic whose value counts.
  void observe(Thread& thread, std::uint64_t address);
  /// A write to one. An update keeps what earlier writes released; a store does not.
  void signal(Thread& thread, std::uint64_t address, bool is_update) {
    if (!is_update || thread.clock.knowledge.fenced[0] != 0) set_flag(thread, address, is_update);
  }

  /// All that the thread has done or is ordered after, which an mbarrier's arrival hands over.
  /// A relaxed one hands over nothing of its own if the thread has written since it last fenced.
  Past past_of(const Thread& thread, bool releases = true);
  void learn(Thread& thread, Past past);
  Past join(Past a, Past b) { return history_.join(a, b); }
  bool holds(Past past, ThreadId thread, Time time) { return history_.holds(past, thread, time); }
  /// Returns a time for an event of the thread, which `order` then places as it does an access.
  Time mark(Thread& thread) { return thread.clock.last_access = now_++; }

 private:
  struct Release {
    Past past = 0;
    /// A thread of the block or cluster that it is for.
    ThreadId thread = 0;
  };
  /// What the writes to one address have released, by Scope.
  using Flag = std::array<Release, kScopes>;

  Order order_beyond_barriers(const Thread& thread, ThreadId other, Time time);
  bool ordered_by_cluster(const Thread& thread, ThreadId other, Time time) const;
  [[gnu::noinline]] void set_flag(Thread& thread, std::uint64_t address, bool is_update);
  void merge(Knowledge& into, const Knowledge& from);
  void share(Warp& warp, LaneMask lanes);
  void sync_pairs(Warp& warp, LaneMask lanes) const;

  Time& now_;
  bool always_in_lockstep_;
  std::uint32_t warp_width_;
  std::uint32_t block_size_;
  std::uint32_t cluster_size_;
  /// False while every Knowledge is empty, as it stays in most kernels.
  bool any_knowledge_ = false;
  History history_;
  struct {
    Past before = 0;
    Past past = 0;
    Past after = 0;
  } last_learned_;
  std::unordered_map<std::uint64_t, Flag> flags_;
};

}  // namespace kw::emulator
