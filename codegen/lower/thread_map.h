#pragma once

#include <functional>
#include <optional>

#include "codegen/lower/function_builder.h"
#include "codegen/schedule/plan.h"
#include "codegen/schedule/transfer.h"

namespace kw::kir {

/// The rows of a thread: `row_unroll` slots of `row_vector` neighbours each.
struct Rows {
  /// The first row of the block's tile, and the thread's first within the tile.
  Expr tile_start;
  Expr first_in_tile;
};

/// Columns that a thread works on at once: `slots` vectors of `width`.
struct Columns {
  Expr first = 0;
  Expr step = 0;
  int slots = 1;
  int width = 1;
  /// One flag per slot, set for a prefix of them. Empty if every slot is within the row.
  Expr valid = {};
  /// Which of a thread's iterations along the row this is. Empty for the columns at a row's ends.
  Expr iteration = {};

  Expr column(const Expr& slot) const;
  Expr is_valid(const Expr& slot) const { return valid ? valid[slot] : boolean(true); }
};

/// An element of a thread: a slot along each axis, and its place in the vector.
struct Point {
  Expr row_slot = 0;
  Expr column_slot = 0;
  Expr element = 0;
};

/// Which rows and columns each thread has. Its constructor names the thread's coordinates.
class ThreadMap {
 public:
  /// `block` is the number of the block among those of this launch.
  ThreadMap(FunctionBuilder& builder, const PlannedLaunch& launch, const Target& target,
            MathMode math, const Expr& thread, const Expr& block);

  FunctionBuilder& builder;
  const Group& group;
  const Domain& domain;
  const Schedule& schedule;
  const Target& target;
  const MathMode math;
  Peeling peeling;
  Transfers transfers;

  Expr thread;
  /// The thread's place among those that share a row, and its team's place in the block.
  Expr member;
  Expr team;
  /// The block's place among those that share a row, and its first tile of rows.
  Expr part;
  Expr first_tile;

  /// Moves on to a tile of rows, and finds where their vectors start.
  void enter_tile(const Expr& tile);
  /// From now on, the vectors start where the rows' addresses suit them.
  void peel();
  /// From now on, iterations may leave out the columns from `length` on. It is an i64.
  void end_rows_at(const Expr& length);
  const Rows& rows() const { return rows_; }

  Expr row_in_tile(const Expr& slot) const;
  Expr has_row(const Expr& slot) const;
  /// Whether the slot is this tile's to store. With a halo, the tile that has the first row of an
  /// aligned run stores it all, and the slot is `into_run` rows past that one.
  Expr stores_row(const Expr& slot, const Expr& into_run = 0) const;
  /// A slot past the last row repeats it, so that loads need no guard.
  Expr row(const Expr& slot) const;

  /// Whether the thread makes a load for the slot. Of an input that the launch overwrites, a thread
  /// reads only what it goes on to store.
  Expr may_load(const Value::Load& load, const Expr& slot) const;

  /// The point's place among the rows of its slot, and among the columns.
  Expr row_element(const Point& point) const;
  Expr column_element(const Point& point) const;

  Expr position(const Access& access, const Columns& columns, const Point& point) const;
  /// The position modulo `period`, written so that it is the same for all slots where it can be.
  Expr phase(const Access& access, const Columns& columns, const Point& point, int period) const;

  /// For each of the thread's rows: its slot, and its place in the slot.
  void for_each_row(const std::function<void(Expr, Expr)>& body) const;

  /// The vectors of a row that fits in one iteration.
  Columns only_iteration() const;
  /// Loops over the vectors of a row.
  void for_each_iteration(const std::function<void(const Columns&)>& body) const;
  /// The single columns before the first vector and after the last, if there can be any.
  std::optional<Columns> edges() const;

 private:
  Columns iteration_at(const Expr& first, const Expr& iteration, std::int64_t sure_slots) const;
  void find_head();
  Expr first_column() const;
  /// From one of a thread's slots to the next.
  int slot_step() const;
  /// The slots that every thread has in each iteration, where all go through them together.
  int lockstep_slots() const;

  Rows rows_;
  Expr head_ = 0;
  Expr body_end_;
  bool ends_early_ = false;
};

}  // namespace kw::kir
