#pragma once

#include <map>
#include <span>
#include <vector>

#include "emulator/counts.h"
#include "emulator/execute/grid.h"
#include "emulator/state/thread.h"

namespace kw::emulator {

struct LaneAccess {
  std::uint64_t address = 0;
  std::uint64_t bytes = 0;
  std::uint32_t lane = 0;
};

/// Gathers the accesses of one launch into requests. Lanes run one after another here, so a
/// request stays open until every lane has come or its warp has ended.
class Counter {
 public:
  explicit Counter(const Grid& grid);

  void access(const Thread& thread, std::uint64_t address, std::uint64_t bytes, AccessKind kind);
  void block_barrier() { ++counts_.barriers; }
  void cluster_wait(const Thread& thread);
  void add_float_ops(const Block& block);
  Counts finish();

 private:
  /// Lanes are together if they are at one site, on the same trip of each loop around it.
  struct Instant {
    std::uint32_t site = 0;
    bool shared = false;
    AccessKind kind = AccessKind::read;
    std::array<std::uint64_t, kLoopLevels> loops = {};

    auto operator<=>(const Instant&) const = default;
  };

  struct OpenRequests {
    /// Later clusters use the same Warp objects, and this tells them apart.
    ThreadId first_lane = 0;
    std::map<Instant, std::vector<LaneAccess>> requests;
  };

  void close(const Instant& instant, std::span<LaneAccess> request);
  void close_all(OpenRequests& warp);

  const KernelRecord& kernel_;
  std::vector<Region> regions_;
  std::uint64_t windows_bytes_;
  Counts counts_;
  std::map<const Warp*, OpenRequests> warps_;
  /// By the cluster's first thread.
  std::map<ThreadId, std::uint32_t> cluster_waits_;
};

/// Runs the kernel on the calling thread. Throws as `run_grid` does.
Counts run_counted(Grid grid);

}  // namespace kw::emulator
