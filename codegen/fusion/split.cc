#include "codegen/fusion/split.h"

#include <fmt/core.h>

#include <map>
#include <optional>

namespace kw {
namespace {

/// Moves the stores that `moves` picks into a copy of the group, which it returns.
template <class Predicate>
Group take_stores(Group& group, Predicate moves) {
  Group taken{group.dims, group.values};
  std::erase_if(group.stores, [&](const Store& store) {
    if (!moves(store)) return false;
    taken.stores.push_back(store);
    return true;
  });
  return taken;
}

/// Makes rows of the dimensions that the partial states are kept for, and columns of the parts
/// and of what was factored out.
void reshape_for_merging(Group& group, std::span<const Dim> dims, const PartialLayout& layout) {
  std::vector<std::size_t> kept;
  for (std::size_t d = 0; d < group.dims.size(); ++d) {
    if (dims[d].is_column == layout.across_rows) kept.push_back(d);
  }
  group.dims = permuted(group.dims, kept);
  for (Dim& dim : group.dims) dim = {dim.extent, dim.is_factored};
  if (layout.parts > 1 || group.columns() == 1) group.dims.push_back({layout.parts, true});
  for_each_access(group, [&](Access& access) {
    access.strides = permuted(access.strides, kept);
    access.strides.resize(group.dims.size());
  });
}

double loaded_bytes(const Group& group) {
  double bytes = 0;
  for (const Value& value : group.values) {
    if (const auto* load = value.as<Value::Load>()) {
      bytes += static_cast<double>(distinct_elements(load->access, group.dims).hint()) *
               size_of(value.dtype);
    }
  }
  return bytes;
}

}  // namespace

std::pair<Group, Group> split_first_stage(const Group& group, Scratch& scratch) {
  const std::vector<ValuePlace> places = place_values(group);
  const auto is_early_row_value = [&](ValueId id) {
    return places[id].stage == 1 && !places[id].varies_by_column;
  };
  Group first = group;
  Group rest = take_stores(first, [&](const Store& store) {
    return places[store.value].stage > (varies_along(store.access, group.dims, true) ? 0 : 1);
  });

  // What the first launch stores anyway is loaded, where that reads less than computing it again.
  std::map<ValueId, Store> reloaded;
  const auto reload = [&](ValueId id, ValueTable& table) -> std::optional<ValueId> {
    const auto found = reloaded.find(id);
    if (found == reloaded.end()) return {};
    return table.load(found->second.buffer, group.values[id].dtype, found->second.access);
  };
  const auto bytes_of_rest = [&] {
    return loaded_bytes(rewrite_values(rest, [&](ValueId id, ValueTable& table, const auto&) {
      return is_early_row_value(id) ? table.constant(group.values[id].dtype, 0) : reload(id, table);
    }));
  };
  for (const Store& store : first.stores) {
    if (!places[store.value].varies_by_column || indirection_of(store, group) != nullptr) continue;
    const double before = bytes_of_rest();
    if (reloaded.emplace(store.value, store).second && bytes_of_rest() >= before)
      reloaded.erase(store.value);
  }

  std::vector<bool> crosses(places.size());
  for (const Store& store : rest.stores) crosses[store.value] = true;
  for (ValueId id = places.size(); id-- > 0;) {
    if (!crosses[id] || is_early_row_value(id) || reloaded.contains(id)) continue;
    for (const ValueId operand : group.values[id].operands) crosses[operand] = true;
  }
  const Access row = axis_index(group.dims, false);
  rest = rewrite_values(
      rest, [&](ValueId id, ValueTable& table, const auto& /*renamed*/) -> std::optional<ValueId> {
        if (!crosses[id] || !is_early_row_value(id)) return reload(id, table);
        const Value& value = group.values[id];
        const BufferId buffer =
            scratch.add(value.name.empty() ? "reduced" : value.name, value.dtype, group.rows());
        first.stores.push_back({buffer, row, id});
        return table.load(buffer, value.dtype, row);
      });
  return {without_dead_values(std::move(first)), std::move(rest)};
}

std::pair<Group, Group> split_partials(const Group& group, const PartialLayout& layout,
                                       Scratch& scratch) {
  const std::vector<ValuePlace> places = place_values(group);
  Group first = group;
  Group rest = take_stores(first, [&](const Store& store) {
    return layout.across_rows ? places[store.value].after_rows
                              : !varies_along(store.access, group.dims, true);
  });
  const std::vector<Dim> dims =
      layout.across_rows ? with_batches_as_columns(group.dims) : group.dims;
  reshape_for_merging(rest, dims, layout);

  const Extent results = axis_extent(dims, layout.across_rows);
  Access written = axis_index(dims, layout.across_rows);
  Access read;
  for (std::size_t d = 0; d < group.dims.size(); ++d) {
    if (dims[d].is_column == layout.across_rows) read.strides.push_back(written.strides[d]);
  }
  if (layout.parts_innermost) {
    for (Extent& stride : written.strides) stride *= layout.parts;
    for (Extent& stride : read.strides) stride *= layout.parts;
  }
  const Extent part_stride = layout.parts_innermost ? Extent(1) : results;
  read.strides.resize(rest.dims.size(), part_stride);

  rest = rewrite_values(
      rest, [&](ValueId id, ValueTable& table, const auto& /*renamed*/) -> std::optional<ValueId> {
        const auto* state = group.values[id].as<Value::State>();
        if (state == nullptr || state->across_rows != layout.across_rows) return {};
        // A state of one field is just another term.
        Value merged{Value::State{state->reducer, false, state->reducer.fields().size() > 1},
                     state->reducer.dtype};
        for (const auto& [name, identity] : state->reducer.fields()) {
          const BufferId buffer =
              scratch.add(fmt::format("partial_{}_{}", state->reducer.name(), name), identity.dtype,
                          results * layout.parts);
          first.stores.push_back(
              {buffer, written, static_cast<ValueId>(first.values.size()),
               layout.parts > 1 || layout.across_rows ? part_stride : Extent(0)});
          first.values.push_back({Value::Result{name}, identity.dtype, {id}});
          merged.operands.push_back(table.load(buffer, identity.dtype, read));
        }
        return table.add(std::move(merged));
      });
  rest.notes = {
      fmt::format("merges {} partial states of the launch before", to_string(rest.columns()))};
  return {without_dead_values(std::move(first)), std::move(rest)};
}

}  // namespace kw
