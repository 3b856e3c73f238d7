#include "codegen/schedule/domain.h"

#include <algorithm>
#include <cstdlib>
#include <ranges>

#include "codegen/schedule/arrange.h"
#include "codegen/schedule/masks.h"
#include "codegen/schedule/passes.h"
#include "support/arithmetic.h"

namespace kw {
namespace {

bool varies(const std::vector<Run>& runs) { return runs.size() > 1 || runs[0].stride != 0; }

bool are_multiples(std::span<const Run> runs, int width) {
  return std::ranges::all_of(runs, [&](const Run& run) { return is_multiple(run.stride, width); });
}

bool is_stray(const Footprint& footprint, const Footprint& lead, int width) {
  return footprint.has_unit_columns() && !footprint.is_in_step_with(lead, width);
}

int margin_of(const Domain& domain, const Schedule& schedule, bool has_head) {
  // The ends of shorter rows would be much of their work, and need more threads than they have.
  constexpr std::int64_t kShortRow = 256;
  constexpr int kLeastThreads = 32;
  const bool shifts =
      domain.may_peel ? has_head && domain.has_stray_load
                      : !is_multiple(domain.columns, kOrderVector) && !domain.reduces_across_rows;
  return shifts && domain.columns.least() > kShortRow && schedule.threads >= kLeastThreads &&
                 schedule.column_vector() <= kVectorBytes && domain.scan_bytes == 0
             ? schedule.column_vector() - 1
             : 0;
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
  constexpr std::int64_t kFurthestRows = 8;
  const std::int64_t step = std::abs(rows.back().stride.hint());
  if (step == 0 || step > kFurthestRows || !rows.back().stride.is_fixed()) return false;
  // A few columns may lie between two rows, as the channels of a pixel do.
  std::int64_t between = 1;
  for (const Run& run : std::views::reverse(columns)) {
    if (std::abs(run.stride.hint()) > step) return between <= step;
    between *= run.extent.hint();
  }
  return false;
}

bool Footprint::is_vector(Lanes lanes, int width) const {
  const std::span<const Run> runs = along(lanes);
  return runs.back().stride == 1 && is_multiple(runs.back().extent, width) &&
         is_multiple(offset, width) && are_multiples(runs.first(runs.size() - 1), width) &&
         are_multiples(lanes == Lanes::rows ? columns : rows, width);
}

bool Footprint::is_in_step_with(const Footprint& other, int width) const {
  const auto in_step = [&](const Extent& a, const Extent& b) { return is_multiple(a - b, width); };
  return in_step(offset, other.offset) &&
         std::ranges::equal(row_strides, other.row_strides, in_step);
}

Domain::Domain(const Group& group)
    : rows(group.rows()), columns(group.columns()), lead(leading_access(group), group.dims) {
  may_peel = !group.is_batch_invariant;
  const Access& leading = leading_access(group);
  most_elements = distinct_elements(leading, group.dims).hint();
  const auto add_access = [&](const Access& access, DType dtype, int& bytes, bool is_plain) {
    reach = std::max(reach, reach_of(access, group.dims));
    if (const Footprint footprint(access, group.dims); footprint.is_transposed() && is_plain) {
      transposed_run = std::max(transposed_run, footprint.rows.back().extent.hint());
      transposed_bytes += size_of(dtype);
    }
    if (&access == &leading) widest_bytes = std::max(widest_bytes, size_of(dtype));
    if (2 * distinct_elements(access, group.dims).hint() <= most_elements) return;
    bytes += size_of(dtype);
    widest_bytes = std::max(widest_bytes, size_of(dtype));
  };
  for (const Dim& dim : group.dims) batches *= dim.is_batch ? dim.extent.hint() : 1;
  const std::vector<ValuePlace> places = place_values(group);
  for (ValueId id = 0; id < places.size(); ++id) {
    const Value& value = group.values[id];
    stages = std::max(stages, places[id].stage);
    if (const auto* load = value.as<Value::Load>()) {
      add_access(load->access, value.dtype, load_bytes, load->is_plain());
      has_stray_load |= load->is_plain() && is_stray(Footprint(load->access, group.dims), lead,
                                                     kVectorBytes / size_of(value.dtype));
      has_column_operand |= places[id].varies_by_column && !places[id].varies_by_row;
    } else if (value.is<Value::Scan>()) {
      scan_bytes = std::max(scan_bytes, size_of(value.dtype));
    } else if (const auto* state = value.as<Value::State>()) {
      top_k = std::max(top_k, state->reducer.k);
      has_heavy_state |= state->reducer.fields().size() > 1;
      reduces_across_rows |= state->across_rows;
      if (!state->across_rows) state_bytes += state->reducer.bytes();
    }
  }
  for (const Store& store : group.stores) {
    add_access(store.access, group.values[store.value].dtype, store_bytes,
               indirection_of(store, group) == nullptr);
  }

  is_ragged = find_row_length(group).has_value();
  scatters = std::ranges::any_of(group.values, &Value::is<Value::Placed>);

  const Passes keeping = plan_passes(group, true);
  passes = static_cast<int>(keeping.passes.size());
  held_bytes = keeping.held_bytes;
  for (const ValueId id : plan_passes(group, false).reloaded) {
    if (places[id].varies_by_row || rows == 1) reloaded_bytes += size_of(group.values[id].dtype);
  }
}

Domain at_hints(Domain domain) {
  Footprint& lead = domain.lead;
  for (Extent* extent : {&domain.rows, &domain.columns, &lead.offset}) *extent = extent->hint();
  for (Extent& stride : lead.row_strides) stride = stride.hint();
  for (std::vector<Run>* runs : {&lead.rows, &lead.columns}) {
    for (Run& run : *runs) run = {run.extent.hint(), run.stride.hint()};
  }
  return domain;
}

Peeling::Peeling(const Domain& domain, const Schedule& schedule, bool is_unordered) {
  const int width = schedule.column_vector();
  const Footprint& lead = domain.lead;
  has_head = (domain.may_peel || is_unordered) && lead.has_unit_columns() &&
             domain.columns.least() >= 2 * width &&
             (!is_multiple(lead.offset, width) || !are_multiples(lead.rows, width));
  margin = margin_of(domain, schedule, has_head);
  const Extent columns = domain.columns - margin;
  const bool is_whole = is_multiple(columns, width);
  const Extent rest = is_whole ? Extent(0) : columns % width;
  body = is_whole ? columns : columns / width * width;
  // A head longer than the rest takes a whole vector's columns from the body.
  const bool loses_vector = has_head && rest.least() < width - 1;
  most_body = body.most();
  least_body = body.least() - (loses_vector ? width : 0);
  edge_columns = margin + static_cast<int>(
                              loses_vector ? std::min<std::int64_t>(rest.most(), width - 2) + width
                                           : rest.most());
}

bool peels_last_pass(const Domain& domain, const Schedule& schedule) {
  return !domain.may_peel && domain.passes > domain.stages && !domain.is_lockstep() &&
         schedule.residency == Residency::none && schedule.row_unroll == 1 &&
         Peeling(domain, schedule).margin > 0;
}

Extent row_parts(const Domain& domain, const Schedule& schedule) {
  if (domain.columns.is_fixed() || domain.stages > 0 || schedule.split == 1 ||
      iteration_count(domain, schedule) > 1) {
    return schedule.split;
  }
  return ceil_quotient(Peeling(domain, schedule).body, schedule.tile_columns());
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
