#pragma once

#include <array>
#include <cstdint>
#include <vector>

// What the race checker keeps in each thread, warp, block and cluster. Each Time says that what
// those threads did before it is ordered before what they do now.
namespace kw::emulator {

/// Counts the events of a run that order threads. An access has the time of the last one before it.
using Time = std::uint32_t;
/// Races are not looked for after this. No one turn of a warp gets from here to the end of the
/// range.
inline constexpr Time kLastTime = 0xe000'0000;
/// As in ThreadState::id.
using ThreadId = std::uint32_t;
/// A set of accesses in a History. Zero is the empty one.
using Past = std::uint32_t;

/// The block, the cluster and the device. One GPU runs, so the system is no wider.
inline constexpr std::size_t kScopes = 3;

/// What a thread has learnt from others, and passes on at each barrier.
struct Knowledge {
  /// Released to it through flags and atomics, and the part of that which it has fenced since.
  Past seen = 0;
  Past acquired = 0;
  /// What its next flag or atomic releases, by Scope. Each holds the next.
  std::array<Past, kScopes> fenced = {};
  bool awaited_last_launch = false;
};

/// A thread may be two phases of the cluster's barrier ahead of another, so a few are kept.
template <class T>
using ByPhase = std::array<T, 4>;

struct ThreadClock {
  Knowledge knowledge;
  Time last_access = 0;
  /// Kept only once a launch has asynchronous work.
  Time last_write = 0;
  Time last_fence = 0;
  Time last_device_fence = 0;
  /// Its last `__syncwarp`, and its last shuffle or vote.
  Time synced = 0;
  Time met = 0;
  /// Its last wait at the cluster's barrier.
  Time cluster_synced = 0;
  std::uint32_t cluster_phase = 0;
  ByPhase<Time> cluster_released = {};
  /// Its last `fence.mbarrier_init`, and the last one before each of its arrivals.
  Time last_init_fence = 0;
  ByPhase<Time> inits_released = {};
};

struct WarpClock {
  Time synced = 0;
  /// When lanes in lockstep last began an instruction.
  Time step = 0;
  /// For each pair of lanes, once some have synchronised without the others.
  std::vector<Time> pairs;
};

struct BlockClock {
  Time synced = 0;
  /// Its last barrier that had no fence, and so orders nothing.
  Time met = 0;
  ByPhase<Time> cluster_released = {};
};

struct ClusterClock {
  Time started = 0;
  ByPhase<Time> opened = {};
  ByPhase<Knowledge> knowledge = {};
};

}  // namespace kw::emulator
