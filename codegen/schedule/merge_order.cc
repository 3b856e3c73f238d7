#include "codegen/schedule/merge_order.h"

#include <algorithm>

#include "codegen/schedule/legality.h"
#include "support/arithmetic.h"

namespace kw {

std::int64_t MergeStep::depth() const { return ceil_div(count, lanes) - 1 + ceil_log2(lanes); }

MergeOrder::MergeOrder(const Schedule& s, int blocks, int warp_width) {
  const auto step = [&](int count, std::int64_t most_lanes) {
    return MergeStep{count, static_cast<int>(std::min(ceil_pow2(count), most_lanes))};
  };
  if (s.lanes == Lanes::columns) {
    in_warp = step(std::min(s.threads, warp_width), warp_width);
    in_block = step(s.threads / in_warp.count * blocks, in_warp.lanes);
    return;
  }
  in_warp = step(is_pow2(s.teams) ? std::clamp(warp_width / s.teams, 1, s.threads) : 1, warp_width);
  const auto lanes =
      std::min<std::int64_t>(floor_pow2(s.block_threads() / s.tile_rows()), warp_width);
  in_block = step(s.threads / in_warp.count, lanes);
  in_cluster = step(blocks, lanes);
}

std::int64_t row_depth(const Group& group, const Domain& domain, const Schedule& s,
                       int warp_width) {
  if (domain.stages == 0) return 0;
  // An iteration's terms are added as a tree, or as a chain if they are products. Partial states
  // come one by one, and the edges last.
  const std::int64_t terms = s.unroll * s.column_vector();
  const std::int64_t iterations = iteration_count(domain, s);
  const bool in_turn =
      std::ranges::any_of(group.all<Value::State>(), &Value::State::merges_partials);
  const bool is_chain =
      std::ranges::any_of(group.all<Value::State>(), &Value::State::adds_products);
  std::int64_t depth =
      in_turn ? terms * iterations : (is_chain ? terms : ceil_log2(terms)) + iterations;
  depth += ceil_div(Peeling(domain, s).edge_columns, s.threads);

  const MergeOrder order(s, finishes_by(Finish::cluster, domain, s) ? s.split : 1, warp_width);
  depth += order.depth();
  if (finishes_by(Finish::ticket, domain, s)) depth += ceil_div(s.split, s.threads) + order.depth();
  return depth;
}

std::int64_t column_depth(const Domain& domain, const Schedule& s) {
  return ceil_div(batch_tiles(domain, s).most(), s.blocks) * s.row_unroll;
}

}  // namespace kw
