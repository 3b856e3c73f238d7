// First choices for the launches that the cost model does not rank: scans, `top_k`, and sums whose
// rows end early.

#include <algorithm>
#include <numeric>

#include "codegen/schedule/chooser.h"
#include "codegen/schedule/legality.h"
#include "codegen/schedule/lockstep.h"
#include "support/arithmetic.h"

namespace kw {
namespace {

using Count = Chooser::Count;

/// Two such blocks share an SM, so that one loads while the other waits at its barrier.
constexpr Count kLargeBlock = 2 * Chooser::kBlockThreads;

/// For all sizes.
Count most_columns(const Chooser& c) { return static_cast<const Domain&>(c.domain).columns.most(); }

/// The terms that a thread holds at once: `room` bytes of them, in no more than 16 accesses.
Count slots_to_hold(const Chooser& c, Count room = 128) {
  const Domain& domain = c.domain;
  const Count bytes = std::max({domain.scan_bytes, domain.load_bytes, domain.held_bytes, 4});
  return std::clamp<Count>(floor_pow2(room / bytes) / c.schedule.vector, 1, 16);
}

bool fills_device(const Chooser& c) {
  const Count tiles = row_tiles(c.domain, c.schedule).hint();
  return 4 * tiles >= 3 * c.target.sm_count;
}

/// Where the row waits between passes, and whether blocks share it.
void choose_passes(Chooser& c) {
  const bool is_covered = c.schedule.tile_columns() >= most_columns(c);
  const bool is_long = c.domain.columns > 4 * c.schedule.tile_columns();
  const bool spreads = is_long && !fills_device(c) && c.domain.top_k == 0;
  if (c.schedule.block_threads() == kLargeBlock && 2 * kLargeBlock <= c.target.threads_per_sm &&
      c.target.dialect == Dialect::cuda) {
    c.set(&Schedule::occupancy, 2);
  }
  if (c.domain.passes > 1) {
    const Residency residency =
        c.draft.propose(&Schedule::residency, is_covered ? Residency::registers
                                              : spreads  ? Residency::launches
                                                         : Residency::none);
    c.draft.propose(&Schedule::online, residency != Residency::registers);
  } else if (spreads || c.draft.is_given(&Schedule::split)) {
    const Count split =
        c.set(&Schedule::split, ceil_div(most_columns(c), c.schedule.tile_columns()));
    if (split > 1)
      c.because("{} blocks share each row, and look back at each other's totals", split);
  }
}

void choose_scan_along_rows(Chooser& c) {
  c.set(&Schedule::vector, c.aligned_vector(Lanes::columns, 8));
  const Count slots = slots_to_hold(c);
  // Short rows take lanes before slots, so that a warp reads whole lines.
  const Count needed = std::max(ceil_div(c.vectors(), slots), std::min<Count>(c.vectors() / 2, 8));
  const bool takes_sm = c.domain.passes > 1 || (4 * c.domain.rows >= 3 * c.target.sm_count &&
                                                c.domain.rows < 4 * c.target.sm_count);
  const Count threads = c.set_threads(
      c.whole_team(std::min(needed, takes_sm ? kLargeBlock : Chooser::kBlockThreads)));
  c.set(&Schedule::unroll, std::min(slots, ceil_div(c.vectors(), threads)));
  c.fill_block(Chooser::kBlockThreads);
}

/// The threads of a row meet once for each of their rows and iterations, so each takes many columns
/// of few rows.
void choose_strided_scan(Chooser& c) {
  constexpr Count kLeastTeams = 8;
  const Count width =
      c.set(&Schedule::vector,
            c.aligned_vector(Lanes::rows, kVectorBytes / std::max(c.domain.scan_bytes, 4)));
  const Count run = c.domain.lead.rows.back().extent.hint() / width;
  // Long rows with few neighbours: the next of a tile's would be far away.
  const bool is_narrow = run < kLeastTeams && c.domain.columns >= Chooser::kBlockThreads;
  const Count slots = is_narrow ? std::min<Count>(slots_to_hold(c), 8) : slots_to_hold(c, 256);
  const Count unroll = c.set(&Schedule::unroll, std::min(slots, c.domain.columns));
  const Count vectors = ceil_div(c.domain.rows, width);
  const Count iterations = ceil_pow2(ceil_div(c.domain.columns, unroll));
  // A tile is wider if that leaves two for each SM.
  const Count wide = std::max({floor_pow2(vectors / (2 * c.target.sm_count)),
                               kLeastTeams * 8 / std::min<Count>(width * c.domain.widest_bytes, 8),
                               Chooser::kBlockThreads / 2 / iterations});
  const Count teams =
      c.set(&Schedule::teams,
            is_narrow ? run : std::min({wide, ceil_pow2(vectors), Chooser::kBlockThreads}));
  const Count wanted =
      std::min(floor_pow2(Chooser::kBlockThreads / teams), iterations / (is_narrow ? 2 : 1));
  c.set_threads(std::max(wanted, c.warp() / std::gcd(teams, c.warp())));
}

/// Steps within a thread cost less than those between lanes, so a row has few lanes unless the
/// device would be idle.
void choose_network(Chooser& c) {
  const Count padded = ceil_pow2(most_columns(c));
  const Count each = c.domain.top_k > 4 ? kMostSorted : kMostSorted / 2;
  const Count idle = floor_pow2(c.resident_threads() / 4 / c.domain.rows);
  // The lists of a block stay small.
  const Count lanes =
      std::max({padded / each, std::min(idle, padded / 2), Count{c.domain.top_k / 8}});
  const Count threads = c.set_threads(std::min(ceil_pow2(lanes), c.warp()));
  c.set(&Schedule::vector, c.aligned_vector(Lanes::columns, std::max<Count>(padded / threads, 1)));
  c.set(&Schedule::unroll, std::min(ceil_div(most_columns(c), threads * c.schedule.vector),
                                    std::max<Count>(kMostSorted / c.schedule.vector, 1)));
  c.fill_block(Chooser::kBlockThreads / 2);
}

void choose_top_k(Chooser& c) {
  if (most_columns(c) <= kMostSorted * c.warp() && c.domain.top_k <= 8 * c.warp() &&
      network_pays(most_columns(c), c.domain.top_k))
    return choose_network(c);
  const Domain& domain = c.domain;
  const Count columns = c.domain.columns;
  // The more threads' maxima the first floor is taken from, the fewer terms get over it.
  const Count wanted =
      std::max(ceil_div(columns, 16), std::min<Count>(2 * domain.top_k, columns / 2));
  // But each warp has work of its own for a row, so where the rows fill the device they get few.
  const Count enough = std::max({floor_pow2(c.resident_threads() / 2 / c.domain.rows), c.warp(),
                                 ceil_pow2(2 * domain.top_k)});
  const Count team = std::min({ceil_pow2(wanted), enough, kLargeBlock});
  c.set(&Schedule::vector, std::min({c.column_vector(), floor_pow2(columns / team), Count{8}}));
  const Count threads = c.set_threads(std::max(team, c.edge_threads()));
  c.set(&Schedule::unroll, std::min(slots_to_hold(c), ceil_div(c.vectors(), threads)));
  c.fill_block(Chooser::kBlockThreads / 2);
}

}  // namespace

void choose_lockstep(Chooser& c) {
  if (c.schedule.lanes == Lanes::rows) {
    choose_strided_scan(c);
  } else if (c.domain.scan_bytes > 0) {
    choose_scan_along_rows(c);
  } else {
    choose_top_k(c);
  }
  choose_passes(c);
}

void choose_ragged(Chooser& c) {
  // Most rows have one term or none, and the time goes into the loads that lead to it.
  constexpr Count kRaggedBytes = 32;
  Count width = std::min<Count>(kRaggedBytes / c.domain.widest_bytes, 8);
  while (width > 1 && !c.domain.lead.is_vector(Lanes::rows, static_cast<int>(width))) width /= 2;
  c.set(&Schedule::vector, c.schedule.lanes == Lanes::rows ? width : 1);
  // But a few may be as long as they can be, and the launch waits for those.
  constexpr Count kMostTerms = 128;
  const Count threads =
      c.set_threads(std::min<Count>(floor_pow2(c.domain.columns / kMostTerms), 16));
  c.set(&Schedule::unroll, threads > 1 ? 4 : 2);
  c.set(&Schedule::teams,
        std::max<Count>(Chooser::kBlockThreads / 2 / threads, threads > c.warp() ? 1 : 16));
  c.because("the rows are many and end early, so few threads take each");
}

}  // namespace kw
