#include "codegen/schedule/heuristics.h"

#include <cstdlib>

#include "codegen/schedule/chooser.h"
#include "codegen/schedule/legality.h"

namespace kw {
namespace {

bool has_strided_rows(const Domain& domain) {
  const std::int64_t between_rows = std::abs(domain.lead.rows.back().stride.hint());
  std::int64_t between_columns = 0;
  for (const Run& run : domain.lead.columns)
    between_columns = run.stride != 0 ? std::abs(run.stride.hint()) : between_columns;
  return between_rows != 0 && (between_columns == 0 || between_rows < between_columns);
}

}  // namespace

Chooser::Count Chooser::column_vector() const {
  const Footprint& lead = domain.lead;
  const Count widest =
      std::min<Count>(kVectorBytes / domain.widest_bytes, floor_pow2(domain.columns));
  // Peeling gives each row other columns, and then rows cannot share what they need per column.
  const bool shares_columns = domain.reduces_across_rows || schedule.share > 0 ||
                              (domain.stages == 0 && domain.has_column_operand && domain.rows > 1);
  if (lead.has_unit_columns() && domain.columns >= 8 * widest && !shares_columns) {
    return widest;
  }
  return aligned_vector(Lanes::columns, widest);
}

Chooser::Count Chooser::aligned_vector(Lanes lanes, Count most) const {
  Count width = floor_pow2(std::min<Count>(most, kVectorBytes / domain.widest_bytes));
  while (width > 1 && !domain.lead.is_vector(lanes, static_cast<int>(width))) width /= 2;
  return width;
}

Chooser::Count Chooser::set_threads(Count threads) {
  switch (draft.map()) {
    case RowMap::thread:
      return set(&Schedule::threads, 1);
    case RowMap::warp:
      return set(&Schedule::threads, warp());
    case RowMap::block:
      return set(&Schedule::threads, std::max(whole_team(threads), 2 * warp()));
    case RowMap::automatic:
      break;
  }
  return set(&Schedule::threads, threads);
}

Chooser::Count Chooser::fill_block(Count block) {
  const Count threads = schedule.threads;
  if (threads > warp()) return set(&Schedule::teams, 1);
  // Idle teams cost less than a variant for each small batch.
  const bool is_sized = !static_cast<const Domain&>(domain).rows.is_fixed();
  const Count needed = is_sized ? block : ceil_pow2(ceil_div(domain.rows, schedule.row_unroll));
  return set(&Schedule::teams, std::max(std::min(block / threads, needed), warp() / threads));
}

Chooser::Count Chooser::wave() const {
  const Count block = round_up(schedule.block_threads(), warp());
  return std::clamp<Count>(target.threads_per_sm / block, 1, target.blocks_per_sm) *
         target.sm_count;
}

void Chooser::split_to_fill_device(Count tile_bytes, Count blocks_if_large) {
  // One SM reads this much in less time than a second step takes.
  constexpr Count kUnsplitBytes = 192 * 1024;
  const Count tiles = row_tiles(domain, schedule).hint();
  // Less than half a wave is enough only if each thread has its full share of loads in flight.
  const bool is_deep = slot_bytes() * schedule.unroll * schedule.row_unroll >= kBytesInFlight;
  const Count enough = !is_large() ? target.sm_count / 2 : wave() / (is_deep ? 3 : 2);
  const bool pays =
      tile_bytes > kUnsplitBytes && tiles < enough && draft.map() == RowMap::automatic;
  const Count blocks = is_large() ? blocks_if_large : 2 * Count{target.sm_count};
  Count split =
      pays ? std::min(blocks / tiles, ceil_div(domain.columns, schedule.tile_columns())) : 1;
  // After little work a second launch would come late, so then the parts meet in the first.
  const bool in_cluster = !is_large() && tile_bytes <= portable_cluster() * kUnsplitBytes / 3 &&
                          (schedule.lanes == Lanes::rows || schedule.threads >= warp());
  split = set(&Schedule::split, in_cluster ? std::min(split, portable_cluster()) : split);
  if (split == 1) return;
  const bool is_brief =
      domain.bytes() <= resident_threads() * kBytesInFlight / 2 && domain.state_bytes <= 16;
  const Finish through_memory = is_brief ? Finish::ticket : Finish::launch;
  draft.propose(&Schedule::finish,
                in_cluster && split <= portable_cluster() ? Finish::cluster : through_memory);
  because("{} block(s) would not keep {} SMs busy, so {} share each row", tiles, target.sm_count,
          split);
}

std::vector<std::string> choose_schedule(const Domain& domain, const Target& target,
                                         ScheduleDraft& draft) {
  Chooser chooser(domain, target, draft);
  const bool lanes_are_free = draft.map() == RowMap::automatic || draft.map() == RowMap::thread;
  const bool is_strided = (domain.stages > 0 || domain.scan_bytes > 0) && domain.top_k == 0 &&
                          !domain.reduces_across_rows && lanes_are_free && has_strided_rows(domain);
  const Lanes lanes = draft.propose(&Schedule::lanes, is_strided ? Lanes::rows : Lanes::columns);
  if (domain.is_lockstep()) {
    choose_lockstep(chooser);
  } else if (domain.is_ragged && domain.rows.hint() >= chooser.resident_threads()) {
    choose_ragged(chooser);
  } else if (lanes == Lanes::rows) {
    choose_strided(chooser);
  } else if (domain.stages > 0) {
    choose_along_rows(chooser);
  } else {
    choose_elementwise(chooser);
  }
  return std::move(chooser.reasons);
}

}  // namespace kw
