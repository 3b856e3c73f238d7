#include <numeric>
#include <optional>

#include "codegen/schedule/chooser.h"

namespace kw {
namespace {

using Count = Chooser::Count;

constexpr Count kSectorBytes = 32;
constexpr Count kLeastTeams = 8;

/// The most rows whose states a thread keeps. Merging them takes as much shared memory.
Count rows_with_states(const Chooser& c) {
  constexpr Count kStateBytes = 64;
  return std::max<Count>(kStateBytes / std::max(c.domain.state_bytes, 1), 1);
}

Count row_vector(const Chooser& c, Count most) {
  return c.aligned_vector(Lanes::rows, std::min(most, rows_with_states(c)));
}

/// The fewest threads per row that make a block of whole warps.
Count thread_unit(const Chooser& c, Count teams) { return c.warp() / std::gcd(teams, c.warp()); }

/// Sets `teams` to about `most`, spreading the rows evenly over the fewest tiles.
Count set_teams(Chooser& c, Count most, Count block) {
  const Count slots = ceil_div(c.domain.rows, c.schedule.row_vector() * c.schedule.row_unroll);
  Count teams = ceil_div(slots, ceil_div(slots, std::clamp<Count>(most, 1, block)));
  while (teams * thread_unit(c, teams) > block) ++teams;
  return c.set(&Schedule::teams, teams);
}

/// Sets `threads` to about `wanted`, in a block of whole warps.
Count set_threads_in_block(Chooser& c, Count wanted, Count block) {
  if (wanted <= 1 && !c.draft.is_given(&Schedule::split)) return c.set_threads(1);
  const Count unit = thread_unit(c, c.schedule.teams);
  const Count most = block / c.schedule.teams / unit * unit;
  return c.set_threads(std::max(std::min(round_up(wanted, unit), most), unit));
}

/// The neighbouring rows, if they are so few that the next in memory is mostly the next column.
std::optional<Count> short_run(const Chooser& c) {
  const Count run = c.domain.lead.rows.back().extent.hint();
  const bool is_short =
      run * c.domain.widest_bytes < kSectorBytes && c.domain.columns >= 2 * c.warp();
  return is_short ? std::optional(run) : std::nullopt;
}

/// The rows of a tile. Large data is best read in long runs. Little data is first spread over the
/// SMs by its rows, which unlike parts of a row need no merging.
Count rows_of_streaming_tile(const Chooser& c) {
  const HintedDomain& domain = c.domain;
  const Count longest = 16 * Chooser::kLineBytes / domain.widest_bytes;
  if (short_run(c) || c.is_large()) return short_run(c).value_or(longest);
  const bool is_tiny = domain.bytes() <= c.resident_threads() * kVectorBytes;
  const Count shortest = (is_tiny ? kSectorBytes : Chooser::kLineBytes) / domain.widest_bytes;
  return std::clamp(ceil_pow2(domain.rows / c.target.sm_count), shortest, longest);
}

/// A thread takes several slots of rows if they are narrow, or short and plentiful.
Count streaming_row_slots(const Chooser& c) {
  const HintedDomain& domain = c.domain;
  const Count width = c.schedule.vector;
  const Count vectors = ceil_div(domain.rows, width);
  const bool widens = c.is_large() && !domain.has_heavy_state;
  const Count widening = widens ? 4 / (width * domain.widest_bytes) : 1;
  const Count spare = std::min(c.slots_in_flight() / domain.columns * (width == 1 ? 2 : 1),
                               vectors / c.resident_threads());
  return floor_pow2(
      std::min({std::max(widening, spare), rows_with_states(c) / width, vectors / kLeastTeams}));
}

/// How much of an SM's registers a thread's states take.
enum class Bulk : std::uint8_t { light, medium, heavy };

Bulk bulk_of_states(const Chooser& c) {
  const HintedDomain& domain = c.domain;
  if (domain.state_bytes > 64) return Bulk::heavy;
  if (c.is_large() && domain.has_heavy_state)
    return c.schedule.vector > 1 ? Bulk::heavy : Bulk::medium;
  const Count bytes = c.schedule.vector * c.schedule.row_unroll * domain.state_bytes;
  return bytes <= 16 ? Bulk::light : Bulk::medium;
}

/// Every part leaves a state per row, so unless those are few, one wave of blocks is the most.
void split_streaming(Chooser& c, Bulk bulk) {
  const Count rows = std::min(c.schedule.tile_rows(), c.domain.rows);
  Count blocks = c.wave();
  if (bulk == Bulk::light && rows <= 2 * c.warp()) blocks *= 3;
  if (bulk == Bulk::medium && c.schedule.vector > 1) blocks /= 2;
  // Three small blocks leave an SM the registers to start the launch that merges their states.
  if (bulk == Bulk::heavy) blocks = blocks * 3 / 8;
  c.split_to_fill_device(c.domain.bytes() / c.domain.rows * rows, blocks);
}

void choose_strided_streaming(Chooser& c) {
  constexpr Count kMostTeams = 128;
  constexpr Count kMostBriefSlots = 16;
  const HintedDomain& domain = c.domain;
  const Count rows = rows_of_streaming_tile(c);
  const Count width =
      c.set(&Schedule::vector, row_vector(c, c.is_large() ? rows : rows / kLeastTeams));
  const Count row_slots =
      c.set(&Schedule::row_unroll, std::min(streaming_row_slots(c), floor_pow2(rows / width)));
  const Count slots = std::max<Count>(c.slots_in_flight() / row_slots, 1);

  // With little data the time is the latency of a thread's loads, so each gets only a few.
  const Count few = std::min<Count>(slots, domain.has_heavy_state ? 2 : 4);
  const Count filling = c.resident_threads() / ceil_div(domain.rows, width * row_slots);
  const Count wanted =
      floor_pow2(std::min(filling, domain.columns / (c.is_large() ? 4 * slots : few)));
  const Bulk bulk = bulk_of_states(c);
  Count block = Chooser::kBlockThreads * (bulk == Bulk::heavy ? 1 : 2);
  if (bulk == Bulk::light && !c.is_large()) block *= 2;
  const Count teams = std::min(rows / (width * row_slots), kMostTeams);
  set_teams(c, wanted == 1 && c.is_large() ? Chooser::kBlockThreads : teams, block);
  const Count threads = set_threads_in_block(c, wanted, block);
  const Count columns = ceil_div(domain.columns, threads);
  const bool is_brief = bulk == Bulk::light && !c.is_large() && !domain.has_heavy_state;
  const Count one_iteration = std::max(slots + 1, is_brief ? kMostBriefSlots / row_slots : 0);
  c.set(&Schedule::unroll, columns <= one_iteration ? columns : slots);
  c.because("the rows are strided, so lanes take neighbouring rows and {} share each", threads);

  if (domain.stages == 0) {
    c.set(&Schedule::split, ceil_div(domain.columns, c.schedule.tile_columns()));
  } else if (domain.passes == 1 && c.schedule.block_threads() % c.warp() == 0) {
    split_streaming(c, bulk);
  }
}

/// A way to keep a tile of strided rows on chip.
struct Holding {
  Residency residency = Residency::launches;
  Count rows = 1;
  Count split = 1;
  Count block = Chooser::kBlockThreads;
};

/// Whether a tile's stores would start within a sector. A sector that two blocks share is read
/// from memory and written twice, so such tiles must be wide.
bool has_seams(const Chooser& c) {
  const int sector = static_cast<int>(kSectorBytes / c.domain.widest_bytes);
  return c.domain.rows > 4 * sector && !short_run(c) &&
         !c.domain.lead.is_vector(Lanes::rows, sector);
}

/// Elements that a thread keeps in registers: a little over a power of two, so that one more column
/// does not halve the tile. Seams make a wide tile worth twice the registers.
Count held_elements(const Chooser& c) {
  constexpr Count kSpareBytes = 8;
  const Count bytes = (has_seams(c) ? 2 : 1) * Chooser::kHeldBytes + kSpareBytes;
  return std::max<Count>(bytes / std::max(c.domain.held_bytes, 4), 1);
}

/// The largest cluster that is better than a tile half as wide, or than reading the rows twice.
Count most_blocks_for_run(const Chooser& c, Count run_bytes) {
  if (has_seams(c)) return std::min<Count>(2 * c.domain.widest_bytes, c.portable_cluster());
  if (run_bytes > Chooser::kLineBytes) return std::min<Count>(2, c.portable_cluster());
  return run_bytes == Chooser::kLineBytes ? c.portable_cluster() : c.target.max_cluster_blocks;
}

Holding find_holding(const Chooser& c) {
  const HintedDomain& domain = c.domain;
  const Count bytes = domain.widest_bytes;
  const Count wide =
      short_run(c).value_or(std::min(2 * Chooser::kLineBytes / bytes, ceil_pow2(domain.rows)));
  const Count width = row_vector(c, held_elements(c));
  const Count threads = ceil_div(domain.columns, held_elements(c) / width) * ceil_div(wide, width);
  if (threads <= Chooser::kBlockThreads) return {Residency::registers, wide};
  if (threads <= 2 * Chooser::kBlockThreads) {
    return {Residency::registers, wide, 1, 2 * Chooser::kBlockThreads};
  }
  // Without vectors, shared memory costs more instructions than a cluster's second exchange.
  const Count blocks = ceil_pow2(ceil_div(threads, Chooser::kBlockThreads));
  if (has_seams(c) && bytes >= 4 && blocks <= c.portable_cluster()) {
    return {Residency::registers, wide, blocks};
  }

  // A narrower tile reads memory worse, and a larger cluster waits longer.
  const Count least = has_seams(c) ? wide : std::min(kSectorBytes / bytes, wide);
  for (Count rows = wide; rows >= least; rows /= 2) {
    const Count slab = rows * domain.columns * std::max(domain.reloaded_bytes, 1);
    const Count split = ceil_pow2(ceil_div(slab, c.slab_bytes()));
    const Count most = most_blocks_for_run(c, rows * bytes);
    const bool spreads =
        ceil_div(domain.rows, rows) * split >= c.target.sm_count / 2 || !c.is_large();
    if (split <= most && spreads) {
      return {Residency::shared, rows, split,
              Chooser::kBlockThreads * (split < kPortableClusterBlocks ? 2 : 1)};
    }
  }
  return {};
}

void choose_strided_registers(Chooser& c, const Holding& holding) {
  const HintedDomain& domain = c.domain;
  const Count held = held_elements(c);
  const Count split = c.set(&Schedule::split, holding.split);
  // A thread takes a whole row if it can, with as many of its neighbours as still fit.
  const bool is_short = domain.columns <= held / 2;
  const Count width =
      c.set(&Schedule::vector, row_vector(c, is_short ? held / domain.columns : held));
  const Count slots = std::max<Count>(held / width, 1);
  const Count spare =
      std::min({slots / 2 / domain.columns, domain.rows / width / c.resident_threads(),
                rows_with_states(c) / width});
  const Count row_slots = c.set(&Schedule::row_unroll, floor_pow2(spare));
  const Count wanted = ceil_div(domain.columns, slots * split);
  const Count block = has_seams(c) && wanted == 1 ? 2 * Chooser::kBlockThreads : holding.block;
  set_teams(c, std::max(holding.rows / width / row_slots, floor_pow2(block / wanted)), block);
  const Count threads = set_threads_in_block(c, wanted, c.target.max_block_threads);
  c.set(&Schedule::unroll, ceil_div(domain.columns, threads * split));

  const Count sector = round_up(kSectorBytes / domain.widest_bytes, width);
  const Count rows = c.schedule.tile_rows();
  c.draft.propose(&Schedule::halo,
                  has_seams(c) && rows >= 4 * sector && rows < domain.rows ? sector : 0);
  c.because("{} strided rows of {} stay in the registers of {} block(s)", rows, domain.columns,
            split);
}

void choose_strided_shared(Chooser& c, const Holding& holding) {
  constexpr Count kElementsPerIteration = 64;
  const Count split = c.set(&Schedule::split, holding.split);
  // Narrower vectors leave a thread fewer states to merge.
  const Count width =
      c.set(&Schedule::vector, row_vector(c, holding.rows >= 64 ? 4 : holding.rows));
  set_teams(c, holding.rows / width, holding.block);
  const Count threads = set_threads_in_block(c, holding.block, holding.block);
  const Count slots = std::min<Count>(kElementsPerIteration / width, 16);
  c.set(&Schedule::unroll, std::min(ceil_div(c.domain.columns, threads * split), slots));
  c.because("{} strided rows of {} stay in the shared memory of {} block(s)",
            c.schedule.tile_rows(), c.domain.columns, split);
}

}  // namespace

void choose_strided(Chooser& c) {
  if (c.domain.passes <= 1) {
    choose_strided_streaming(c);
    return;
  }
  const Holding holding =
      c.draft.map() == RowMap::thread ? Holding{Residency::none} : find_holding(c);
  const Residency residency = c.draft.propose(&Schedule::residency, holding.residency);
  c.draft.propose(&Schedule::online, residency != Residency::registers);
  if (residency == Residency::launches) {
    c.because("a strided row of {} fits in no registers or shared memory, so each pass reads it",
              c.domain.columns);
    return;
  }
  if (residency == Residency::none) choose_strided_streaming(c);
  if (residency == Residency::registers) choose_strided_registers(c, holding);
  if (residency == Residency::shared) choose_strided_shared(c, holding);
  if (c.schedule.split > 1) c.draft.propose(&Schedule::finish, Finish::cluster);
}

}  // namespace kw
