#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "emulator/kernel_record.h"
#include "emulator/state/clocks.h"
#include "emulator/state/task.h"
#include "runtime/device/device_backend.h"

// The state of the threads, warps and blocks of a running cluster.
namespace kw::emulator {

class Cluster;
struct Block;
struct Team;
struct Warp;

enum class Waiting : std::uint8_t {
  no,
  for_warp,
  for_block,
  for_cluster,
  for_mbarrier,
  for_warpgroup
};

struct AsyncCopy {
  std::byte* to = nullptr;
  const std::byte* from = nullptr;
  std::uint32_t bytes = 0;
  /// The rest is filled with zeros.
  std::uint32_t source_bytes = 0;
  std::uint64_t group = 0;
  std::uint32_t site = 0;
};

/// A thread's reads of flags and atomics, which tell when it is only waiting.
struct Polling {
  std::uint64_t address = 0;
  std::uint64_t value = 0;
  std::uint32_t effort = 0;
  std::uint32_t turns = 0;
  /// All its atomic and volatile accesses, in an order that counts them.
  std::uint32_t signals = 0;
};

/// A wait at an mbarrier that has let its thread go on. No wait has site zero.
struct PassedWait {
  std::uint32_t site = 0;
  /// The phase that was under way then.
  std::uint32_t phase = 0;
};

/// What is zero when a thread starts.
struct ThreadRun {
  /// How often it has arrived at the cluster's barrier, and how often it has waited there.
  std::uint32_t cluster_arrivals = 0;
  std::uint32_t cluster_waits = 0;
  /// What `%clock` gave last.
  std::uint64_t ticks = 0;
  Polling polling;
  PassedWait last_wait;
  /// It has written volatile memory, so its next access waits for its warp too.
  bool stays_in_step = false;
  /// It has looked for the barrier that only a cooperative launch has.
  bool wants_grid_barrier = false;
};

struct alignas(64) Thread : ThreadState, ThreadRun {
  Cluster* cluster = nullptr;
  Team* team = nullptr;
  Block* block = nullptr;
  Warp* warp = nullptr;
  ThreadClock clock;
  /// These three are for a wait within a hook. Only its warp's masks show a wait at a stop.
  Task task;
  Waiting waiting = Waiting::no;
  bool asleep = false;
  std::vector<AsyncCopy> copies;
  std::uint64_t copy_groups = 0;
  std::uint64_t copies_landed = 0;

  std::uint32_t get(Register name) const { return registers[static_cast<std::size_t>(name)]; }
  LaneMask lane_bit() const { return LaneMask{1} << get(Register::lane); }
  bool has_exited() const;
};

/// As a task, it runs the lanes that can leave their stops.
struct Warp : Task {
  std::span<Thread> lanes;
  /// The same, in the order in which they run.
  std::span<ThreadState*> order;
  bool is_reordered = false;
  Block* block = nullptr;
  LaneMask live = 0;
  /// Those that can leave their stops, by their places in `order`.
  std::uint64_t ready = 0;
  /// Lanes that have come to a stop, and are not yet in the masks below.
  LaneMask unannounced = 0;
  /// Lanes at a warp operation with a mask, at one without, and at the two kinds of barrier.
  LaneMask named = 0;
  LaneMask converging = 0;
  LaneMask at_block_barrier = 0;
  LaneMask at_cluster_barrier = 0;
  /// Lanes that wait for an mbarrier or for `wgmma`.
  LaneMask at_agent = 0;
  /// Those of `converging` that are at an access, and only keep in step.
  LaneMask stepping = 0;
  /// Those of all these that wait within a hook.
  LaneMask in_hook = 0;
  /// Of the named barrier that it waited at last.
  std::uint32_t barrier_votes = 0;
  WarpClock clock;

  Thread& first_of(LaneMask some) const { return lanes[std::countr_zero(some)]; }
};

inline bool Thread::has_exited() const { return (warp->live & lane_bit()) == 0; }

struct NamedBarrier {
  std::uint32_t arrived = 0;
  std::uint32_t votes = 0;
  std::vector<Thread*> waiting;
};

struct Block : BlockState {
  /// That of its first thread.
  ThreadId first_id = 0;
  std::span<Thread> threads;
  std::span<Warp> warps;
  /// The same, in the order in which they start, and leave a barrier.
  std::span<Warp*> order;
  std::uint32_t live = 0;
  std::uint32_t arrived = 0;
  std::uint32_t votes = 0;
  /// The first to reach the barrier that is filling.
  const Thread* first_arrival = nullptr;
  std::uint32_t barrier_name = BarrierRequest::kAligned;
  /// False if that is AMD's `s_barrier`, which only waits.
  bool barrier_fences = true;
  /// Whether a thread has exited since the barrier last opened.
  bool any_left = false;
  std::map<std::uint32_t, NamedBarrier> named_barriers;
  /// The latest access to its shared memory from another block, and that thread's arrivals at the
  /// cluster's barrier by then.
  const Thread* visitor = nullptr;
  std::uint32_t visitor_site = 0;
  std::uint32_t visitor_arrivals = 0;
  BlockClock clock;
};

/// The blocks of a cluster.
struct Team {
  std::span<Thread> threads;
  std::span<Block> blocks;
  ClusterClock clock;
};

/// The lowest `count` lanes, of 1 to 64.
inline LaneMask first_lanes(std::size_t count) { return ~LaneMask{0} >> (64 - count); }

template <class Visit>
void for_lanes(const Warp& warp, LaneMask lanes, Visit visit) {
  if (lanes == first_lanes(warp.lanes.size())) {
    for (Thread& lane : warp.lanes) visit(lane);
    return;
  }
  for (; lanes != 0; lanes &= lanes - 1) visit(warp.first_of(lanes));
}

/// Those of `lanes` that pass the test.
template <class Test>
LaneMask lanes_where(const Warp& warp, LaneMask lanes, Test test) {
  LaneMask passing = 0;
  for_lanes(warp, lanes, [&](const Thread& lane) {
    if (test(lane)) passing |= lane.lane_bit();
  });
  return passing;
}

// thread.cc
Dim3 coordinates(std::uint64_t index, const Dim3& extent);
Dim3 cluster_counts(const LaunchShape& shape);
Dim3 block_index(const LaunchShape& shape, std::uint64_t cluster, std::uint64_t rank);
/// In threads, rounded up to whole warps.
std::uint32_t padded_block_size(const LaunchShape& shape, const Target& target);

/// Where two threads part in the kernel's text: the first level of loops at which they differ, as
/// in ThreadState::loops. The thread with the smaller number is behind.
struct Parting {
  std::uint64_t first = 0;
  std::uint64_t second = 0;
};
inline Parting parting(const KernelRecord& kernel, const Thread& first, const Thread& second) {
  const std::uint64_t first_depth = kernel.sites[first.site].loop_depth;
  const std::uint64_t second_depth = kernel.sites[second.site].loop_depth;
  for (std::uint64_t level = 0;; ++level) {
    const Parting here = {
        level < first_depth ? first.loops[level] : std::uint64_t{first.site} << kTripBits,
        level < second_depth ? second.loops[level] : std::uint64_t{second.site} << kTripBits};
    if (here.first != here.second || level >= first_depth) return here;
  }
}

/// Such as "reduce.cu:12".
std::string_view line_of(const KernelRecord& kernel, std::uint32_t site);
/// A wrong parity shows at some later copy or arrival, so findings there end with these lines.
std::string doubt_waits(const KernelRecord& kernel, PassedWait first, PassedWait second = {});

/// Such as "reduce.cu:12 (kernel 'k', block [1, 0, 0], thread [3, 0, 0])".
std::string describe_thread(const KernelRecord& kernel, std::uint32_t site, const Dim3& block,
                            const Dim3& thread);
std::string describe_thread(const KernelRecord& kernel, const Thread& thread, std::uint32_t site);
inline std::string describe_thread(const KernelRecord& kernel, const Thread& thread) {
  return describe_thread(kernel, thread, thread.site);
}

}  // namespace kw::emulator
