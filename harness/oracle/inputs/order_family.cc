#include "harness/oracle/inputs/order_family.h"

#include <algorithm>
#include <cmath>

#include "harness/oracle/inputs/node_queries.h"
#include "harness/oracle/inputs/numbers.h"
#include "harness/oracle/inputs/rounds.h"
#include "harness/oracle/inputs/rows.h"
#include "harness/oracle/inputs/study.h"
#include "ir/dtype.h"
#include "support/arithmetic.h"

namespace kw {
namespace {

/// The columns from one large term to the next, in the arrangements that have such.
constexpr std::int64_t kCrowdStrides[] = {1, 32, 128, 1024, 4096};
constexpr std::int64_t kArrangements = 3 + std::ssize(kCrowdStrides);

Scalar arranged_term(std::int64_t arrangement, std::int64_t column, std::int64_t length,
                     DType dtype, std::uint64_t random) {
  if (arrangement == 0) {
    // Neighbouring values, of which a key that is cut short cannot tell the order.
    constexpr std::uint64_t kNeighbours = 16;
    return scalar_at(dtype, ordinal_of(nearest_scalar(dtype, 1)) + random % kNeighbours);
  }
  const AnyValue span = is_float(dtype) ? 8 : std::min<AnyValue>(largest_integer(dtype), length);
  if (arrangement < 3) {
    return nearest_scalar(dtype, span * (arrangement == 1 ? column : length - column) / length);
  }
  const std::int64_t stride = kCrowdStrides[arrangement - 3];
  const bool is_large = stride == 1 ? column >= length - length / 8 : column % stride == 0;
  return nearest_scalar(dtype, span * (std::ldexp(random, -65) + (is_large ? 0.5 : 0)));
}

}  // namespace

InputFamily order_family(const Graph& graph, const FamilyOptions& options) {
  const std::vector<Recipe> recipes = random_recipes(study_inputs(graph));
  std::vector<Fill> fills;
  for (const Rows& rows : find_rows(graph)) {
    const Carrier& carrier = rows.carriers[0];
    if (carrier.dtype == DType::boolean || is_fp8(carrier.dtype) ||
        std::ranges::none_of(rows.reductions, [&](NodeId id) {
          return graph.nodes[id].op->kind == OpKind::selection;
        })) {
      continue;
    }
    for (std::int64_t first = 0; first < kArrangements; first += rows.count()) {
      fills.emplace_back([=](std::span<HostTensor> tensors, std::uint64_t seed) {
        fill_round(tensors, recipes, 0, seed);
        // The rest stay random, since this runs on one core.
        constexpr std::int64_t kMostArranged = 1 << 20;
        const std::int64_t count =
            std::min(rows.count(), std::max(kArrangements, ceil_div(kMostArranged, rows.length())));
        for (std::int64_t i = 0; i < count * rows.length(); ++i) {
          const std::int64_t row = i / rows.length();
          const std::int64_t column = i % rows.length();
          tensors[carrier.input].store(
              rows.position(carrier, row, column),
              arranged_term((first + row) % kArrangements, column, rows.length(), carrier.dtype,
                            derive_seed(seed, i)));
        }
      });
    }
  }
  return affordable_family(graph, options, "orders", FamilyUse::to_probe, std::move(fills), 2);
}

}  // namespace kw
