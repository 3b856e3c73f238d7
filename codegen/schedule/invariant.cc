// Batch invariance. A schedule has two parts: the order in which a row's terms meet, and where rows
// are placed. Here the order is chosen for a stand-in, a large batch of dense rows, that knows
// nothing of the real batch, its strides or its addresses. The strategies then place the real rows
// around it. No pass that reduces is peeled, so a thread has the same columns wherever its row
// starts.

#include "codegen/schedule/invariant.h"

#include <algorithm>

#include "codegen/schedule/heuristics.h"
#include "codegen/schedule/passes.h"
#include "ir/polynomial.h"
#include "support/arithmetic.h"

namespace kw {
namespace {

constexpr std::int64_t kStandInRows = 1024;

/// Throws Undecided unless all the lengths that a variant serves have one order.
void require_one_order(const Extent& columns) {
  if (columns.is_fixed()) return;
  const std::vector<Monomial>& terms = Polynomial::of(columns)->terms;
  const Atom& first = *terms[0].factors[0];
  // The multiples of a vector among a size's own values have a variant to themselves.
  const bool is_size = first.kind == Atom::Kind::size && columns == Extent(first.size);
  if (order_length(columns.least()) != order_length(columns.most()) ||
      !(is_size || (columns % kOrderVector).is_fixed())) {
    throw Undecided(columns);
  }
}

/// A batch of one cannot tell its rows from its weights, so neither does this.
Domain stand_in(const Group& group) {
  Domain domain(group);
  const std::int64_t length = order_length(domain.columns.most());
  int bytes = 8;
  for (const Value& value : group.values) {
    if (!value.is<Value::Load>() || !varies_along(*value.access(), group.dims, true)) continue;
    bytes = std::min(bytes, size_of(value.dtype));
  }
  domain.rows = kStandInRows;
  domain.columns = length;
  domain.lead = Footprint({{length, 1}}, {{kStandInRows}, {length, true}});
  domain.transposed_run = domain.transposed_bytes = domain.reloaded_bytes = 0;
  domain.widest_bytes = domain.load_bytes = bytes;
  domain.store_bytes = domain.passes > domain.stages ? bytes : 0;
  domain.has_column_operand = domain.is_ragged = false;
  for (const ValueId id : plan_passes(group, false).reloaded) {
    domain.reloaded_bytes += size_of(group.values[id].dtype);
  }
  return domain;
}

/// Rows that are no whole vectors can be reduced from shifted ones, and read again to be stored.
/// Single elements are as fast for short rows, and for wide elements in one pass.
bool suits_shifted_vectors(const Group& group, const Domain& domain) {
  constexpr std::int64_t kShortRow = 1024;
  return domain.columns.hint() > kShortRow && (domain.passes > 1 || domain.widest_bytes < 4) &&
         !domain.is_lockstep() && !domain.reduces_across_rows &&
         std::ranges::all_of(plan_passes(group, false).passes, [](const Pass& pass) {
           return pass.states.empty() || pass.stores.empty();
         });
}

/// A long row of one pass is shared at any batch, since a small one would leave the device idle.
void share_long_row(const Domain& domain, const Target& target, std::vector<Override>& given) {
  constexpr std::int64_t kPartBytes = 32 * 1024;
  const std::int64_t parts = ceil_div(domain.columns.hint() * domain.load_bytes, kPartBytes);
  if (parts < 4) return;
  const bool in_cluster =
      parts <= 2 * kPortableClusterBlocks && target.max_cluster_blocks >= kPortableClusterBlocks;
  const std::int64_t split =
      in_cluster ? ceil_pow2(parts) / 2 : std::min<std::int64_t>(parts, 4096);
  given.push_back({0, "split", std::to_string(split)});
  given.push_back({0, "finish", in_cluster ? "cluster" : "launch"});
}

/// A team for passes that each read the row. States that rescale are best updated just once.
void read_row_again(const Domain& domain, const Target& target, std::vector<Override>& given) {
  constexpr std::int64_t kMostSlots = 5;
  constexpr std::int64_t kFewVectors = 512;
  const bool is_dear = domain.stages > 1;
  const std::int64_t vectors =
      domain.columns.hint() /
      std::min<std::int64_t>(kOrderVector, kVectorBytes / domain.widest_bytes);
  const std::int64_t threads = std::clamp<std::int64_t>(floor_pow2(vectors / (is_dear ? 4 : 2)), 64,
                                                        target.max_block_threads);
  const std::int64_t slots =
      is_dear || vectors < kFewVectors ? std::min(ceil_div(vectors, threads), kMostSlots) : 2;
  given.push_back({0, "threads", std::to_string(threads)});
  given.push_back({0, "unroll", std::to_string(slots)});
}

/// A long row of several passes is shared too, if a cluster can hold it. `shifts` says whether the
/// passes read shifted vectors, and the result whether they still can.
bool order_passes(const Domain& domain, const Target& target, bool shifts,
                  std::vector<Override>& given) {
  constexpr std::int64_t kLongestInRegisters = 20480;
  constexpr std::int64_t kPartBytes = 16 * 1024;
  const std::int64_t length = domain.columns.hint();
  const std::int64_t parts = ceil_div(length * domain.load_bytes, kPartBytes);
  const std::int64_t split = std::min<std::int64_t>(floor_pow2(parts), kPortableClusterBlocks);
  if (length <= kLongestInRegisters || parts < 4) {
    if (!shifts) return false;
    read_row_again(domain, target, given);
  } else if (target.max_cluster_blocks < kPortableClusterBlocks || domain.reduces_across_rows ||
             length * domain.reloaded_bytes > split * target.shared_bytes_per_sm / 3) {
    return false;
  } else {
    given.push_back({0, "split", std::to_string(split)});
    given.push_back({0, "threads", parts > split ? "512" : "256"});
  }
  given.push_back({0, "residency", shifts ? "none" : "shared"});
  return shifts;
}

}  // namespace

std::int64_t order_length(std::int64_t length) {
  return round_up(length, std::max<std::int64_t>(floor_pow2(length - 1) / 4, 1));
}

Settings order_knobs(const Group& group, const Target& target) {
  require_one_order(group.columns());
  const Domain domain = stand_in(group);
  const bool is_whole = is_multiple(group.columns(), kOrderVector);
  bool shifts = !is_whole && suits_shifted_vectors(group, domain);
  std::vector<Override> given = {{0, "lanes", "columns"}, {0, "tile", "false"}};
  if (domain.is_lockstep()) {
    given.push_back({0, "split", "1"});
  } else if (domain.passes == 1) {
    share_long_row(domain, target, given);
  } else {
    shifts = order_passes(domain, target, shifts, given);
  }
  const std::int64_t widest =
      std::min<std::int64_t>(kOrderVector, kVectorBytes / domain.widest_bytes);
  given.push_back({0, "vector", std::to_string(is_whole || shifts ? widest : 1)});
  ScheduleDraft draft(given);
  choose_schedule(domain, target, draft);
  const Settings all = every_knob(draft.get());
  Settings knobs;
  for (const char* name :
       {"lanes", "tile", "vector", "threads", "unroll", "split", "finish", "rfactor"})
    knobs[name] = all.at(name);
  if (domain.passes == 1) return knobs;
  return merged(knobs, {{"residency", all.at("residency")}, {"online", all.at("online")}});
}

}  // namespace kw
