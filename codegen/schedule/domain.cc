#include "codegen/schedule/domain.h"

#include <algorithm>
#include <cstdlib>

#include "codegen/schedule/arrange.h"
#include "codegen/schedule/passes.h"
#include "support/arithmetic.h"

namespace kw {
namespace {

bool varies(const std::vector<Run>& runs) { return runs.size() > 1 || runs[0].stride != 0; }

bool are_multiples(std::span<const Run> runs, int width) {
  return std::ranges::all_of(runs, [&](const Run& run) { return run.stride % width == 0; });
}

}  // namespace

Footprint::Footprint(const Access& access, const std::vector<Dim>& dims) : offset(access.offset) {
  for (std::size_t d = 0; d < dims.size(); ++d) {
    (dims[d].is_column ? columns : rows).push_back({dims[d].extent, access.strides[d]});
    if (!dims[d].is_column) row_strides.push_back(access.strides[d]);
  }
  for (std::vector<Run>* runs : {&rows, &columns}) {
    *runs = merge_runs(*runs);
    if (runs->empty()) runs->emplace_back();
  }
}

bool Footprint::varies_by_row() const { return varies(rows); }
bool Footprint::varies_by_column() const { return varies(columns); }
bool Footprint::has_unit_columns() const { return columns.size() == 1 && columns[0].stride == 1; }

bool Footprint::is_dense() const {
  return has_unit_columns() && rows.size() == 1 && rows[0].stride == columns[0].extent;
}

bool Footprint::is_transposed() const {
  return rows.back().stride == 1 && std::abs(columns.back().stride) > 1;
}

bool Footprint::is_vector(Lanes lanes, int width) const {
  const std::span<const Run> runs = along(lanes);
  return runs.back().stride == 1 && runs.back().extent % width == 0 && offset % width == 0 &&
         are_multiples(runs.first(runs.size() - 1), width) &&
         are_multiples(lanes == Lanes::rows ? columns : rows, width);
}

Domain::Domain(const Group& group)
    : rows(group.rows()), columns(group.columns()), lead(leading_access(group), group.dims) {
  const Access& leading = leading_access(group);
  const auto add_access = [&](const Access& access, DType dtype, int& bytes) {
    reach = std::max(reach, reach_of(access, group.dims));
    if (const Footprint footprint(access, group.dims); footprint.is_transposed()) {
      transposed_run = std::max(transposed_run, footprint.rows.back().extent);
      transposed_bytes += size_of(dtype);
    }
    if (&access == &leading) widest_bytes = std::max(widest_bytes, size_of(dtype));
    if (2 * distinct_elements(access, group.dims) <= rows * columns) return;
    bytes += size_of(dtype);
    widest_bytes = std::max(widest_bytes, size_of(dtype));
  };
  const std::vector<ValuePlace> places = place_values(group);
  for (ValueId id = 0; id < places.size(); ++id) {
    const Value& value = group.values[id];
    stages = std::max(stages, places[id].stage);
    if (const auto* load = value.as<Value::Load>()) {
      add_access(load->access, value.dtype, load_bytes);
      has_column_operand |= places[id].varies_by_column && !places[id].varies_by_row;
    } else if (const auto* state = value.as<Value::State>()) {
      has_heavy_state |= state->reducer.fields().size() > 1;
      reduces_across_rows |= state->across_rows;
      if (!state->across_rows) state_bytes += state->reducer.bytes();
    }
  }
  for (const Store& store : group.stores) {
    add_access(store.access, group.values[store.value].dtype, store_bytes);
  }

  const Passes keeping = plan_passes(group, true);
  passes = static_cast<int>(keeping.passes.size());
  held_bytes = keeping.held_bytes;
  for (const ValueId id : plan_passes(group, false).reloaded) {
    if (places[id].varies_by_row || rows == 1) reloaded_bytes += size_of(group.values[id].dtype);
  }
}

Peeling::Peeling(const Domain& domain, const Schedule& schedule) {
  const int width = schedule.column_vector();
  const Footprint& lead = domain.lead;
  has_head = lead.has_unit_columns() && domain.columns >= 2 * width &&
             (lead.offset % width != 0 || !are_multiples(lead.rows, width));
  const int rest = static_cast<int>(domain.columns % width);
  most_body = domain.columns - rest;
  // A head longer than the rest takes a whole vector's columns from the body.
  least_body = has_head && rest < width - 1 ? most_body - width : most_body;
  edge_columns = static_cast<int>(domain.columns - least_body);
}

std::int64_t iteration_count(const Domain& domain, const Schedule& schedule) {
  return ceil_div(Peeling(domain, schedule).most_body, schedule.tile_columns() * schedule.split);
}

std::int64_t slot_count(const Domain& domain, const Schedule& schedule) {
  const std::int64_t whole_iterations = iteration_count(domain, schedule) - 1;
  const std::int64_t rest = Peeling(domain, schedule).most_body -
                            whole_iterations * schedule.tile_columns() * schedule.split;
  return whole_iterations * schedule.unroll + ceil_div(std::min(rest, schedule.tile_columns()),
                                                       schedule.tile_columns() / schedule.unroll);
}

}  // namespace kw
