#include "harness/oracle/inputs/tight_families.h"

#include <algorithm>
#include <cmath>

#include "harness/oracle/inputs/node_queries.h"
#include "harness/oracle/inputs/numbers.h"
#include "harness/oracle/inputs/rounds.h"
#include "harness/oracle/inputs/rows.h"
#include "harness/oracle/inputs/scatter.h"
#include "harness/oracle/inputs/study.h"
#include "ir/dtype.h"
#include "support/arithmetic.h"

namespace kw {
namespace {

/// Planting runs on one core.
constexpr std::int64_t kMostPlanted = 1 << 18;

Recipe constant_recipe(double value) { return {.center = value, .spread = 0}; }

/// An error far below an ulp of a 16-bit result shows only in the few results that it tips over.
std::int64_t repeats_for(const Graph& graph, const Rows& rows) {
  constexpr std::int64_t kRowsWanted = 64;
  const bool is_narrow = std::ranges::any_of(graph.outputs, [&](const Output& output) {
    return size_of(graph.nodes[output.node].type.dtype) <= 2;
  });
  return is_narrow ? ceil_div(kRowsWanted, rows.count()) : 1;
}

/// Rows that count for nothing but in their last `count` terms, which may cancel in pairs. Every
/// sum then has as few roundings, and Welford's update stays at zero until it comes to them. So a
/// wrong divisor or a rounded term shows, however long the row is.
Fill sparse_round(const std::vector<InputFacts>& inputs, const Rows& rows, std::int64_t count,
                  double background, bool cancels) {
  std::vector<Recipe> recipes = random_recipes(inputs);
  for (const Carrier& carrier : rows.carriers) recipes[carrier.input] = constant_recipe(background);
  return [=](std::span<HostTensor> tensors, std::uint64_t seed) {
    fill_round(tensors, recipes, 0, seed);
    for (const Carrier& carrier : rows.carriers) {
      const double sign = inputs[carrier.input].domain.positive || !cancels ? 1 : -1;
      for (std::int64_t k = 0; k < std::min(rows.count() * count, kMostPlanted); k += 2) {
        const double value =
            1 + std::ldexp(derive_seed(seed, k * tensors.size() + carrier.input), -64);
        const std::int64_t column = rows.length() - count + k % count;
        if (background != 0 && !cancels) {
          // A lone score of 0 has an exact exponential, and so an exact sum.
          tensors[carrier.input].store(rows.position(carrier, k / count, column + 1),
                                       {carrier.dtype, 0});
          continue;
        }
        for (const int second : {0, 1}) {
          tensors[carrier.input].store(
              rows.position(carrier, k / count, column + second),
              nearest_scalar(carrier.dtype, second == 0 ? value : sign * value));
        }
      }
    }
  };
}

/// Small whole numbers among large ones that cancel. Their sum is exact and small in f32, but a
/// 16-bit accumulator that holds a large one loses the next small one, even if it adds only two.
Fill cancelling_round(const std::vector<InputFacts>& inputs, const Rows& rows,
                      const Carrier& carrier, double large) {
  constexpr std::int64_t kMostPairs = 512;
  std::vector<Recipe> recipes = small_recipes(inputs);
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (is_float(inputs[i].dtype)) recipes[i] = constant_recipe(1);
  }
  const bool is_positive = inputs[carrier.input].domain.positive;
  recipes[carrier.input] = {.distribution = Distribution::whole,
                            .spread = rows.length() < 1 << 20 ? 3.0 : 1.0,
                            .sign = is_positive ? Sign::positive : Sign::either};
  const std::int64_t count = 2 * std::clamp<std::int64_t>(rows.length() / 16, 1, kMostPairs);
  return [=](std::span<HostTensor> tensors, std::uint64_t seed) {
    fill_round(tensors, recipes, 0, seed);
    const Scatter columns(rows.length());
    for (std::int64_t k = 0; k < std::min(rows.count() * count, kMostPlanted); ++k) {
      const std::int64_t row = k / count;
      const std::int64_t column = columns(derive_seed(seed, row) % rows.length() + k % count);
      tensors[carrier.input].store(
          rows.position(carrier, row, column),
          nearest_scalar(carrier.dtype, k % 2 == 0 || is_positive ? large : -large));
    }
  };
}

/// The same for a sum of exponentials: ones, and terms just under half an ulp of one.
Fill two_level_round(const std::vector<InputFacts>& inputs, const Carrier& carrier,
                     double roundoff) {
  std::vector<Recipe> recipes = random_recipes(inputs);
  recipes[carrier.input] = constant_recipe(std::log(0.93 * roundoff));
  recipes[carrier.input].mask.period = 2;
  return [=](std::span<HostTensor> tensors, std::uint64_t seed) {
    fill_round(tensors, recipes, 0, seed);
  };
}

}  // namespace

std::vector<InputFamily> tight_families(const Graph& graph, const FamilyOptions& options) {
  /// What masks commonly add, and far enough out to vanish under an exponential with any scale.
  constexpr double kMasked = -1e4;
  constexpr std::int64_t kLongTail = 32;
  const std::vector<InputFacts> inputs = study_inputs(graph);
  const bool exponentials = sums_exponentials(graph);
  std::vector<Rows> summed = find_rows(graph);
  std::erase_if(summed, [&](const Rows& rows) {
    return !is_float(rows.carriers[0].dtype) || rows.length() < 3 ||
           std::ranges::none_of(
               rows.reductions,
               [&](NodeId id) {
                 return acts_as(graph.nodes[id], OpCode::sum, OpCode::mean, OpCode::var,
                                OpCode::logsumexp);
               });
  });
  std::vector<Fill> sparse;
  std::vector<Fill> cancelling;
  // Repeats come last, since a budget cuts from the end.
  for (const bool repeating : {false, true}) {
    for (const Rows& rows : summed) {
      const std::int64_t copies = repeating ? repeats_for(graph, rows) - 1 : 1;
      if (rows.length() > 2 * kLongTail) {
        const double background = exponentials ? kMasked : 0;
        sparse.insert(sparse.end(), copies,
                      sparse_round(inputs, rows, kLongTail, background, true));
        for (const bool cancels : {true, false}) {
          if (!repeating) sparse.push_back(sparse_round(inputs, rows, 2, background, cancels));
        }
      }
      for (const Carrier& carrier :
           std::span(rows.carriers).first(std::min<std::size_t>(rows.carriers.size(), 2))) {
        if (inputs[carrier.input].domain.product_length > 0) continue;
        if (!exponentials) {
          // The smaller is as large as the other once it is squared.
          for (const double large : {4096, 64}) {
            cancelling.insert(cancelling.end(), std::min<std::int64_t>(copies, 3),
                              cancelling_round(inputs, rows, carrier, large));
          }
        } else if (!repeating) {
          for (const double roundoff : {0x1p-11, 0x1p-8})
            cancelling.push_back(two_level_round(inputs, carrier, roundoff));
        }
      }
    }
  }
  std::vector<InputFamily> families = {
      affordable_family(graph, options, "sparse rows", FamilyUse::to_probe, std::move(sparse), 3),
      affordable_family(graph, options, "cancelling terms", FamilyUse::to_probe,
                        std::move(cancelling), 2)};
  // Wider terms lose so much in such a sum that the random inputs show it.
  families.back().shows_narrow_sums = std::ranges::any_of(
      summed, [](const Rows& rows) { return size_of(rows.carriers[0].dtype) <= 2; });
  return families;
}

}  // namespace kw
