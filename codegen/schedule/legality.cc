#include "codegen/schedule/legality.h"

#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "codegen/schedule/lockstep.h"
#include "support/arithmetic.h"

namespace kw {
namespace {

using Fault = std::optional<std::string>;

constexpr std::int64_t kMaxElementsInFlight = 256;

Fault block_fault(const Schedule& s, const Domain& domain, const Target& target) {
  const std::int64_t block = std::int64_t{s.threads} * s.teams;
  if (block > target.max_block_threads) {
    return fmt::format("threads x teams is {}, but a block has at most {} threads", block,
                       target.max_block_threads);
  }
  if (s.occupancy * block > target.threads_per_sm || s.occupancy > target.blocks_per_sm) {
    return fmt::format("an SM cannot hold occupancy={} blocks of {} threads", s.occupancy, block);
  }
  if (domain.stages == 0 && !domain.is_lockstep()) return {};
  const int warp = target.warp_width;
  if ((s.threads > 1 || s.split > 1) && block % warp != 0) {
    return fmt::format("threads x teams is {}, but shuffles need whole warps of {}", block, warp);
  }
  if (s.lanes == Lanes::columns && !is_pow2(s.threads) && s.threads % warp != 0) {
    return fmt::format("threads={} is neither a power of two nor whole warps of {}", s.threads,
                       warp);
  }
  return {};
}

Fault vector_fault(const Schedule& s, const Domain& domain) {
  if (!is_pow2(s.vector)) return fmt::format("vector={} is not a power of two", s.vector);
  if (std::int64_t{s.unroll} * s.row_unroll > kMaxElementsInFlight / s.vector) {
    return fmt::format("vector x unroll x row_unroll is over {}, which no thread's registers hold",
                       kMaxElementsInFlight);
  }
  if (!is_multiple(domain.rows, s.row_vector())) {
    return fmt::format("vector={} does not divide the {} rows", s.vector, to_string(domain.rows));
  }
  if (s.column_vector() > domain.columns.least()) {
    return fmt::format("vector={} is longer than a row of {}", s.vector, domain.columns.least());
  }
  const Peeling peeling(domain, s);
  if (peeling.edge_columns == 0) return {};
  if (peeling.edge_columns > 2 * s.threads) {
    return fmt::format("vector={} leaves up to {} columns at a row's ends, which takes threads={}",
                       s.vector, peeling.edge_columns, ceil_pow2(peeling.edge_columns) / 2);
  }
  if ((peeling.has_head && s.row_unroll > 1) || domain.reduces_across_rows) {
    return fmt::format("with vector={} the rows are not aligned, so they cannot share columns",
                       s.vector);
  }
  return {};
}

Fault split_fault(const Schedule& s, const Domain& domain, const Target& target) {
  if (s.split > domain.columns.most()) {
    return fmt::format("split={} is more than a row's {} columns", s.split, domain.columns.most());
  }
  if (finishes_by(Finish::cluster, domain, s)) {
    if (s.split > target.max_cluster_blocks) {
      return fmt::format("split={} is more than the {} of a cluster on {}", s.split,
                         target.max_cluster_blocks, target.name);
    }
    if (s.lanes == Lanes::columns && s.threads < target.warp_width) {
      return "finish=cluster needs at least a warp per row";
    }
  } else if (s.split > 1 && domain.passes > 1) {
    return "a split row with several passes needs finish=cluster or residency=launches";
  }
  if (const std::int64_t blocks = grid_blocks(domain, s).most(); blocks > most_blocks(s, target)) {
    return fmt::format("it takes {} blocks, but {} {}", blocks, kGridLimit, most_blocks(s, target));
  }
  return {};
}

Fault residency_fault(const Schedule& s, const Domain& domain) {
  const bool is_one_iteration = iteration_count(domain, s) == 1;
  const auto too_short = [&](std::string_view what) {
    return fmt::format("{} needs split x threads x unroll x vector to cover the {} columns", what,
                       domain.columns.most());
  };
  if (s.residency == Residency::registers && domain.passes > 1 && !is_one_iteration) {
    return too_short("residency=registers");
  }
  if (domain.reduces_across_rows) {
    if (!is_one_iteration) return too_short("reducing across rows");
    if (s.lanes != Lanes::columns || s.split > 1 || s.tile || s.blocks == 0 ||
        (domain.passes > 1 && s.residency != Residency::registers)) {
      return "reducing across rows needs lanes=columns, split=1, tile=false, blocks above 0 and "
             "residency=registers";
    }
    if (domain.batches > 1 && !is_multiple(domain.rows / domain.batches, s.tile_rows())) {
      return fmt::format("teams x row_unroll does not divide the {} rows of a batch",
                         domain.rows.hint() / domain.batches);
    }
    if (s.blocks > batch_tiles(domain, s).most()) {
      return fmt::format("blocks={} is more than the {} that the rows need", s.blocks,
                         batch_tiles(domain, s).most());
    }
  } else if (s.blocks != 0) {
    return "blocks is only for launches that also reduce across rows";
  }
  if (s.reverse && s.blocks != 0) return "blocks that loop over the rows cannot go in reverse";
  if (s.halo != 0 && (s.lanes != Lanes::rows || domain.passes < 2 || s.halo % s.vector != 0 ||
                      s.halo >= s.tile_rows())) {
    return "a halo needs lanes=rows and several passes, and is whole vectors and less than a tile";
  }
  if (s.halo != 0 && domain.scatters) return "a scatter cannot have a halo";
  if (!s.tile) return {};
  if (!is_one_iteration) return too_short("tile=true");
  if (domain.transposed_run == 0 && !domain.columns.is_fixed()) {
    return "a tile of whole rows needs rows whose length is no size";
  }
  if (s.lanes != Lanes::columns || s.residency == Residency::shared ||
      Peeling(domain, s).edge_columns != 0) {
    return "tile=true needs lanes=columns, a vector that fits the rows, and no residency=shared";
  }
  return {};
}

}  // namespace

std::optional<std::string> find_fault(const Schedule& schedule, const Domain& domain,
                                      const Target& target) {
  if (schedule.overlap && !can_overlap_launches(target)) {
    return fmt::format("{} cannot overlap launches", target.name);
  }
  if (Fault fault = block_fault(schedule, domain, target)) return fault;
  if (Fault fault = vector_fault(schedule, domain)) return fault;
  if (Fault fault = domain.is_lockstep() ? lockstep_fault(schedule, domain, target) : Fault())
    return fault;
  if (Fault fault = split_fault(schedule, domain, target)) return fault;
  return residency_fault(schedule, domain);
}

Extent row_tiles(const Domain& domain, const Schedule& schedule) {
  return ceil_quotient(domain.rows, std::max<std::int64_t>(schedule.tile_step(), 1));
}

Extent batch_tiles(const Domain& domain, const Schedule& schedule) {
  return row_tiles(domain, schedule) / domain.batches;
}

Extent grid_blocks(const Domain& domain, const Schedule& schedule) {
  return schedule.blocks > 0 ? Extent(schedule.blocks * domain.batches)
                             : row_tiles(domain, schedule) * row_parts(domain, schedule);
}

std::int64_t most_blocks(const Schedule& schedule, const Target& target) {
  // HIP counts a grid's threads in 32 bits.
  return target.dialect == Dialect::hip
             ? std::numeric_limits<std::uint32_t>::max() / schedule.block_threads()
             : std::numeric_limits<std::int32_t>::max();
}

bool finishes_by(Finish finish, const Domain& domain, const Schedule& schedule) {
  return schedule.split > 1 && domain.stages > 0 && schedule.finish == finish;
}

bool can_overlap_launches(const Target& target) { return target.compute_capability() >= 90; }

}  // namespace kw
