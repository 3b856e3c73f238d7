#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string_view>
#include <vector>

#include "emulator/execute/mapping.h"
#include "emulator/kernel_record.h"
#include "emulator/state/region.h"
#include "runtime/device/device_backend.h"
#include "runtime/device/run_checker.h"

namespace kw::emulator {

class Checker;
class Counter;

struct RunMode {
  /// Null for a run with only the checks that need no memory of earlier accesses.
  Checker* checker = nullptr;
  Counter* counter = nullptr;
  /// Makes every run alike. A counter needs it, and so does a checker unless the caller heeds
  /// Checker::needs_one_thread.
  bool one_host_thread = false;
  /// Any but the forward one needs one host thread too.
  RunOrder order = {};
  /// What shared memory starts with, and what a shuffle gets from a lane that takes no part.
  std::uint64_t shared_garbage = kGarbage;
  std::uint64_t lane_garbage = kGarbage;
  std::uint8_t local_garbage = kLocalGarbage;
};

/// What launches did, summed so that the order of blocks does not show.
struct RunSummary {
  /// Each wait counts as one.
  std::uint64_t accesses = 0;
  /// A hash of each thread's barriers, fences, warp operations and accesses to writable memory.
  std::uint64_t trace = 0;
  /// Whether any access to global memory was atomic or volatile, and any to shared memory.
  bool signals = false;
  bool shared_signals = false;
  bool uses_unset_locals = false;

  void operator+=(const RunSummary& other) {
    accesses += other.accesses;
    trace += other.trace;
    signals |= other.signals;
    shared_signals |= other.shared_signals;
    uses_unset_locals |= other.uses_unset_locals;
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
  /// Unless it is empty, a byte for each of the kernel's probes, set where a thread passes it.
  std::span<std::uint8_t> probes = {};
  /// Takes what the kernel prints, on any host thread. If it is empty, that is dropped.
  std::function<void(std::string_view)> print;
};

/// Runs the clusters in the order of the mode, several at once on host threads. Throws
/// ExecutionError if the target would refuse the launch, and KernelFault if the kernel faults.
RunSummary run_grid(Grid grid);

}  // namespace kw::emulator
