#include <numeric>

#include "codegen/schedule/chooser.h"
#include "codegen/schedule/legality.h"

namespace kw {
namespace {

using Count = Chooser::Count;

/// Bytes of a row that a thread holds between passes, at most.
constexpr Count kMostHeldBytes = 160;
constexpr Count kTileBytes = 32 * 1024;

/// Rows too short to peel, which as a whole tile still move as full vectors.
bool wants_tile(const Chooser& c) {
  const HintedDomain& domain = c.domain;
  const Count row_bytes = domain.columns * (domain.load_bytes + domain.store_bytes);
  return domain.lead.is_dense() && domain.lead.columns[0].extent.is_fixed() &&
         !domain.reduces_across_rows && c.schedule.share == 0 &&
         c.column_vector() * domain.widest_bytes < kVectorBytes && !is_pow2(domain.columns) &&
         row_bytes * c.warp() <= kTileBytes && c.draft.map() == RowMap::automatic;
}

void choose_tile(Chooser& c) {
  constexpr Count kElementsPerThread = 36;
  const HintedDomain& domain = c.domain;
  c.set(&Schedule::vector, 1);
  const Count threads = c.set_threads(ceil_pow2(ceil_div(c.vectors(), kElementsPerThread)));
  const Count unroll = c.set(&Schedule::unroll, ceil_div(c.vectors(), threads));
  const Count row_bytes = domain.columns * std::max(domain.load_bytes + domain.store_bytes, 1);
  const Count rows = floor_pow2(kTileBytes / row_bytes);
  c.set(&Schedule::row_unroll,
        std::min(floor_pow2(kElementsPerThread / (domain.passes > 1 ? 2 : 1) / unroll),
                 rows * threads / Chooser::kBlockThreads));
  c.fill_block(std::min(Chooser::kBlockThreads, rows * threads));
  c.draft.propose(&Schedule::residency, domain.passes > 1 ? Residency::registers : Residency::none);
  c.because("rows of {} are too short for vectors, so {} at a time go through shared memory",
            domain.columns, c.schedule.tile_rows());
}

/// The fewest lanes that read whole cache lines and can take the row's ends.
Count least_threads(const Chooser& c) {
  const Count per_line = Chooser::kLineBytes / (c.schedule.vector * c.domain.widest_bytes);
  // Narrow accesses find their neighbours in the cache, and more lanes would only mean shuffles.
  const Count lanes = c.schedule.vector == 1 ? c.vectors() / 4 : c.vectors();
  return std::max(floor_pow2(std::min(lanes, per_line)), c.edge_threads());
}

/// Gives a thread several short rows, if there are enough of them to fill the device anyway.
void unroll_rows(Chooser& c, Count slots) {
  const Count spare = c.domain.rows * c.schedule.threads / c.resident_threads();
  const bool can = c.has_aligned_rows() && c.schedule.threads <= c.warp();
  c.set(&Schedule::row_unroll, can ? floor_pow2(std::min(spare, slots / c.schedule.unroll)) : 1);
}

Count threads_for_long_row(const Chooser& c) {
  const HintedDomain& domain = c.domain;
  const Count two_slots = floor_pow2(c.vectors() * 2 / c.slots_in_flight());
  const Count half_device = c.resident_threads() / 2;
  Count threads = std::min(two_slots, 2 * Chooser::kBlockThreads);
  // Heavy states take more registers, and should not be merged after only a few terms.
  if (domain.has_heavy_state) {
    threads = std::min(threads, floor_pow2(c.vectors() / c.slots_in_flight() / 4));
    if (domain.rows * Chooser::kBlockThreads <= half_device) {
      threads = std::min(threads, floor_pow2(half_device / domain.rows));
    }
  }
  // A row that has an SM to itself, and will not be split, takes all the threads that it can.
  if (domain.rows <= c.target.sm_count && (!c.is_large() || domain.rows > c.target.sm_count / 2)) {
    threads = std::min<Count>(two_slots, c.target.max_block_threads);
  }
  return std::max(threads, 4 * c.warp());
}

Count threads_for_streaming(Chooser& c) {
  const HintedDomain& domain = c.domain;
  const Count one_iteration = floor_pow2(c.vectors() / c.slots_in_flight());
  const Count warps = c.target.resident_warps();
  if (one_iteration >= 4 * c.warp()) {
    c.because("a row of {} keeps a whole block busy", domain.columns);
    return threads_for_long_row(c);
  }
  const bool has_few_rows = domain.rows < warps;
  if (has_few_rows && c.vectors() >= 4 * c.warp()) {
    c.because("{} rows are fewer than the {} warps that the device holds, so each gets a block",
              domain.rows, warps);
    return std::max(2 * c.warp(), one_iteration);
  }
  if (has_few_rows) {
    c.because("a row of {} is too short to share among warps", domain.columns);
  } else {
    c.because("{} rows fill the {} warps that the device holds, so none needs more than a warp",
              domain.rows, warps);
  }
  const Count threads = ceil_pow2(ceil_div(c.vectors(), c.slots_in_flight()));
  return std::clamp(threads, std::min(least_threads(c), c.warp()), c.warp());
}

/// Rows that pass through: a single pass, or passes that read them again.
void choose_streaming(Chooser& c) {
  constexpr Count kPartBytes = 128 * 1024;
  const Count threads = c.set_threads(threads_for_streaming(c));
  const Count per_thread = ceil_div(c.vectors(), threads);
  // Rows that are set to be unrolled take their share of the loads in flight.
  const Count slots = std::max<Count>(c.slots_in_flight() / c.schedule.row_unroll, 1);
  // Where the threads fill the device several times over, fewer registers are the better deal.
  const bool is_plentiful =
      c.domain.rows * threads >= 2 * c.resident_threads() && threads > c.warp();
  // With little data the time is the latency of a thread's iterations. Heavy states would spill.
  const bool has_own_sm =
      !c.is_large() && c.domain.rows <= c.target.sm_count && !c.domain.has_heavy_state;
  const bool takes_one_iteration = per_thread <= std::max(has_own_sm ? 2 * slots : 0, slots + 1);
  c.set(&Schedule::unroll, takes_one_iteration ? per_thread : is_plentiful ? slots / 2 : slots);
  unroll_rows(c, slots);
  c.fill_block(Chooser::kBlockThreads);
  if (c.domain.passes > 1) return;
  // Short-lived blocks keep the device on one stretch of memory, which is the faster. Heavy states
  // are too dear to merge for that, and their registers leave room for only half a wave.
  const Count blocks = std::clamp(c.domain.bytes() / kPartBytes, c.wave(), 16 * c.wave());
  c.split_to_fill_device(c.domain.bytes() / c.domain.rows * c.schedule.tile_rows(),
                         c.domain.has_heavy_state ? c.wave() / 2 : blocks);
}

Count slots_holding(const Chooser& c, Count bytes) {
  const Count per_element = std::max(c.domain.held_bytes, 4);
  return std::clamp<Count>(bytes / (per_element * c.schedule.vector), 1, 32);
}

/// A team that covers `vectors` with about `slots` each, or with more where fewer would then idle.
Count team_covering(const Chooser& c, Count vectors, Count slots) {
  const auto team = [&](Count each) {
    return c.whole_team(std::max(ceil_div(vectors, each), least_threads(c)));
  };
  const auto covered = [&](Count threads) { return round_up(vectors, threads); };
  slots = std::max(slots, ceil_div(vectors, 2 * Chooser::kBlockThreads));
  const Count first = team(slots);
  const Count second = team(slots + ceil_div(slots, 2));
  return covered(second) * 9 <= covered(first) * 8 ? second : first;
}

void choose_registers(Chooser& c) {
  const Count slots = slots_holding(c, Chooser::kHeldBytes);
  const Count split = c.set(&Schedule::split, 1);
  const Count threads = c.set_threads(team_covering(c, ceil_div(c.vectors(), split), slots));
  c.set(&Schedule::unroll, ceil_div(c.vectors(), threads * split));
  unroll_rows(c, slots);
  c.fill_block(Chooser::kBlockThreads / 2);
  c.because("a row of {} stays in the registers of {} threads", c.domain.columns, threads * split);
}

void choose_shared(Chooser& c) {
  const Count bytes = c.domain.columns * c.domain.reloaded_bytes;
  // Few rows are spread further than their size demands.
  const Count filling = std::min(2 * c.target.sm_count / c.domain.rows, c.portable_cluster());
  const Count blocks = std::max(ceil_pow2(ceil_div(bytes, c.slab_bytes())), floor_pow2(filling));
  const bool is_free = c.draft.map() == RowMap::automatic;
  const Count split =
      c.set(&Schedule::split, is_free ? std::min<Count>(blocks, c.target.max_cluster_blocks) : 1);
  c.set_threads(split < c.portable_cluster() ? 2 * Chooser::kBlockThreads : Chooser::kBlockThreads);
  c.set(&Schedule::unroll, c.slots_in_flight() / 2);
  c.fill_block(Chooser::kBlockThreads);
  c.because("a row of {} bytes stays in the shared memory of {} blocks", bytes, split);
}

Residency residency_by_size(Chooser& c) {
  const HintedDomain& domain = c.domain;
  const Target& target = c.target;
  const RowMap map = c.draft.map();
  const Count threads = map == RowMap::thread ? 1
                        : map == RowMap::warp ? c.warp()
                                              : 2 * Chooser::kBlockThreads;
  if (c.vectors() <= threads * slots_holding(c, kMostHeldBytes)) return Residency::registers;
  if (threads <= c.warp()) return Residency::none;

  const Count blocks = map == RowMap::block ? 1 : target.max_cluster_blocks;
  const Count bytes = domain.columns * domain.reloaded_bytes;
  const bool spreads =
      domain.rows * blocks >= target.sm_count / 2 || bytes <= blocks * c.slab_bytes() / 2;
  // An SM needs two blocks at least, or it would stop loading whenever it computes.
  if (bytes <= blocks * c.slab_bytes(2) && spreads) return Residency::shared;
  c.because("a row of {} fits in no registers or shared memory, so each pass reads it",
            domain.columns);
  return domain.rows >= 4 * target.sm_count || map == RowMap::block ? Residency::none
                                                                    : Residency::launches;
}

/// Each block keeps a state per column and loops over rows, so a thread's columns are few.
void choose_with_column_states(Chooser& c) {
  constexpr Count kColumnsPerThread = 8;
  const Count slots = std::max<Count>(kColumnsPerThread / c.schedule.vector, 1);
  // No tile may hold rows of two batches.
  const Count batches = c.domain.batches;
  const Count most_teams = batches == 1 ? Chooser::kBlockThreads
                                        : std::gcd(c.domain.rows / batches, Chooser::kBlockThreads);
  const Count threads =
      c.set_threads(std::max(team_covering(c, c.vectors(), slots), c.warp() / most_teams));
  c.set(&Schedule::unroll, ceil_div(c.vectors(), threads));
  c.fill_block(std::min(Chooser::kBlockThreads, threads * most_teams));
  // Each block prefetches its next tile, and more of those than this would push each other out of
  // L2.
  constexpr Count kAheadBytesPerSm = 30 * 1024;
  const Count tile_bytes = c.schedule.tile_rows() * c.domain.columns * c.domain.load_bytes;
  const Count per_sm =
      std::clamp<Count>(c.target.threads_per_sm / 2 / c.schedule.block_threads(), 1,
                        ceil_div(kAheadBytesPerSm, std::max<Count>(tile_bytes, 1)));
  c.set(&Schedule::blocks,
        std::min(per_sm * c.target.sm_count / batches, batch_tiles(c.domain, c.schedule).hint()));
  c.draft.propose(&Schedule::residency, Residency::registers);
  c.because("columns are reduced too, so {} blocks loop over the rows and keep their states",
            c.schedule.blocks);
}

}  // namespace

void choose_along_rows(Chooser& c) {
  const bool is_transposed = c.domain.transposed_run > 0;
  if (c.draft.propose(&Schedule::tile, wants_tile(c) && !is_transposed) &&
      (!is_transposed || c.domain.passes == 1)) {
    is_transposed ? choose_transpose(c) : choose_tile(c);
    return;
  }
  // Narrower vectors spread the states of columns over the threads more evenly.
  const Count width =
      std::min<Count>(c.column_vector(), c.domain.reduces_across_rows ? 4 : kVectorBytes);
  // One thread cannot take all the columns at a row's ends.
  const bool can_peel = c.draft.map() != RowMap::thread;
  c.set(&Schedule::vector, can_peel ? width : c.aligned_vector(Lanes::columns, width));
  if (c.domain.reduces_across_rows) {
    choose_with_column_states(c);
    return;
  }
  if (c.domain.passes == 1) {
    choose_streaming(c);
    return;
  }
  const Residency residency = c.draft.propose(&Schedule::residency, residency_by_size(c));
  c.draft.propose(&Schedule::online, residency != Residency::registers);
  if (residency == Residency::launches) return;
  if (residency == Residency::registers) choose_registers(c);
  if (residency == Residency::shared) choose_shared(c);
  if (residency == Residency::none) choose_streaming(c);
  if (c.schedule.split > 1) c.draft.propose(&Schedule::finish, Finish::cluster);
}

}  // namespace kw
