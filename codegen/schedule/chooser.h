#pragma once

#include <fmt/core.h>

#include <algorithm>
#include <string>
#include <vector>

#include "codegen/schedule/domain.h"
#include "ir/target.h"
#include "support/arithmetic.h"

namespace kw {

/// What the heuristics share. Each knob is set once, and later choices build on earlier ones, so
/// that they also follow a knob that the user has set.
class Chooser {
 public:
  using Count = std::int64_t;

  /// Bytes of loads that a thread should have in flight. A full SM then has 128 KiB, and one that
  /// registers keep half empty still has enough to hide the latency of memory.
  static constexpr Count kBytesInFlight = 64;
  /// Bytes of a row that a thread holds between passes, by choice.
  static constexpr Count kHeldBytes = 64;
  static constexpr Count kBlockThreads = 256;
  /// A cache line: what the lanes of a team should cover at least.
  static constexpr Count kLineBytes = 128;

  Chooser(const Domain& domain, const Target& target, ScheduleDraft& draft)
      : domain(domain), target(target), draft(draft), schedule(draft.get()) {}

  const HintedDomain domain;
  const Target& target;
  ScheduleDraft& draft;
  const Schedule& schedule;
  std::vector<std::string> reasons;

  /// Sets a count unless the user has, and returns it.
  Count set(int Schedule::* knob, Count value) {
    return draft.propose(knob, std::clamp<Count>(value, 1, 1 << 30));
  }

  template <class... Arguments>
  void because(fmt::format_string<Arguments...> text, Arguments&&... arguments) {
    reasons.push_back(fmt::format(text, std::forward<Arguments>(arguments)...));
  }

  Count warp() const { return target.warp_width; }
  Count resident_threads() const { return target.resident_warps() * warp(); }
  /// Vectors in a row.
  Count vectors() const { return std::max<Count>(domain.columns / schedule.column_vector(), 1); }
  /// Bytes that a thread loads per slot.
  Count slot_bytes() const { return Count{schedule.vector} * std::max(domain.load_bytes, 1); }
  /// Slots that make up `kBytesInFlight`.
  Count slots_in_flight() const {
    return std::min<Count>(floor_pow2(kBytesInFlight / slot_bytes()),
                           std::min(16, 64 / schedule.vector));
  }

  /// The widest vector along the columns that aligned accesses, with peeling, can serve.
  Count column_vector() const;
  /// The widest vector, up to `most`, that needs no peeling.
  Count aligned_vector(Lanes lanes, Count most) const;
  /// Whether rows start and end on vectors.
  bool has_aligned_rows() const { return Peeling(domain, schedule).edge_columns == 0; }
  /// The fewest threads that can take the columns at a row's ends.
  Count edge_threads() const { return ceil_pow2(Peeling(domain, schedule).edge_columns) / 2; }
  /// A legal team of at least `threads`: a power of two up to a warp, and whole warps beyond.
  Count whole_team(Count threads) const {
    return threads <= warp() ? ceil_pow2(threads) : round_up(threads, warp());
  }
  /// Sets `threads`, following `map=`.
  Count set_threads(Count threads);
  /// Sets `teams` so that a block has about `block` threads, and whole warps.
  Count fill_block(Count block);
  /// Sets `split` and `finish` for rows of one pass, of which a block would read `tile_bytes`.
  void split_to_fill_device(Count tile_bytes, Count blocks_if_large);
  /// Blocks that the device holds at once, if registers are no limit.
  Count wave() const;

  /// Whether memory's bandwidth, more than its latency, decides the time.
  bool is_large() const { return domain.bytes() > 2 * resident_threads() * kBytesInFlight; }
  /// What a block may keep in shared memory if an SM is to hold that many. Three overlap each
  /// other's loads, arithmetic and stores. A tenth is left for the states.
  Count slab_bytes(Count blocks = 3) const {
    return (target.shared_bytes_per_sm - target.shared_bytes_per_sm / 10) / blocks;
  }
  /// The largest cluster that is sure to spread over all SMs.
  Count portable_cluster() const {
    return std::min(target.max_cluster_blocks, kPortableClusterBlocks);
  }
};

void choose_elementwise(Chooser& c);
/// One pass, in which some load or store is transposed.
void choose_transpose(Chooser& c);
/// Reductions whose lanes run along the row.
void choose_along_rows(Chooser& c);
/// Reductions whose rows are strided, so that the lanes run over neighbouring rows.
void choose_strided(Chooser& c);
/// Scans and `top_k`.
void choose_lockstep(Chooser& c);
/// Sums over many rows that end early.
void choose_ragged(Chooser& c);

}  // namespace kw
