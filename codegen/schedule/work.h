#pragma once

#include <cstdint>
#include <set>
#include <span>

#include "codegen/schedule/domain.h"
#include "ir/target.h"

namespace kw {

/// What a launch asks of the GPU, counted from its group and schedule with no lowering.
struct LaunchWork {
  std::int64_t blocks = 1;
  int block_threads = 1;
  int cluster_blocks = 1;
  /// A block loads, waits for all its threads, and only then stores.
  bool has_phases = false;
  /// Estimates, per thread and per block.
  int registers = 0;
  std::int64_t shared_bytes = 0;

  /// Between L2 and memory, for the whole launch: bytes, and the contiguous runs that they come in.
  double read_bytes = 0;
  double written_bytes = 0;
  double read_runs = 0;
  double written_runs = 0;
  /// Sectors that more than one block writes.
  double seams = 0;

  /// Per block: sectors that it loads from L2 and stores to it, and turns of its load/store unit.
  double loaded_sectors = 0;
  double stored_sectors = 0;
  /// Those that one instruction does not fill.
  double partial_sectors = 0;
  double wavefronts = 0;
  /// Its warps' accesses of global memory, and the cache lines that each touches.
  double requests = 0;
  double lines = 0;

  /// Per thread: its instructions, and the waits that follow each other.
  double instructions = 0;
  double load_waits = 0;
  double shuffles = 0;
  double barriers = 0;
  double cluster_barriers = 0;
  double tickets = 0;
  /// Of partial states, by the block with the last ticket.
  double ticket_loads = 0;

  /// Blocks that an SM holds at once; at least 1.
  int resident_blocks(const Target& target) const;
  std::int64_t wave(const Target& target) const {
    return std::int64_t{resident_blocks(target)} * target.sm_count;
  }
};

/// `group` is at its hints. `warm` are the buffers that the launches just before have used, which
/// L2 may still hold.
LaunchWork count_work(const Group& group, const Domain& domain, const Schedule& schedule,
                      const Target& target, std::span<const Buffer> buffers,
                      const std::set<BufferId>& warm);

}  // namespace kw
