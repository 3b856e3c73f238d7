// Scans. A warp scans its chunk of an iteration by shuffles, and the chunks' totals meet in shared
// memory. What came before is a carry from the last iteration or, where blocks share a row, is
// looked up on a board in global memory (prelude/scan.cuh).
#include "codegen/lower/scanner.h"

#include "codegen/lower/combine.h"
#include "codegen/schedule/legality.h"
#include "codegen/schedule/lockstep.h"

namespace kw::kir {

Scanner::Scanner(const ThreadMap& map, const Value::Scan& scan)
    : map_(map),
      builder_(map.builder),
      scan_(scan),
      lanes_(lanes_in_warp(map.schedule, map.target)),
      chunks_(map.schedule.threads / lanes_) {
  if (iteration_count(map.domain, map.schedule) == 1) return;
  carries_ = builder_.declare_array("carry", state(scan.reducer),
                                    {map.schedule.row_unroll, map.schedule.row_vector()});
  map.for_each_row([&](const Expr& r, const Expr& e) {
    builder_.assign(carries_.at({r, e}), identity_of(scan.reducer));
  });
}

Expr Scanner::total_of_first(const Expr& totals, const Expr& row, const Expr& count) const {
  const std::int64_t rows = map_.schedule.tile_rows();
  return call("kw_total_of_first", state(scan_.reducer),
              {address(totals[row]), count, identity_of(scan_.reducer)}, {chunks_, rows});
}

Expr Scanner::look_back(const Expr& totals) const {
  const Schedule& schedule = map_.schedule;
  const int warp = map_.target.warp_width;
  const Type type = state(scan_.reducer);
  const Expr earlier = builder_.declare_shared("earlier_parts", type, {schedule.tile_rows()});
  const Extent parts = row_parts(map_.domain, schedule);
  const Expr board = builder_.write_to(*scan_.board);
  builder_.loop(
      "row", map_.thread / warp, schedule.tile_rows(), schedule.block_threads() / warp,
      [&](const Expr& row) {
        const Expr start = (map_.rows().tile_start + row) * board_pitch(scan_.reducer, parts) + 1;
        const Expr before = builder_.let(
            "before", call("kw_look_back", type,
                           {board + start, total_of_first(totals, row, chunks_), map_.part, parts,
                            map_.thread % warp, identity_of(scan_.reducer)},
                           {warp}));
        builder_.when(equal(map_.thread % warp, 0), [&] { builder_.assign(earlier[row], before); });
      });
  builder_.barrier();
  return earlier;
}

void Scanner::run(const Array& terms, const Columns& columns) const {
  const Schedule& schedule = map_.schedule;
  const Type type = state(scan_.reducer);
  const Expr identity = identity_of(scan_.reducer);
  const bool along_columns = schedule.lanes == Lanes::columns;
  const int first_bit = along_columns ? 1 : schedule.teams;
  const Array own =
      builder_.declare_array("chunk_total", type, {schedule.row_unroll, schedule.row_vector()});
  map_.for_each_row([&](const Expr& r, const Expr& e) {
    builder_.assign(
        own.at({r, e}),
        call("kw_scan_lanes", type, {terms.at({r, e}), identity, map_.thread},
             {along_columns ? columns.width : columns.slots, first_bit, first_bit * lanes_}));
  });
  const bool meets = chunks_ > 1 || scan_.board;
  if (!meets && !carries_.variable) return;

  const Expr chunk = builder_.let("chunk", chunks_ == 1 ? 0 : map_.member / lanes_);
  const std::int64_t rows = schedule.tile_rows();
  // Iterations take turns at two banks, so that one barrier does for each.
  const Expr bank = carries_.variable ? columns.iteration % 2 * (chunks_ * rows) : 0;
  Expr totals;
  Expr earlier;
  if (meets) {
    totals = builder_.declare_shared("chunk_totals", type,
                                     {(carries_.variable ? 2 : 1) * chunks_ * rows});
    builder_.when(equal(map_.member % lanes_, 0), [&] {
      map_.for_each_row([&](const Expr& r, const Expr& e) {
        builder_.assign(totals[bank + chunk * rows + map_.row_in_tile(r) + e], own.at({r, e}));
      });
    });
    builder_.barrier();
    if (scan_.board) earlier = look_back(totals);
  }
  map_.for_each_row([&](const Expr& r, const Expr& e) {
    const Expr row = map_.row_in_tile(r) + e;
    const Expr before =
        builder_.declare("before", meets ? total_of_first(totals, bank + row, chunk) : identity);
    if (earlier) builder_.evaluate(method(before, "merge", {}, {earlier[row]}));
    if (carries_.variable) {
      const Expr carry = carries_.at({r, e});
      builder_.evaluate(method(before, "merge", {}, {carry}));
      builder_.evaluate(
          method(carry, "merge", {},
                 {meets ? total_of_first(totals, bank + row, chunks_) : own.at({r, e})}));
    }
    builder_.evaluate(call("kw_scan_from", {}, {terms.at({r, e}), before}));
  });
}

Expr block_in_order(FunctionBuilder& builder, const Group& group, const Expr& thread,
                    const Expr& block) {
  const std::vector<BufferId> boards = boards_of(group);
  if (boards.empty()) return block;
  for (const BufferId board : boards) builder.mark_shared_with_others(board);
  const Expr drawn = builder.declare_shared("drawn", scalar(builder.index()), {1})[0];
  builder.when(equal(thread, 0), [&] {
    builder.assign(drawn,
                   call("kw_draw_number", scalar(builder.index()), {builder.write_to(boards[0])}));
  });
  builder.barrier();
  return drawn;
}

}  // namespace kw::kir
