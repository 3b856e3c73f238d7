#include "codegen/schedule/candidates.h"

#include <algorithm>
#include <numeric>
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
  const std::vector<std::size_t> dims = shared_dims(group);
  for (int count = 8; !dims.empty() && count > 1 && counts.size() < 2; --count) {
    if (is_multiple(group.dims[dims[0]].extent, count)) counts.push_back(count);
  }
  return counts;
}

void add_elementwise(const Group& group, const Schedule& first, Candidates& all) {
  constexpr int kMostDivisions = 4;
  all.push_back({{"tile", first.tile ? "false" : "true"}});
  // A vector that straddles the ends of lines takes a position for each element.
  const std::int64_t fitting =
      group.dims.empty() ? 1 : std::gcd(known_divisor(group.dims.back().extent), first.vector);
  if (fitting > 1 && fitting < first.vector) all.push_back({{"vector", std::to_string(fitting)}});
  std::int64_t columns = 1;
  int divisions = 0;
  for (const Dim& dim : std::views::reverse(group.dims)) {
    columns *= dim.extent.hint();
    if (columns < kVectorBytes || columns > 1 << 30 || ++divisions > kMostDivisions) continue;
    const Settings division = {{"columns", std::to_string(columns)}};
    if (columns != group.columns().hint()) all.push_back(division);
    all.push_back(merged(division, {{"row_unroll", "2"}, {"teams", "4"}, {"threads", "64"}}));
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
  // Many small blocks make the last wave short.
  constexpr int kSmallBlock = 128;
  constexpr std::int64_t kShortPartBytes = 16 * 1024;
  if (const std::int64_t parts = domain.bytes() / domain.rows.hint() / kShortPartBytes; parts > 1)
    all.push_back({{"threads", std::to_string(kSmallBlock)}, {"split", std::to_string(parts)}});
  for (const int count : share_counts(group)) {
    for (const int others : {1, 2, 3, 4}) {
      const Settings sharing = {{"share", std::to_string(count)},
                                {"row_unroll", std::to_string(count * others)}};
      const std::string vector = std::to_string(std::min(first.vector, count * others > 8 ? 4 : 8));
      all.push_back(sharing);
      all.push_back(merged(sharing, {{"unroll", "2"}, {"vector", vector}}));
      if (first.lanes == Lanes::rows) continue;
      all.push_back(merged(
          sharing, {{"unroll", "2"},
                    {"vector", std::to_string(std::min(first.vector, 8))},
                    {"threads", std::to_string(std::min(first.threads, target.warp_width))}}));
    }
  }
}

/// A count of a schedule, and how far it can usefully go.
struct Scalable {
  const char* knob;
  std::int64_t count;
  std::int64_t most;
  std::int64_t least = 1;

  bool can_halve() const { return count > least; }
  bool can_double() const { return 2 * count <= most; }
  Settings::value_type doubled() const { return {knob, std::to_string(2 * count)}; }
  Settings::value_type halved() const { return {knob, std::to_string((count + 1) / 2)}; }
};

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

std::vector<Settings> neighbours(const Domain& domain, const Schedule& s, std::int64_t wave) {
  constexpr std::int64_t kMost = 1024;
  const std::int64_t vectors = std::min(2 * domain.columns.hint() / s.column_vector() - 1, kMost);
  const std::int64_t rows = std::min(domain.rows.hint() / s.row_vector(), kMost);
  const bool may_split = domain.stages > 0 && !s.tile && s.blocks == 0;
  // Narrower vectors pay only where they leave a thread fewer states.
  const Scalable vector{"vector", s.vector, kVectorBytes / domain.widest_bytes,
                        domain.stages > 0 ? 1 : s.vector};
  const Scalable threads{"threads", s.threads, vectors};
  const Scalable unroll{"unroll", s.unroll, vectors / s.threads};
  const Scalable teams{"teams", s.teams, rows};
  // With no states to share, eight rows make an operand's loads too few to matter.
  const Scalable row_unroll{"row_unroll", s.row_unroll,
                            std::min(rows / s.teams, domain.stages > 0 ? kMost : 8)};
  const Scalable split{"split", may_split ? s.split : 1,
                       may_split ? std::min(domain.columns.hint() / s.threads, kMost * kMost) : 1};
  Candidates all;
  for (const Scalable& one : {vector, threads, unroll, teams, row_unroll, split}) {
    if (one.can_double()) all.push_back({one.doubled()});
    if (one.can_halve()) all.push_back({one.halved()});
  }
  // Trades that keep a block's size, or a thread's registers, or a tile's shape.
  for (const auto& [a, b] : {std::pair(threads, teams),
                             {threads, unroll},
                             {vector, unroll},
                             {row_unroll, unroll},
                             {row_unroll, teams},
                             {vector, teams},
                             {split, threads}}) {
    if (a.can_double() && b.can_halve()) all.push_back({a.doubled(), b.halved()});
    if (b.can_double() && a.can_halve()) all.push_back({a.halved(), b.doubled()});
  }
  if (s.split > 1 && teams.can_double()) all.push_back({teams.doubled(), split.doubled()});
  if (s.split > 1 && s.teams > 1 && may_split) all.push_back({teams.halved(), split.halved()});
  if (domain.passes > 1) all.push_back({{"online", s.online ? "false" : "true"}});
  // A grid of whole waves leaves no SM idle at the end.
  const std::int64_t tiles = row_tiles(domain, s).hint();
  if (s.blocks > 0)
    all.push_back({{"blocks", std::to_string(std::max<std::int64_t>(
                                  std::min(wave, tiles) / domain.batches, 1))}});
  if (may_split && domain.passes == 1 && wave >= 2 * tiles) {
    for (const char* finish : {"launch", "ticket"})
      all.push_back({{"split", std::to_string(wave / tiles)}, {"finish", finish}});
  }
  return all;
}

}  // namespace kw
