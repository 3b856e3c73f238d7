#pragma once

#include <cstdint>

#include "emulator/state/thread.h"

namespace kw::emulator {

/// The barriers and fences of a cluster. As on the hardware, a barrier does not wait for threads
/// that have exited.
class Barriers {
 public:
  explicit Barriers(Cluster& cluster) : cluster_(cluster) {}

  /// For the next cluster.
  void reset();
  /// The cluster's threads that have not exited, and how often its barrier has opened.
  std::uint32_t live() const { return live_; }
  std::uint32_t phase() const { return phase_; }

  /// The lanes have come to one stop at their block's barrier.
  void arrive(Warp& warp, LaneMask lanes, const BarrierRequest& request);
  /// The lanes have exited.
  void leave(Warp& warp, LaneMask lanes);

  /// A barrier for some of a block's warps, which opens when `threads` have arrived. Returns how
  /// many threads gave a true predicate.
  std::uint32_t named_barrier(Thread& thread, std::uint32_t name, std::uint32_t threads, bool waits,
                              bool predicate);
  void cluster_arrive(Thread& thread, bool releases);
  void cluster_wait(Thread& thread);
  void fence(Thread& thread, Scope scope);
  /// `fence.acquire` and `fence.mbarrier_init`, which each do a part of that.
  void acquire(Thread& thread);
  void release_inits(Thread& thread);
  void await_last_launch(Thread& thread);
  void release_next_launch();

 private:
  void arrive_for_warp(Thread& thread, NamedBarrier& barrier, std::uint32_t threads, bool waits);
  void check_departures(const Block& block);
  void check_visitors(const Block& block);
  void release_block(Block& block);
  void release_cluster();

  Cluster& cluster_;
  std::uint32_t live_ = 0;
  std::uint32_t phase_ = 0;
  /// The live threads that have arrived at the cluster's barrier since it opened.
  std::uint32_t arrived_ = 0;
};

}  // namespace kw::emulator
