#pragma once

#include <cstdint>

#include "emulator/state/thread.h"

namespace kw::emulator {

/// Shuffles, votes and the other ways in which the lanes of a warp wait for each other.
class WarpOperations {
 public:
  explicit WarpOperations(Cluster& cluster) : cluster_(cluster) {}

  /// The lanes have come to one stop, each with its `request`.
  void arrive(Warp& warp, LaneMask lanes);
  /// The lanes wait for those that are behind, so that all make an access together.
  void arrive_at_step(Warp& warp, LaneMask lanes);
  /// The same two for one thread within a hook, which returns when the wait is over.
  std::uint64_t operate(Thread& thread);
  void keep_step(Thread& thread);

  /// On NVIDIA's GPUs, a lane that polls does not hold up the others.
  void break_step(Warp& warp);
  /// The lanes have exited.
  void leave(Warp& warp, LaneMask lanes);
  /// Once no lane can move, those that are furthest behind go on, and so catch up with the others.
  void release_converged(Warp& warp);

 private:
  void arrive_alike(Warp& warp, LaneMask lanes);
  void release_named(Warp& warp, const WarpRequest& request, LaneMask agreeing);
  void exchange(Warp& warp, LaneMask lanes);
  void shuffle(Warp& warp, LaneMask lanes);
  void check_matched(Warp& warp, LaneMask lanes);

  Cluster& cluster_;
};

}  // namespace kw::emulator
