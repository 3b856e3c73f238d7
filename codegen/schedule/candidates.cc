#include "codegen/schedule/candidates.h"

#include <algorithm>
#include <ranges>
#include <string>

#include "codegen/schedule/arrange.h"
#include "codegen/schedule/legality.h"

namespace kw {
namespace {

using Candidates = std::vector<Settings>;

/// Runs of rows with an operand in common: the longest few that divide their dimension.
std::vector<int> share_counts(const Group& group) {
  std::vector<int> counts;
  const auto dim = shared_dim(group);
  for (int count = 8; dim && count > 1 && counts.size() < 2; --count) {
    if (is_multiple(group.dims[*dim].extent, count)) counts.push_back(count);
  }
  return counts;
}

void add_elementwise(const Group& group, const Schedule& first, Candidates& all) {
  constexpr int kMostDivisions = 4;
  all.push_back({{"tile", first.tile ? "false" : "true"}});
  std::int64_t columns = 1;
  int divisions = 0;
  for (const Dim& dim : std::views::reverse(group.dims)) {
    columns *= dim.extent.hint();
    if (columns < kVectorBytes || columns > 1 << 30 || ++divisions > kMostDivisions) continue;
    const Settings division = {{"columns", std::to_string(columns)}};
    if (columns != group.columns().hint()) all.push_back(division);
    all.push_back(merged(division, {{"row_unroll", "8"}}));
    Group divided = group;
    set_columns(divided, columns);
    for (const int count : share_counts(divided)) {
      all.push_back(merged(
          division, {{"share", std::to_string(count)}, {"row_unroll", std::to_string(count)}}));
    }
  }
}

void add_residencies(const Target& target, Candidates& all) {
  for (const char* place : {"launches", "none"}) all.push_back({{"residency", place}});
  for (const char* place : {"registers", "shared"}) {
    for (int blocks = 1; blocks <= target.max_cluster_blocks; blocks *= 2) {
      all.push_back({{"residency", place}, {"split", std::to_string(blocks)}});
    }
    all.push_back({{"residency", place},
                   {"split", std::to_string(target.max_cluster_blocks)},
                   {"online", "true"}});
  }
}

void add_single_pass(const Group& group, const Domain& domain, const Schedule& first,
                     const Target& target, Candidates& all) {
  all.push_back({{"rfactor", "inner"}});
  all.push_back({{"rfactor", "outer"}});
  all.push_back({{"rfactor", "outer"}, {"tile", "true"}});
  if (first.split > 1) all.push_back({{"split", "1"}});
  if (const std::int64_t split = 2 * target.sm_count / row_tiles(domain, first).hint(); split > 1) {
    for (const char* finish : {"ticket", "launch"})
      all.push_back({{"split", std::to_string(split)}, {"finish", finish}});
    all.push_back({{"split", std::to_string(std::min<std::int64_t>(split, kPortableClusterBlocks))},
                   {"finish", "cluster"}});
  }
  for (const int count : share_counts(group)) {
    for (const int others : {1, 2, 4}) {
      Settings knobs = {{"share", std::to_string(count)},
                        {"row_unroll", std::to_string(count * others)},
                        {"unroll", "2"}};
      if (first.lanes == Lanes::columns) {
        knobs = merged(knobs,
                       {{"vector", std::to_string(std::min(first.vector, 8))},
                        {"threads", std::to_string(std::min(first.threads, target.warp_width))}});
      }
      all.push_back(knobs);
    }
  }
}

}  // namespace

std::vector<Settings> other_strategies(const Group& group, const Domain& domain,
                                       const Schedule& first, const Target& target) {
  Candidates all;
  if (domain.stages == 0) add_elementwise(group, first, all);
  if (domain.stages == 0 || domain.reduces_across_rows) return all;
  domain.passes > 1 ? add_residencies(target, all)
                    : add_single_pass(group, domain, first, target, all);
  all.push_back({{"lanes", first.lanes == Lanes::rows ? "columns" : "rows"}});
  all.push_back({{"lanes", "columns"}, {"tile", first.tile ? "false" : "true"}});
  if (domain.transposed_run > 0)
    all.push_back({{"lanes", "columns"}, {"tile", "true"}, {"row_unroll", "4"}});
  return all;
}

std::vector<Settings> neighbours(const Domain& domain, const Schedule& s) {
  Candidates all;
  const auto scale = [&](const char* knob, std::int64_t count, std::int64_t most) {
    if (2 * count <= most) all.push_back({{knob, std::to_string(2 * count)}});
    if (count > 1) all.push_back({{knob, std::to_string((count + 1) / 2)}});
  };
  constexpr std::int64_t kMost = 1024;
  const std::int64_t vectors = std::min(2 * domain.columns.hint() / s.column_vector() - 1, kMost);
  const std::int64_t rows = std::min(domain.rows.hint() / s.row_vector(), kMost);
  scale("vector", s.vector, kVectorBytes / domain.widest_bytes);
  scale("threads", s.threads, vectors);
  scale("unroll", s.unroll, vectors / s.threads);
  scale("teams", s.teams, rows);
  scale("row_unroll", s.row_unroll, rows / s.teams);
  if (domain.passes > 1) all.push_back({{"online", s.online ? "false" : "true"}});
  if (domain.stages > 0 && !s.tile)
    scale("split", s.split, std::min(domain.columns.hint() / s.threads, kMost * kMost));
  return all;
}

}  // namespace kw
