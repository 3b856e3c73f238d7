#pragma once

#include <map>
#include <span>

#include "codegen/lower/memory.h"
#include "codegen/lower/scanner.h"
#include "codegen/lower/selector.h"
#include "codegen/schedule/masks.h"
#include "codegen/schedule/passes.h"

namespace kw::kir {

/// A thread's columns, and what it holds for them.
struct Segment {
  Columns columns;
  std::map<ValueId, Loaded> loaded = {};
  /// By row slot, column slot and element.
  std::map<ValueId, Array> kept = {};
};

/// Computes a group's values in a thread's registers: per row, and per element during a pass.
class Registers {
 public:
  Registers(const ThreadMap& map, Memory& memory, const Passes& passes);

  /// Declares a state with its identity: one per row, or per column of `columns`.
  const Array& start_state(ValueId id, const Columns& columns = {});

  /// Computes the values that are the same along a row and follow `stage` rounds of reductions.
  void compute_row_values(int stage);
  void store_row_values(const Expr& is_writer);

  /// These two come before the pass's iterations, and the third after them.
  void start_scans(const Pass& pass);
  void start_selection(ValueId state);
  void finish_selections(const Pass& pass) const;
  /// The largest of a value over the thread's rows, as an i64 that is not negative.
  Expr longest_row(ValueId length);

  /// Loads and scans what the pass needs and the segment lacks.
  void load(const Pass& pass, Segment& segment);
  void sweep(const Pass& pass, Segment& segment);

  /// Stores the states that reduce across rows, as part number `part`.
  void store_column_states(const Columns& columns, const Expr& part);

 private:
  using Known = std::map<ValueId, Expr>;

  std::string name_of(ValueId id) const;
  Expr value_at(ValueId id, const Known& known, const Segment& segment, const Point& point) const;
  Expr evaluate(ValueId id, const Known& known, const Segment& segment, const Point& point) const;
  Array wanted_slots(const Mask& mask, const Segment& segment);
  bool is_selected(ValueId id) const;
  bool is_at_hand(ValueId id, const Segment& segment) const;
  /// A value out of its turn, from the loads, scans and row values that are at hand.
  Expr recompute(ValueId id, Known& known, const Segment& segment, const Point& point);
  Offsets offsets_of(ValueId id, const Segment& segment);
  Offsets offsets_of(const Store& store, const Segment& segment);
  void fetch(ValueId id, Segment& segment, bool reads_once);
  void scan(ValueId id, Segment& segment);
  void pack(ValueId id, Segment& segment);
  void update(ValueId state, std::span<const Array> operands, const Columns& columns,
              const Expr& row_slot);
  /// The list of a slot's elements.
  Expr declare_output(const Store& store, int width);
  void store_slot(const Store& store, const Columns& columns, const Point& slot, const Expr& part,
                  const std::function<Expr(Expr)>& value_of_element);

  const ThreadMap& map_;
  FunctionBuilder& builder_;
  const Group& group_;
  Memory& memory_;
  const Passes& passes_;
  const std::vector<ValuePlace> places_;
  const std::map<ValueId, Mask> masks_;
  std::map<ValueId, Array> states_;
  /// The row values that passes and stores use, by row slot and element.
  Segment row_;
  /// The stages whose row values are all there.
  int finished_stages_ = 0;
  std::map<ValueId, Scanner> scanners_;
  std::map<ValueId, Selector> selectors_;
};

}  // namespace kw::kir
