// Chains. The results of a `top_k` are k to a row, and so have no place in a group whose columns
// are its terms. What uses them is a launch of its own to fusion and to the lowering, but shares
// the kernel: it gives each row to the same team, and a block goes on to it after a barrier. So
// anything that keeps to its rows can follow, such as a softmax, a gather, a scan or another
// `top_k`.

#include "codegen/schedule/chain.h"

#include <algorithm>
#include <string>

#include "codegen/schedule/in_place.h"
#include "support/arithmetic.h"

namespace kw {
namespace {

bool selects(const Group& group) {
  return std::ranges::any_of(group.all<Value::State>(),
                             [](const Value::State& state) { return state.reducer.k != 0; });
}

bool reads_result_of(const Group& reader, const Group& writer) {
  return std::ranges::any_of(reader.all<Value::Load>(), [&](const Value::Load& load) {
    return std::ranges::count(writer.stores, load.buffer, &Store::buffer) != 0;
  });
}

/// The strides between rows, if the access keeps each row to a run of `pitch` elements.
std::optional<Extents> owned_rows(const Access& access, const Group& group, const Extent& pitch) {
  Access within = access;
  for (std::size_t d = 0; d < group.dims.size(); ++d) {
    if (!group.dims[d].is_column) within.strides[d] = 0;
  }
  const auto [first, last] = range_of(within, group.dims);
  if (first.least() < 0 || !surely_less(last, pitch)) return {};
  Extents runs;
  for (const Run& run : Footprint(access, group.dims).rows) {
    if (divide_terms(run.stride, pitch).second != 0) return {};
    runs.insert(runs.end(), {run.extent, run.stride});
  }
  return runs;
}

}  // namespace

void put_followers_next(FusedGraph& fused) {
  constexpr std::ptrdiff_t kFurthest = 16;
  std::vector<Group>& groups = fused.groups;
  for (auto head = groups.begin(); head != groups.end(); ++head) {
    if (!selects(*head)) continue;
    auto end = head + 1;
    for (auto next = end; next != groups.end() && next - head <= kFurthest; ++next) {
      const auto is_read = [&](const Group& writer) { return reads_result_of(*next, writer); };
      if (std::any_of(head, end, is_read) && std::none_of(end, next, is_read) &&
          !overwrites_input(*next, fused.overwrites) && next->all<Value::Placed>().empty()) {
        std::rotate(end++, next, next + 1);
      }
    }
  }
}

std::span<const PlannedLaunch> open_chain(std::span<const PlannedLaunch> launches) {
  // The compiler's time grows faster than the code.
  constexpr std::size_t kLongest = 8;
  for (std::size_t count = 1; count <= std::min(launches.size(), kLongest); ++count) {
    const auto chain = launches.last(count);
    if (!chain[0].is_chained) return chain[0].domain.top_k != 0 ? chain : chain.first(0);
  }
  return {};
}

std::vector<Settings> chaining_knobs(std::span<const PlannedLaunch> chain, const Group& group,
                                     const Target& target) {
  constexpr std::int64_t kMostSlots = 4;
  constexpr std::int64_t kMostEach = 32;
  if (std::ranges::none_of(
          chain, [&](const PlannedLaunch& link) { return reads_result_of(group, link.group); }))
    return {};
  const PlannedLaunch& head = chain[0];
  const Schedule& s = head.schedule;
  const Domain domain(group);
  const auto [length, rest] = divide_terms(domain.rows * domain.columns, head.domain.rows);
  if (rest != 0 || !length.is_fixed() || length.hint() >= 1 << 30) return {};
  const std::int64_t columns = length.hint();
  // Rows that are long, and longer than the first's, would be left to too few threads, unless those
  // fill the device.
  if (columns > std::max<std::int64_t>(head.domain.columns.hint(), kMostEach * s.threads) &&
      head.domain.rows.hint() * s.threads < target.resident_warps() * target.warp_width)
    return {};

  Settings knobs = every_knob(s);
  for (const char* free : {"residency", "online", "streaming"}) knobs.erase(free);
  if (domain.stages == 0 && !domain.is_lockstep()) knobs["columns"] = std::to_string(columns);
  std::vector<Settings> choices;
  for (std::int64_t vector = std::min<std::int64_t>(floor_pow2(ceil_div(columns, s.threads)),
                                                    kVectorBytes / domain.widest_bytes);
       vector > 0; vector /= 2) {
    const std::int64_t slots = ceil_div(columns, vector * s.threads);
    knobs["vector"] = std::to_string(vector);
    knobs["unroll"] = std::to_string(std::min(slots, kMostSlots));
    if (domain.passes > 1) knobs["residency"] = slots <= kMostSlots ? "registers" : "none";
    choices.push_back(knobs);
  }
  return choices;
}

bool can_follow(std::span<const PlannedLaunch> chain, const PlannedLaunch& launch,
                std::span<const Buffer> buffers) {
  // What a kernel may have with no further ado, on every target.
  constexpr std::int64_t kMostSharedBytes = 32 * 1024;
  const Extent& rows = chain[0].domain.rows;
  const auto blocks_of = [](const Schedule& s) {
    return std::tuple(s.lanes, s.threads, s.teams, s.row_unroll, s.split, s.tile, s.blocks, s.share,
                      s.reverse, s.overlap);
  };
  if (blocks_of(launch.schedule) != blocks_of(chain[0].schedule) || launch.domain.rows != rows ||
      launch.domain.scatters)
    return false;

  std::int64_t shared_bytes = launch.work.shared_bytes;
  for (const PlannedLaunch& link : chain) {
    shared_bytes += link.work.shared_bytes;
    for (const Value& value : launch.group.values) {
      if (!value.is<Value::Load>() || rows == 1) continue;
      const auto store = std::ranges::find(link.group.stores, value.load().buffer, &Store::buffer);
      if (store == link.group.stores.end()) continue;
      const auto [pitch, rest] = divide_terms(buffers[store->buffer].extent(), rows);
      if (rest != 0 || (value.load().is_partial && value.load().indirection)) return false;
      // A gather's offset cannot leave the row, or in the last row it would leave the buffer.
      const auto read =
          owned_rows(direct_part(*value.access(), value.indirection()), launch.group, pitch);
      if (!read || read != owned_rows(store->access, link.group, pitch)) return false;
    }
  }
  return shared_bytes <= kMostSharedBytes;
}

}  // namespace kw
