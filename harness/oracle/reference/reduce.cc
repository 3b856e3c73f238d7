#include "harness/oracle/reference/reduce.h"

#include <algorithm>

#include "harness/oracle/reference/accumulators.h"

namespace kw::reference {
namespace {

/// Long reductions are split until there are about this many tasks. It is not the number of cores,
/// so that the result does not depend on that.
constexpr std::int64_t kTasks = 256;
constexpr std::int64_t kLeastTilesPerTask = 8;
/// The rows of a tile where neighbouring rows are neighbours in memory: whole cache lines of them.
constexpr std::int64_t kAdjacentRows = 32;

}  // namespace

AccumulatorFactory accumulators_for(Fold fold, Lane lane) {
  switch (fold) {
    case Fold::sum:
    case Fold::mean:
      return sum_accumulators(lane);
    case Fold::prod:
      return product_accumulators(lane);
    case Fold::var:
      return variance_accumulators(lane);
    case Fold::logsumexp:
      return logsumexp_accumulators(lane);
    default:
      return order_accumulators(fold, lane);
  }
}

void reduce(const TileProgram& terms, const TensorType& operand, const IntList& axes,
            const FoldModel& model, const Tile& out) {
  std::int64_t rows = 1;
  std::int64_t adjacent_rows = 1;
  for (std::int64_t axis = 0; axis < std::ssize(operand.shape); ++axis) {
    const std::int64_t extent = operand.shape[axis];
    const bool kept = !std::ranges::binary_search(axes, axis);
    if (kept) rows *= extent;
    if (extent > 1) adjacent_rows = kept ? adjacent_rows * extent : 1;
  }
  if (rows == 0) return;

  const std::int64_t tile_columns = std::clamp<std::int64_t>(
      model.terms, 1, kTileElements / std::min(adjacent_rows, kAdjacentRows));
  const std::int64_t tile_rows = kTileElements / tile_columns;
  const std::int64_t bands = ceil_div(rows, tile_rows);
  const std::int64_t tiles = ceil_div(model.terms, tile_columns);
  const std::int64_t parts =
      std::clamp<std::int64_t>(tiles / kLeastTilesPerTask, 1, ceil_div(kTasks, bands));
  const AccumulatorFactory make = accumulators_for(model.fold, lane_of(operand.dtype));

  std::vector<std::unique_ptr<Accumulators>> partials(parts > 1 ? parts * bands : 0);
  terms.run(parts * bands, [&](std::int64_t task, const TileProgram::Evaluate& evaluate) {
    const std::int64_t part = task / bands;
    Window window{.first_row = task % bands * tile_rows};
    window.rows = std::min(tile_rows, rows - window.first_row);
    std::unique_ptr<Accumulators> states = make(window.rows);
    for (std::int64_t tile = tiles * part / parts; tile < tiles * (part + 1) / parts; ++tile) {
      window.first_column = tile * tile_columns;
      window.columns = std::min(tile_columns, model.terms - window.first_column);
      states->add(evaluate(window), window);
    }
    if (parts == 1) return states->finish(model, out, window.first_row);
    partials[task] = std::move(states);
  });
  for (std::int64_t band = 0; parts > 1 && band < bands; ++band) {
    for (std::int64_t part = 1; part < parts; ++part) {
      partials[band]->merge(*partials[part * bands + band]);
    }
    partials[band]->finish(model, out, band * tile_rows);
  }
}

}  // namespace kw::reference
