#include "codegen/schedule/lockstep.h"

#include <fmt/core.h>

#include <algorithm>

#include "codegen/schedule/legality.h"
#include "codegen/schedule/merge_order.h"
#include "support/arithmetic.h"

namespace kw {

int lanes_in_warp(const Schedule& schedule, const Target& target) {
  return MergeOrder(schedule, 1, target.warp_width).in_warp.count;
}

std::optional<std::string> lockstep_fault(const Schedule& s, const Domain& domain,
                                          const Target& target) {
  constexpr int kMostOffers = 64;
  if (s.block_threads() % target.warp_width != 0) {
    return fmt::format("a scan or a top_k needs whole warps of {}", target.warp_width);
  }
  if (s.tile || s.halo != 0 || s.share != 0 || s.residency == Residency::shared) {
    return "a scan or a top_k needs tile=false, halo=0, share=0 and no residency=shared";
  }
  if (domain.top_k != 0 && (s.lanes != Lanes::columns || s.split > 1 || s.row_unroll > 1 ||
                            s.unroll * s.vector > kMostOffers)) {
    return fmt::format(
        "top_k needs lanes=columns, split=1, row_unroll=1 and unroll x vector of at most {}",
        kMostOffers);
  }
  if (domain.scan_bytes == 0) return {};
  if (Peeling(domain, s).edge_columns != 0) {
    return fmt::format("a scan needs rows that start and end on vectors, and not vector={}",
                       s.vector);
  }
  if (s.split > 1 &&
      (iteration_count(domain, s) > 1 || s.reverse || finishes_by(Finish::cluster, domain, s))) {
    return "a split scan needs split x threads x unroll x vector to cover the row, no cluster and "
           "reverse=false";
  }
  return {};
}

std::int64_t scan_depth(const Domain& domain, const Schedule& s, int warp_width) {
  if (domain.scan_bytes == 0) return 0;
  const int lanes = MergeOrder(s, 1, warp_width).in_warp.count;
  const std::int64_t in_block =
      s.column_vector() + s.unroll + 2 * ceil_log2(lanes) + s.threads / lanes + 4;
  // At each level of a board a total meets a butterfly, and then the totals of the other levels.
  const std::int64_t levels = ceil_div(ceil_log2(s.split), ceil_log2(warp_width));
  return in_block + iteration_count(domain, s) + levels * (ceil_log2(warp_width) + 2);
}

Extent board_pitch(const Reducer& reducer, const Extent& parts) {
  // Each level has at most a 32nd of the totals of the one below it.
  return (parts + parts / 16) * (reducer.bytes() / 4);
}

std::int64_t columns_to_prefetch(const Domain& domain, const Schedule& schedule) {
  constexpr std::int64_t kBytesAhead = 4 << 20;
  if (domain.scan_bytes == 0 || schedule.split == 1 || domain.load_bytes == 0) return 0;
  const std::int64_t part_bytes =
      schedule.tile_rows() * schedule.tile_columns() * domain.load_bytes;
  const std::int64_t ahead = kBytesAhead / part_bytes * schedule.tile_columns();
  return ahead < domain.columns.hint() ? ahead : 0;
}

std::optional<Group> add_boards(Group& group, const Domain& domain, const Schedule& schedule,
                                Scratch& scratch) {
  if (domain.scan_bytes == 0 || schedule.split == 1) return {};
  // The boards are alike, so that one launch clears them.
  const Extent rows = row_tiles(domain, schedule) * schedule.tile_rows();
  const Reducer widest{.dtype = domain.scan_bytes > 4 ? DType::u64 : DType::u32};
  const Extent words = rows * board_pitch(widest, row_parts(domain, schedule)) + 1;
  for (Value& value : group.values) {
    auto* scan = std::get_if<Value::Scan>(&value.node);
    if (scan == nullptr) continue;
    scan->board = scratch.add("board", DType::u64, words, BufferRole::zeroed);
  }
  const std::vector<BufferId> boards = boards_of(group);
  if (boards.empty()) return {};
  return clearing_of(boards, scratch.buffers()[boards[0]],
                     "clears the totals that the blocks of a scan have left for each other");
}

bool network_pays(std::int64_t columns, int k) {
  // Cycles of one scheduler for a row. The list's are measured, and the network's counted.
  const std::int64_t rounds = ceil_log2(k);
  const std::int64_t steps = (rounds + 1) * (rounds + 2) / 2;
  return ceil_pow2(columns) * (3 * steps + 4) / 13 < 100 + columns * 7 / 10 + k * (12 + k * 4 / 5);
}

CandidateList::CandidateList(const Reducer& reducer, const Domain& domain, const Schedule& schedule,
                             const Target& target) {
  is_sorted_in_registers = schedule.threads <= target.warp_width &&
                           iteration_count(domain, schedule) == 1 &&
                           schedule.unroll * schedule.vector <= kMostSorted &&
                           Peeling(domain, schedule).edge_columns == 0 &&
                           network_pays(domain.columns.most(), domain.top_k);
  if (is_sorted_in_registers) {
    capacity = reducer.k;
    return;
  }
  // As in prelude/top.cuh.
  constexpr std::int64_t kMostCounted = 128;
  constexpr std::int64_t kMostCandidates = 2048;
  const std::int64_t wanted =
      std::max<std::int64_t>(4 * ceil_pow2(reducer.k), ceil_pow2(schedule.threads));
  capacity =
      static_cast<int>(std::min({wanted, kMostCandidates, ceil_pow2(domain.columns.most())}));
  spare =
      static_cast<int>(std::max<std::int64_t>(std::min<std::int64_t>(reducer.k, kMostCounted),
                                              schedule.threads / lanes_in_warp(schedule, target)));
}

}  // namespace kw
