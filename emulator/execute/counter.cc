#include "emulator/execute/counter.h"

#include <algorithm>
#include <utility>

#include "support/arithmetic.h"

namespace kw::emulator {
namespace {

using std::int64_t;
using std::uint64_t;

constexpr uint64_t kBanks = 32;
constexpr uint64_t kBankBytes = 4;

/// The units of `unit_bytes` that the lanes touch. They are sorted by address.
int64_t distinct_units(std::span<const LaneAccess> lanes, uint64_t unit_bytes) {
  uint64_t count = 0;
  uint64_t next = 0;
  for (const LaneAccess& lane : lanes) {
    const uint64_t end = std::max(next, (lane.address + lane.bytes - 1) / unit_bytes + 1);
    count += end - std::max(next, lane.address / unit_bytes);
    next = end;
  }
  return static_cast<int64_t>(count);
}

/// Shared memory serves at once only as many neighbouring lanes as could fill the banks. Those
/// take a turn for each word of their busiest bank.
int64_t bank_conflicts(std::span<const LaneAccess> request) {
  const uint64_t together =
      kBanks * kBankBytes / std::clamp<uint64_t>(request[0].bytes, kBankBytes, 16);
  std::map<uint64_t, std::vector<uint64_t>> words_by_group;
  for (const auto& [address, bytes, lane] : request) {
    for (uint64_t word = address / kBankBytes; word * kBankBytes < address + bytes; ++word) {
      words_by_group[lane / together].push_back(word);
    }
  }
  uint64_t conflicts = 0;
  for (auto& [group, words] : words_by_group) {
    std::ranges::sort(words);
    words.erase(std::unique(words.begin(), words.end()), words.end());
    std::array<uint64_t, kBanks> turns = {};
    for (const uint64_t word : words) ++turns[word % kBanks];
    conflicts += std::ranges::max(turns) - ceil_div(std::ssize(words), kBanks);
  }
  return static_cast<int64_t>(conflicts);
}

}  // namespace

Counter::Counter(const Grid& grid)
    : kernel_(grid.kernel),
      regions_(grid.regions),
      windows_bytes_(grid.shape.cluster.volume() * kSharedWindowBytes) {
  counts_.warps = static_cast<int64_t>(grid.shape.grid.volume()) *
                  (padded_block_size(grid.shape, grid.target) / grid.target.warp_width);
}

void Counter::access(const Thread& thread, uint64_t address, uint64_t bytes, AccessKind kind) {
  if (bytes == 0 || address - thread.locals < thread.locals_bytes) return;
  const uint64_t offset = address - reinterpret_cast<uint64_t>(thread.block->cluster_window);
  Instant instant{thread.site, offset < windows_bytes_, kind};
  std::copy_n(thread.loops.begin(), kernel_.sites[thread.site].loop_depth, instant.loops.begin());

  OpenRequests& warp = warps_[thread.warp];
  const ThreadId first_lane = thread.warp->lanes[0].id;
  if (std::exchange(warp.first_lane, first_lane) != first_lane) close_all(warp);
  std::vector<LaneAccess>& request = warp.requests[instant];
  request.push_back({instant.shared ? offset : address, bytes, thread.get(Register::lane)});
  if (request.size() < thread.warp->lanes.size()) return;
  close(instant, request);
  warp.requests.erase(instant);
}

void Counter::cluster_wait(const Thread& thread) {
  std::uint32_t& counted = cluster_waits_[thread.team->threads[0].id];
  if (thread.cluster_waits < counted) return;
  ++counted;
  ++counts_.cluster_barriers;
}

void Counter::add_float_ops(const Block& block) {
  constexpr std::array kByFloatOp{&Counts::f32_adds, &Counts::f32_muls, &Counts::f32_fmas,
                                  &Counts::f64_adds, &Counts::f64_muls, &Counts::f64_fmas};
  for (std::size_t op = 0; op < kByFloatOp.size(); ++op) {
    counts_.*kByFloatOp[op] += static_cast<int64_t>(block.float_ops[op]);
  }
}

Counts Counter::finish() {
  for (auto& [place, warp] : warps_) close_all(warp);
  return counts_;
}

void Counter::close(const Instant& instant, std::span<LaneAccess> request) {
  const bool reads = instant.kind != AccessKind::write;
  const bool writes = instant.kind != AccessKind::read;
  int64_t bytes = 0;
  for (const LaneAccess& lane : request) bytes += lane.bytes;
  if (instant.shared) {
    if (reads) counts_.shared_bytes_read += bytes;
    if (writes) counts_.shared_bytes_written += bytes;
    counts_.bank_conflicts += bank_conflicts(request);
    return;
  }
  std::ranges::sort(request, {}, &LaneAccess::address);
  const int64_t sectors = distinct_units(request, kSectorBytes);
  const int64_t distinct = distinct_units(request, 1);
  if (reads && writes) counts_.global_sectors_atomic += sectors;
  if (reads) {
    counts_.global_bytes_read += bytes;
    counts_.global_sectors_read += sectors;
    counts_.global_bytes_distinct += distinct;
    if (const Region* region = find_region(regions_, request[0].address, 1)) {
      counts_.reads_by_allocation[reinterpret_cast<const void*>(region->begin)] += distinct;
    }
  }
  if (writes) {
    counts_.global_bytes_written += bytes;
    counts_.global_sectors_written += sectors;
    counts_.global_bytes_distinct += distinct;
  }
}

void Counter::close_all(OpenRequests& warp) {
  for (auto& [instant, request] : warp.requests) close(instant, request);
  warp.requests.clear();
}

Counts run_counted(Grid grid) {
  Counter counter(grid);
  grid.mode.counter = &counter;
  grid.mode.one_host_thread = true;
  run_grid(std::move(grid));
  return counter.finish();
}

}  // namespace kw::emulator
