// Results that are written over inputs. Fusion sends each to scratch, which is always safe. Once
// the schedules are known, this pass drops the scratch wherever no thread can still need an element
// that another has overwritten; the other results are copied by a last launch.

#include "codegen/schedule/in_place.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <string>
#include <utility>

#include "codegen/schedule/passes.h"

namespace kw {
namespace {

bool is_load_of(const Value& value, BufferId buffer) {
  return value.is<Value::Load>() && value.load().buffer == buffer;
}

bool loads(const Group& group, BufferId buffer) {
  return std::ranges::any_of(group.values,
                             [&](const Value& value) { return is_load_of(value, buffer); });
}

/// The one whose result the store is, or null. They are in the order of their scratch buffers.
const Overwrite* find_overwrite(const Store& store, std::span<const Overwrite> overwrites) {
  const auto found = std::ranges::lower_bound(overwrites, store.buffer, {}, &Overwrite::scratch);
  return found != overwrites.end() && found->scratch == store.buffer ? &*found : nullptr;
}

/// Whether `second` uses a result of `first`, or overwrites what `first` reads.
bool must_precede(const Group& first, const Group& second, std::span<const Overwrite> overwrites) {
  return std::ranges::any_of(first.stores,
                             [&](const Store& store) { return loads(second, store.buffer); }) ||
         std::ranges::any_of(second.stores, [&](const Store& store) {
           const Overwrite* overwrite = find_overwrite(store, overwrites);
           return overwrite != nullptr && loads(first, overwrite->input);
         });
}

/// The groups that use a buffer, by their numbers.
struct Users {
  std::vector<std::size_t> readers;
  std::size_t writer = 0;
};

void note_uses(const Group& group, std::size_t number, std::vector<Users>& users) {
  for (const Value::Load& load : group.all<Value::Load>())
    users[load.buffer].readers.push_back(number);
  for (const Store& store : group.stores) users[store.buffer].writer = number;
}

/// Whether a value of a row is needed by other threads than the one that stores the row's results.
bool is_spread(const Group& group, ValueId source) {
  const std::vector<ValuePlace> places = place_values(group);
  std::vector<bool> follows(group.values.size());
  follows[source] = true;
  for (ValueId id = source + 1; id < follows.size(); ++id) {
    const Value& value = group.values[id];
    follows[id] = std::ranges::any_of(value.operands, [&](ValueId from) { return follows[from]; });
    if (follows[id] && (places[id].varies_by_column || value.is<Value::State>())) return true;
  }
  return std::ranges::any_of(group.stores, [&](const Store& store) {
    return follows[store.value] && varies_along(store.access, group.dims, true);
  });
}

bool is_loaded_after(const Group& group, ValueId load, const Store& store) {
  const Passes plan = plan_passes(group, false);
  bool is_stored = false;
  for (const Pass& pass : plan.passes) {
    if (is_stored && std::ranges::count(pass.values, load) != 0) return true;
    is_stored |= std::ranges::count(pass.stores, store.buffer, &Store::buffer) != 0;
  }
  return false;
}

/// Empty if the only thread that needs each element is the one that then stores it. The lowering
/// keeps the other threads away.
std::string hazard_within(const PlannedLaunch& launch, const Overwrite& overwrite) {
  const Group& group = launch.group;
  const Schedule& schedule = launch.schedule;
  const Store& store = *std::ranges::find(group.stores, overwrite.scratch, &Store::buffer);
  const bool is_per_row = !varies_along(store.access, group.dims, true);
  const bool rows_are_shared = schedule.threads > 1 || schedule.split > 1;
  for (ValueId id = 0; id < group.values.size(); ++id) {
    const Value& value = group.values[id];
    if (!is_load_of(value, overwrite.input)) continue;
    if (value.load().access != store.access || !value.load().is_plain() || schedule.halo != 0 ||
        peels_last_pass(launch.domain, schedule) ||
        (schedule.tile && Footprint(value.load().access, group.dims).is_transposed()) ||
        (is_per_row && rows_are_shared && is_spread(group, id))) {
      return "other threads read the old elements";
    }
    if (is_loaded_after(group, id, store)) return "a later pass reads the old elements";
  }
  return "";
}

std::string hazard(const Plan& plan, const Overwrite& overwrite, std::span<const Users> users) {
  const std::size_t writer = users[overwrite.scratch].writer;
  const std::vector<std::size_t>& readers = users[overwrite.input].readers;
  if (!readers.empty() && readers.back() > writer) return "a later launch reads the old elements";
  return hazard_within(plan.launches[writer], overwrite);
}

Group copy_group(const Overwrite& overwrite, const Buffer& input, const std::string& reason) {
  Group group;
  if (input.extent() != 1) group.dims = {{input.extent()}};
  const Access access = axis_index(group.dims, false);
  group.values = {{Value::Load{overwrite.scratch, access}, input.dtype}};
  group.stores = {{overwrite.input, access}};
  group.notes = {
      fmt::format("copies the new {} from scratch: where it is computed, {}", input.name, reason)};
  return group;
}

void rename_buffers(Group& group, std::span<const BufferId> renamed) {
  for (Value& value : group.values) {
    if (auto* load = std::get_if<Value::Load>(&value.node)) load->buffer = renamed[load->buffer];
    if (auto* scan = std::get_if<Value::Scan>(&value.node); scan != nullptr && scan->board)
      scan->board = renamed[*scan->board];
  }
  for (Store& store : group.stores) store.buffer = renamed[store.buffer];
}

}  // namespace

bool overwrites_input(const Group& group, std::span<const Overwrite> overwrites) {
  return std::ranges::any_of(group.stores, [&](const Store& store) {
    return find_overwrite(store, overwrites) != nullptr;
  });
}

void put_readers_first(FusedGraph& fused) {
  std::vector<Group>& groups = fused.groups;
  std::vector<Users> users(fused.buffers.size());
  for (std::size_t i = 0; i < groups.size(); ++i) note_uses(groups[i], i, users);
  // Groups keep their numbers as they move.
  std::vector<std::size_t> number_at(groups.size());
  std::iota(number_at.begin(), number_at.end(), 0);
  std::vector<std::size_t> place_of = number_at;
  for (const auto& [scratch, input] : fused.overwrites) {
    const std::size_t writer = place_of[users[scratch].writer];
    std::size_t last = writer;
    for (const std::size_t reader : users[input].readers) last = std::max(last, place_of[reader]);
    const auto between = std::span(groups).subspan(writer + 1, last - writer);
    if (std::ranges::any_of(between, [&](const Group& later) {
          return must_precede(groups[writer], later, fused.overwrites);
        })) {
      continue;
    }
    for (std::size_t place = writer; place < last; ++place) {
      std::swap(groups[place], groups[place + 1]);
      std::swap(place_of[number_at[place]], place_of[number_at[place + 1]]);
      std::swap(number_at[place], number_at[place + 1]);
    }
  }
}

std::vector<Group> write_in_place(Plan& plan, std::span<const Overwrite> overwrites) {
  std::vector<Users> users(plan.buffers.size());
  for (std::size_t i = 0; i < plan.launches.size(); ++i) {
    note_uses(plan.launches[i].group, i, users);
  }
  std::vector<Group> copies;
  std::vector<BufferId> renamed(plan.buffers.size());
  std::iota(renamed.begin(), renamed.end(), 0);
  for (const Overwrite& overwrite : overwrites) {
    if (const std::string reason = hazard(plan, overwrite, users); reason.empty()) {
      renamed[overwrite.scratch] = overwrite.input;
    } else {
      copies.push_back(copy_group(overwrite, plan.buffers[overwrite.input], reason));
    }
  }
  // Dropping a scratch buffer renumbers those after it, but no input, as inputs come first.
  std::vector<Buffer> kept;
  for (BufferId buffer = 0; buffer < renamed.size(); ++buffer) {
    if (renamed[buffer] != buffer) continue;
    renamed[buffer] = kept.size();
    kept.push_back(std::move(plan.buffers[buffer]));
  }
  plan.buffers = std::move(kept);
  for (PlannedLaunch& launch : plan.launches) rename_buffers(launch.group, renamed);
  for (Group& copy : copies) rename_buffers(copy, renamed);
  return copies;
}

}  // namespace kw
