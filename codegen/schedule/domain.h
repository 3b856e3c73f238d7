#pragma once

#include <cstdint>
#include <vector>

#include "codegen/fusion/group.h"
#include "codegen/schedule/schedule.h"

namespace kw {

/// The widest access, and the alignment of every buffer.
inline constexpr int kVectorBytes = 16;
/// Batch-invariant rows whose length is a multiple of this are summed in one order, and the rest in
/// another.
inline constexpr std::int64_t kOrderVector = 8;

/// An access collapsed to two axes. An axis that it does not vary along has one run of stride 0.
struct Footprint {
  std::vector<Run> rows;
  std::vector<Run> columns;
  Extent offset = 0;
  /// One per row dimension of the group.
  Extents row_strides;

  Footprint(const Access& access, const std::vector<Dim>& dims);

  const std::vector<Run>& along(Lanes lanes) const { return lanes == Lanes::rows ? rows : columns; }
  bool varies_by_row() const;
  bool varies_by_column() const;
  /// Each row is contiguous.
  bool has_unit_columns() const;
  /// The rows also follow each other without gaps.
  bool is_dense() const;
  /// Neighbouring rows are close in memory, and columns are further apart, or soon will be.
  bool is_transposed() const;
  /// Every group of `width` along `lanes` is contiguous and aligned.
  bool is_vector(Lanes lanes, int width) const;
  /// Each row starts as far from a multiple of `width` as the other's does.
  bool is_in_step_with(const Footprint& other, int width) const;
};

/// What scheduling needs to know of an arranged group.
struct Domain {
  explicit Domain(const Group& group);

  Extent rows = 1;
  Extent columns = 1;
  Footprint lead;
  /// Of the leading access. One that has at most half as many counts as broadcast.
  std::int64_t most_elements = 1;
  /// Sweeps along a row, and the rounds of reductions among them.
  int passes = 0;
  int stages = 0;
  bool reduces_across_rows = false;
  /// Runs of rows that are reduced across apart from each other.
  std::int64_t batches = 1;
  /// Whether vectors may start where a row's address suits them.
  bool may_peel = true;
  /// Of the loads and stores that are transposed: their neighbouring rows, and their bytes per
  /// element.
  std::int64_t transposed_run = 0;
  int transposed_bytes = 0;
  /// The largest element among the leading access, and the loads and stores that are not broadcast.
  int widest_bytes = 1;
  /// Per element of the space, in those loads and stores.
  int load_bytes = 0;
  int store_bytes = 0;
  /// Per element, between passes: in registers, and as the loads that several passes use.
  int held_bytes = 0;
  int reloaded_bytes = 0;
  /// Of the states of one row.
  int state_bytes = 0;
  /// Some state has several fields, and so is dear to update and to merge.
  bool has_heavy_state = false;
  /// Whether some load varies by column alone, so that rows can share it.
  bool has_column_operand = false;
  /// Whether some load has contiguous rows that peeling would leave out of line.
  bool has_stray_load = false;
  /// The largest position that any access reaches.
  std::int64_t reach = 0;
  /// The widest term of a scan, and the largest k of a `top_k`; 0 if there is none.
  int scan_bytes = 0;
  int top_k = 0;
  /// Its rows may end early (masks.h), and so it does less than its extents say.
  bool is_ragged = false;
  bool scatters = false;

  /// See lockstep.h.
  bool is_lockstep() const { return scan_bytes > 0 || top_k > 0; }

  /// By the hints.
  std::int64_t bytes() const { return rows.hint() * columns.hint() * (load_bytes + store_bytes); }
};

/// For code that only chooses for speed: its `rows` and `columns` are plain numbers, the hints.
struct HintedDomain : Domain {
  explicit HintedDomain(const Domain& domain)
      : Domain(domain), rows(domain.rows.hint()), columns(domain.columns.hint()) {}

  std::int64_t rows;
  std::int64_t columns;
};

/// As if each size were fixed at its hint.
Domain at_hints(Domain domain);

/// How a row is covered by vectors that start on the leading access's aligned addresses.
struct Peeling {
  /// `is_unordered` is for a pass that reduces nothing, which may peel whatever the domain says.
  Peeling(const Domain& domain, const Schedule& schedule, bool is_unordered = false);

  /// The columns before the first vector and after the last, at most.
  int edge_columns = 0;
  /// The number before the first vector follows from the leading access, and is not just 0.
  bool has_head = false;
  /// The vectors end at least so far before the row does. If that is not 0, one that is out of line
  /// can be taken from the two aligned vectors around it.
  int margin = 0;
  /// The columns that the vectors cover in a row with no head.
  Extent body = 0;
  /// The same over all rows and sizes.
  std::int64_t least_body = 0;
  std::int64_t most_body = 0;
};

/// Whether rows that must not be peeled for their reductions are peeled for their last pass.
bool peels_last_pass(const Domain& domain, const Schedule& schedule);

/// The blocks that share a row. Where nothing is reduced, they are as many as its length needs.
Extent row_parts(const Domain& domain, const Schedule& schedule);
/// The most iterations that a thread makes along a row.
std::int64_t iteration_count(const Domain& domain, const Schedule& schedule);
/// The most slots that a thread fills over all its iterations.
std::int64_t slot_count(const Domain& domain, const Schedule& schedule);

}  // namespace kw
