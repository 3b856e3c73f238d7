#pragma once

#include <cstdint>
#include <vector>

#include "emulator/execute/mapping.h"
#include "emulator/kernel_record.h"
#include "emulator/state/region.h"
#include "runtime/device/device_backend.h"

namespace kw::emulator {

class Checker;
class Counter;

struct RunMode {
  /// Null for a run with only the checks that need no memory of earlier accesses.
  Checker* checker = nullptr;
  Counter* counter = nullptr;
  /// Makes every run alike. A checker and a counter need it.
  bool one_host_thread = false;
  /// What shared memory starts with, and what a shuffle gets from a lane that takes no part.
  std::uint64_t shared_garbage = kGarbage;
  std::uint64_t lane_garbage = kGarbage;
};

/// What launches did, summed so that the order of blocks does not show.
struct Activity {
  std::uint64_t accesses = 0;
  /// A hash of each thread's barriers, fences, warp operations and accesses to writable memory.
  std::uint64_t trace = 0;
  /// Whether any access to global memory was atomic or volatile.
  bool signals = false;

  void operator+=(const Activity& other) {
    accesses += other.accesses;
    trace += other.trace;
    signals |= other.signals;
  }
};

/// One launch.
struct Grid {
  const KernelRecord& kernel;
  const Target& target;
  LaunchShape shape;
  void** arguments = nullptr;
  /// Global memory.
  std::vector<Region> regions;
  /// For the clusters on one host thread, while no cluster ends.
  std::uint64_t iteration_limit = 0;
  RunMode mode;
};

/// Runs the clusters in order of their index, several at once on host threads. Throws
/// ExecutionError if the target would refuse the launch, and KernelFault if the kernel faults.
Activity run_grid(Grid grid);

}  // namespace kw::emulator
