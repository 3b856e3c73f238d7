#pragma once

#include <cstdint>

#include "codegen/schedule/domain.h"

// The order in which a row's states are merged. The lowering follows it, and the error bounds rest
// on its depth: the most roundings that a term passes through.
namespace kw {

/// `count` states become one. Each of `lanes` lanes merges every `lanes`-th state in turn, and the
/// lanes then merge as a butterfly.
struct MergeStep {
  int count = 1;
  int lanes = 1;

  std::int64_t depth() const;
};

/// The steps between the threads of a row, in their order.
struct MergeOrder {
  /// `blocks` of a cluster share the row.
  MergeOrder(const Schedule& schedule, int blocks, int warp_width);

  MergeStep in_warp;
  /// Where lanes run along the row, this takes the warps of the whole cluster.
  MergeStep in_block;
  MergeStep in_cluster;

  std::int64_t depth() const { return in_warp.depth() + in_block.depth() + in_cluster.depth(); }
};

/// Of a whole launch, along its rows.
std::int64_t row_depth(const Group& group, const Domain& domain, const Schedule& schedule,
                       int warp_width);
/// The rows that a team adds to the state of each column.
std::int64_t column_depth(const Domain& domain, const Schedule& schedule);

}  // namespace kw
