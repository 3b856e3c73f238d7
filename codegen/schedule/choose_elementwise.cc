#include <numeric>

#include "codegen/schedule/chooser.h"

namespace kw {

void choose_transpose(Chooser& c) {
  using Count = Chooser::Count;
  constexpr Count kTileBytes = 16 * 1024;
  constexpr Count kMostSlots = 8;
  const HintedDomain& domain = c.domain;
  // Without a tile each lane gathers its elements, and wide vectors would spread the lanes apart.
  const Count width = c.set(&Schedule::vector,
                            c.aligned_vector(Lanes::columns, c.schedule.tile ? kVectorBytes : 4));
  // A square tile, unless the transposed operand's runs are shorter than its side.
  const Count elements = floor_pow2(std::min(kTileBytes / std::max(domain.transposed_bytes, 1),
                                             kMostSlots * 2 * Chooser::kBlockThreads * width));
  const Count side = Count{1} << (ceil_log2(elements) / 2);
  const Count rows = std::min(side, domain.transposed_run);
  const Count columns = std::min(floor_pow2(elements / rows), ceil_pow2(domain.columns));
  const Count threads = c.set_threads(std::min(columns / width, Chooser::kBlockThreads));
  const Count most_teams = 2 * Chooser::kBlockThreads / threads;
  const Count teams =
      c.set(&Schedule::teams, rows <= most_teams ? rows : std::gcd(rows, most_teams));
  c.set(&Schedule::row_unroll, ceil_div(rows, teams));
  c.set(&Schedule::unroll, 1);
  c.set(&Schedule::split, ceil_div(domain.columns, c.schedule.tile_columns()));
  c.because("an access is transposed, so each block takes a tile of {} x {}",
            c.schedule.tile_rows(), c.schedule.tile_columns());
}

void choose_elementwise(Chooser& c) {
  using Count = Chooser::Count;
  const HintedDomain& domain = c.domain;
  if (domain.transposed_run > 0) {
    // Runs within a sector are shared well enough through the cache.
    const Count run_bytes = domain.transposed_run * domain.transposed_bytes;
    c.draft.propose(&Schedule::tile, run_bytes > 16 && domain.transposed_bytes <= 128);
    choose_transpose(c);
    return;
  }
  const Count width = c.set(&Schedule::vector, c.column_vector());
  // A thread gets more than one slot only if its slots are narrow or can share a column operand,
  // and only once there is work for the whole device.
  const bool shares_columns = domain.has_column_operand && domain.rows > 1 && c.has_aligned_rows();
  const Count slot_bytes = width * std::max(domain.load_bytes + domain.store_bytes, 1);
  const Count wanted = std::max<Count>(2 * kVectorBytes / slot_bytes, shares_columns ? 4 : 1);
  const Count slots =
      floor_pow2(std::min({wanted, domain.rows * c.vectors() / c.resident_threads(), 64 / width}));
  const Count most_rows = c.vectors() < 4 * Chooser::kBlockThreads ? 16 : 4;
  const Count sharing = std::min<Count>(floor_pow2(domain.rows), most_rows);
  const Count row_slots =
      c.set(&Schedule::row_unroll, shares_columns ? std::min(slots, sharing) : 1);
  const Count unroll = c.set(&Schedule::unroll, slots / row_slots);

  const Count block = Chooser::kBlockThreads * (c.is_large() && (slots == 1 || width == 1) ? 2 : 1);
  const Count parts = ceil_div(c.vectors(), block * unroll);
  const Count needed = ceil_div(c.vectors(), parts * unroll);
  // Nothing is shuffled, so teams that cover whole rows can follow each other within a warp.
  const bool packs_rows = parts == 1 && domain.rows > 1;
  const Count threads =
      c.set_threads(std::max(packs_rows ? needed : round_up(needed, c.warp()), c.edge_threads()));
  c.set(&Schedule::teams, std::min(block / threads, ceil_div(domain.rows, row_slots)));
  c.set(&Schedule::split, ceil_div(c.vectors(), threads * unroll));
}

}  // namespace kw
