#include "codegen/lower/thread_map.h"

#include <algorithm>

#include "codegen/schedule/legality.h"
#include "codegen/schedule/lockstep.h"
#include "support/arithmetic.h"

namespace kw::kir {
namespace {

/// Splits a coordinate into one that changes fastest, below `inner`, and one below `outer`.
std::pair<Expr, Expr> split_coordinate(const Expr& whole, const Extent& inner,
                                       const Extent& outer) {
  if (outer == 1) return {inner == 1 ? Expr(0) : whole, 0};
  return {whole % inner, whole / inner};
}

}  // namespace

Expr Columns::column(const Expr& slot) const {
  if (const auto* known = step.as<Integer>()) return first + slot * known->value;
  return select(equal(slot, 0), first, first + step);
}

ThreadMap::ThreadMap(FunctionBuilder& builder, const PlannedLaunch& launch, const Target& target,
                     MathMode math, const Expr& thread, const Expr& block)
    : builder(builder),
      group(launch.group),
      domain(launch.domain),
      schedule(launch.schedule),
      target(target),
      math(math),
      peeling(domain, schedule),
      transfers(group, domain, schedule),
      thread(thread),
      body_end_(peeling.body) {
  const bool along_columns = schedule.lanes == Lanes::columns;
  if (along_columns) {
    std::tie(member, team) = split_coordinate(thread, schedule.threads, schedule.teams);
  } else {
    std::tie(team, member) = split_coordinate(thread, schedule.teams, schedule.threads);
  }
  // Blocks that start together should touch neighbouring memory, but a cluster's must be adjacent.
  const Extent tiles =
      schedule.blocks > 0 ? grid_blocks(domain, schedule) : row_tiles(domain, schedule);
  const Extent parts = row_parts(domain, schedule);
  if (along_columns || finishes_by(Finish::cluster, domain, schedule)) {
    // A batch that fits one tile has the same code as a larger one.
    std::tie(part, first_tile) =
        split_coordinate(block, parts, domain.rows.is_fixed() ? tiles : domain.rows);
  } else {
    std::tie(first_tile, part) = split_coordinate(block, tiles, parts);
  }
  if (schedule.reverse) {
    first_tile = Expr(tiles - 1) - first_tile;
    if (domain.stages == 0) part = Expr(parts - 1) - part;
  }
  member = builder.let("member", member);
  team = builder.let("team", team);
  part = builder.let("part", part);
  first_tile = builder.let("tile", first_tile);
}

void ThreadMap::enter_tile(const Expr& tile) {
  rows_ = {builder.let("tile_start", tile * schedule.tile_step()),
           builder.let("row_in_tile", team * (schedule.row_vector() *
                                              (schedule.share > 0 ? schedule.row_unroll : 1)))};
  find_head();
}

void ThreadMap::peel() {
  peeling = Peeling(domain, schedule, true);
  transfers.peel();
  find_head();
}

void ThreadMap::find_head() {
  if (!peeling.has_head) return;
  const int width = schedule.vector;
  const Expr start = domain.lead.offset + offset_along(domain.lead.rows, row(0));
  head_ = builder.let("head", (width - start % width) % width);
  body_end_ =
      builder.let("body_end", head_ + (domain.columns - peeling.margin - head_) / width * width);
}

void ThreadMap::end_rows_at(const Expr& length) {
  ends_early_ = true;
  body_end_ = builder.let(
      "row_end", convert(at_most(length, convert(body_end_, DType::i64)), builder.index()));
}

Expr ThreadMap::row_in_tile(const Expr& slot) const {
  return rows_.first_in_tile +
         slot * (schedule.row_vector() * (schedule.share > 0 ? 1 : schedule.teams));
}

Expr ThreadMap::has_row(const Expr& slot) const {
  if (is_multiple(domain.rows, schedule.tile_rows()) && schedule.halo == 0) return boolean(true);
  return less(rows_.tile_start + row_in_tile(slot), domain.rows);
}

Expr ThreadMap::stores_row(const Expr& slot, const Expr& into_run) const {
  if (schedule.halo == 0) return has_row(slot);
  const Expr run_start = row_in_tile(slot) - into_run;
  return both(both(has_row(slot), less(run_start, schedule.tile_step())),
              either(less(-1, run_start), equal(rows_.tile_start, 0)));
}

Expr ThreadMap::row(const Expr& slot) const {
  const Expr row = rows_.tile_start + row_in_tile(slot);
  return has_row(slot).is_true() ? row : at_most(row, domain.rows - schedule.row_vector());
}

Expr ThreadMap::may_load(const Value::Load& load, const Expr& slot) const {
  if (std::ranges::count(group.stores, load.buffer, &Store::buffer) == 0) return boolean(true);
  if (varies_along(load.access, group.dims, true)) return has_row(slot);
  // Any block may draw the last ticket, and the ticket orders the loads of the others before it.
  const Expr may_store =
      finishes_by(Finish::ticket, domain, schedule) ? boolean(true) : equal(part, 0);
  return both(has_row(slot), both(equal(member, 0), may_store));
}

Expr ThreadMap::row_element(const Point& point) const {
  return schedule.lanes == Lanes::rows ? point.element : 0;
}

Expr ThreadMap::column_element(const Point& point) const {
  return schedule.lanes == Lanes::columns ? point.element : 0;
}

Expr ThreadMap::position(const Access& access, const Columns& columns, const Point& point) const {
  const Footprint footprint(access, group.dims);
  // The offsets within a vector are constants wherever they are the same for all vectors.
  const auto along = [](const std::vector<Run>& runs, const Expr& first, const Expr& element,
                        int width) {
    const auto grouped = runs.size() > 1 && width > 1 ? group_runs(runs, width) : std::nullopt;
    if (!grouped) return offset_along(runs, first + element);
    return offset_along(grouped->outer, first / width) + offset_along(grouped->inner, element);
  };
  return footprint.offset +
         along(footprint.rows, row(point.row_slot), row_element(point), schedule.row_vector()) +
         along(footprint.columns, columns.column(point.column_slot), column_element(point),
               peeling.has_head ? 1 : columns.width);
}

Expr ThreadMap::phase(const Access& access, const Columns& columns, const Point& point,
                      int period) const {
  const std::vector<Run> runs = Footprint(access, group.dims).columns;
  const bool is_fixed = schedule.lanes == Lanes::rows && runs.size() == 1 &&
                        runs[0].stride.least() > 0 &&
                        is_multiple(schedule.threads * runs[0].stride, period);
  return position(access, is_fixed ? Columns{member} : columns, point) % period;
}

void ThreadMap::for_each_row(const std::function<void(Expr, Expr)>& body) const {
  builder.unrolled("r", schedule.row_unroll, [&](const Expr& r) {
    builder.unrolled("e", schedule.row_vector(), [&](const Expr& e) { body(r, e); });
  });
}

Expr ThreadMap::first_column() const {
  const Expr start = head_ + part * schedule.tile_columns();
  if (!domain.is_lockstep()) return start + member * schedule.column_vector();
  const int lanes = slot_step() / schedule.column_vector();
  return start + member / lanes * (slot_step() * schedule.unroll) +
         member % lanes * schedule.column_vector();
}

int ThreadMap::slot_step() const {
  if (!domain.is_lockstep()) return schedule.threads * schedule.column_vector();
  return schedule.lanes == Lanes::rows ? 1 : lanes_in_warp(schedule, target) * schedule.vector;
}

int ThreadMap::lockstep_slots() const {
  const Extent covered = row_parts(domain, schedule) * schedule.tile_columns();
  const bool is_whole =
      peeling.body == covered || (covered.is_fixed() && is_multiple(peeling.body, covered));
  return is_whole && !peeling.has_head ? schedule.unroll : 0;
}

Columns ThreadMap::iteration_at(const Expr& first, const Expr& iteration,
                                std::int64_t sure_slots) const {
  Columns columns{first, slot_step(), schedule.unroll, schedule.column_vector(), {}, iteration};
  if (sure_slots >= columns.slots) return columns;
  columns.valid = builder.declare_lists("valid", scalar(DType::boolean), {}, columns.slots).at({});
  builder.unrolled("u", columns.slots, [&](const Expr& u) {
    const Expr is_sure = sure_slots > 0 ? less(u, sure_slots) : boolean(false);
    builder.assign(columns.valid[u], either(is_sure, less(columns.column(u), body_end_)));
  });
  return columns;
}

Columns ThreadMap::only_iteration() const {
  if (domain.is_lockstep())
    return iteration_at(builder.let("column", first_column()), 0, lockstep_slots());
  const bool fills_parts =
      !peeling.has_head && peeling.body == row_parts(domain, schedule) * schedule.tile_columns();
  const std::int64_t last_part =
      fills_parts ? schedule.tile_columns()
                  : peeling.least_body - (schedule.split - 1) * schedule.tile_columns();
  return iteration_at(builder.let("column", first_column()), 0,
                      last_part / (schedule.threads * schedule.column_vector()));
}

void ThreadMap::for_each_iteration(const std::function<void(const Columns&)>& body) const {
  if (iteration_count(domain, schedule) == 1) {
    body(only_iteration());
    return;
  }
  const std::int64_t stride = schedule.tile_columns() * schedule.split;
  if (domain.is_lockstep()) {
    builder.loop("iteration", 0, ceil_quotient(peeling.body, stride), 1,
                 [&](const Expr& iteration) {
                   body(iteration_at(builder.let("column", first_column() + iteration * stride),
                                     iteration, lockstep_slots()));
                 });
    return;
  }
  const std::int64_t last_slot = schedule.tile_columns() / schedule.unroll * (schedule.unroll - 1);
  const Expr column = builder.declare("column", first_column());
  const Expr iteration = (column - head_) / stride;
  builder.advance(column, body_end_ - last_slot, stride,
                  [&] { body(iteration_at(column, iteration, schedule.unroll)); });
  const bool all_are_whole = peeling.least_body == peeling.body.least() &&
                             is_multiple(peeling.body, schedule.tile_columns());
  if ((all_are_whole && !ends_early_) || schedule.unroll == 1) return;
  builder.when(less(column, body_end_), [&] { body(iteration_at(column, iteration, 1)); });
}

std::optional<Columns> ThreadMap::edges() const {
  if (peeling.edge_columns == 0) return {};
  const Expr body = builder.let("body", body_end_ - head_);
  const auto column_of = [&](const Expr& edge) {
    return peeling.has_head ? select(less(edge, head_), edge, edge + body) : edge + body;
  };
  Columns columns{.first = builder.let("edge", column_of(member)),
                  .slots = static_cast<int>(ceil_div(peeling.edge_columns, schedule.threads))};
  if (columns.slots > 1) {
    columns.step = builder.let("edge_step", column_of(member + schedule.threads) - columns.first);
  }
  columns.valid =
      builder.declare_lists("on_edge", scalar(DType::boolean), {}, columns.slots).at({});
  builder.unrolled("u", columns.slots, [&](const Expr& u) {
    builder.assign(columns.valid[u], both(equal(part, 0), less(columns.column(u), domain.columns)));
  });
  return columns;
}

}  // namespace kw::kir
