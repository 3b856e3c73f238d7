#pragma once

#include <cstdint>
#include <random>
#include <span>
#include <vector>

#include "emulator/state/thread.h"
#include "runtime/device/run_checker.h"

namespace kw::emulator {

/// The choices of a launch that does not run in the forward order: which cluster starts, which
/// thread goes first, and who gives way at an atomic or a flag. They follow from the seed alone.
///
/// The race checker says nothing of accesses that are all atomic, so a lost update or a wrong guess
/// at the last block shows only in the result of an order that provokes it. The reversed order
/// switches before every atomic write, which parts it from the load that came before. Of the random
/// ones, every other holds a few clusters back at a thread's second, third or fourth atomic until
/// all the rest have ended. The others switch at rates that they draw.
class Interleaving {
 public:
  enum class Switch : std::uint8_t { none, thread, cluster };

  Interleaving(RunOrder order, std::uint64_t clusters);

  bool all_started() const { return unstarted_ == 0; }
  /// GPUs start blocks in the order of their index, and a block may wait for a lower one. So while
  /// any waits, the `lowest` must be next.
  std::uint64_t start_cluster(bool lowest);
  /// Whether to resume one of `paused` clusters, though another could start.
  bool resumes(std::size_t paused);
  std::size_t pick(std::size_t count) { return reversed_ ? 0 : random_() % count; }
  /// Which of them, counted from the one that paused first.
  std::size_t pick_paused(std::size_t paused) { return stall_at_ != 0 ? paused - 1 : pick(paused); }
  /// Reorders the warps of a block, and the lanes of each.
  void arrange(Block& block);

  /// Asked before an atomic or volatile access. `has_paused` is of the thread's cluster.
  Switch switch_before(Thread& thread, AccessKind kind, bool is_shared, bool has_paused);
  /// A thread has spent its turn waiting.
  void count_wait() { ++waits_; }

 private:
  bool one_in(std::uint32_t count) { return count == 1 || random_() % count == 0; }
  template <class T>
  void shuffle(std::span<T> items);

  bool reversed_;
  std::mt19937_64 random_;
  /// Zero if it switches at random.
  std::uint32_t stall_at_ = 0;
  std::uint32_t accesses_per_switch_ = 1;
  std::uint32_t switches_per_pause_ = 1;
  std::uint64_t switches_ = 0;
  std::uint64_t waits_ = 0;
  std::uint64_t arranged_ = 0;

  /// The last is next.
  std::vector<std::uint64_t> queue_;
  std::vector<bool> started_;
  std::uint64_t lowest_ = 0;
  std::uint64_t unstarted_;
};

}  // namespace kw::emulator
