#include "harness/oracle/reference/scan.h"

#include <algorithm>
#include <memory>
#include <vector>

#include "harness/oracle/reference/accumulators.h"
#include "support/arithmetic.h"

namespace kw::reference {

void scan(const Dense& terms, std::int64_t axis, const FoldModel& model, const Dense& out) {
  constexpr std::int64_t kLinesPerBand = 64;
  // Not the number of cores, so that the result does not depend on that.
  constexpr std::int64_t kScanTasks = 64;
  const AroundAxis along(terms.type.shape, axis);
  const std::int64_t bands_across = ceil_div(along.inner, kLinesPerBand);
  const std::int64_t bands = along.outer * bands_across;
  const std::int64_t parts =
      std::clamp<std::int64_t>(along.length / kWorthThreads, 1, ceil_div(kScanTasks, bands));
  const Lane lane = lane_of(terms.type.dtype);
  const AccumulatorFactory make = accumulators_for(model.fold, lane);

  // A long line is cut into parts. A first sweep finds their totals, from which the second starts.
  std::vector<std::unique_ptr<Accumulators>> totals(bands * parts);
  for (const bool writes : {false, true}) {
#pragma omp parallel for schedule(dynamic) if (element_count(out.type.shape) >= kWorthThreads)
    for (std::int64_t task = 0; task < bands * parts; ++task) {
      const std::int64_t band = task / parts;
      const std::int64_t part = task % parts;
      if (!writes && part + 1 == parts) continue;
      const std::int64_t first_line = band % bands_across * kLinesPerBand;
      const std::int64_t lines = std::min(kLinesPerBand, along.inner - first_line);
      std::unique_ptr<Accumulators> states = make(lines);
      for (std::int64_t before = 0; writes && before < part; ++before) {
        states->merge(*totals[band * parts + before]);
      }
      for (std::int64_t i = along.length * part / parts; i < along.length * (part + 1) / parts;
           ++i) {
        const std::int64_t at = (band / bands_across * along.length + i) * along.inner + first_line;
        const Tile tile =
            visit_lane(lane, [&]<class T>(T) { return tile_of(terms.tile.as<T>().from(at)); });
        states->add(tile, {.rows = lines, .first_column = i, .columns = 1});
        if (writes) states->finish(model.of_first(i + 1), out.tile, at);
      }
      if (!writes) totals[task] = std::move(states);
    }
  }
}

}  // namespace kw::reference
