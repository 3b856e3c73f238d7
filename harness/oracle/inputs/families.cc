#include "harness/oracle/inputs/families.h"

#include <fmt/core.h>

#include <algorithm>
#include <memory>
#include <utility>

#include "harness/oracle/inputs/degenerate_families.h"
#include "harness/oracle/inputs/exact_sums.h"
#include "harness/oracle/inputs/mixtures.h"
#include "harness/oracle/inputs/order_family.h"
#include "harness/oracle/inputs/probing_families.h"
#include "harness/oracle/inputs/rounds.h"
#include "harness/oracle/inputs/steered_families.h"
#include "harness/oracle/inputs/study.h"
#include "harness/oracle/inputs/tight_families.h"
#include "harness/oracle/inputs/value_families.h"
#include "harness/oracle/reference/foreign_rounding.h"
#include "ops/expand.h"

namespace kw {
namespace {

constexpr std::uint32_t kMostRounds = 64;

InputFamily from_recipes(std::string name, FamilyUse use, int rounds, std::vector<Recipe> recipes) {
  return {.name = std::move(name),
          .use = use,
          .rounds = rounds,
          .fill = [recipes = std::move(recipes)](std::span<HostTensor> inputs, int round,
                                                 std::uint64_t seed) {
            fill_round(inputs, recipes, round, seed);
          }};
}

InputFamily random_inputs(std::string name, FamilyUse use, int rounds,
                          const std::vector<InputFacts>& inputs) {
  return from_recipes(std::move(name), use, rounds, random_recipes(inputs));
}

/// Terms of one sign do not cancel, so a sum stays large beside its bound.
InputFamily positive_inputs(std::vector<InputFacts> inputs) {
  for (InputFacts& input : inputs) input.domain.positive = true;
  return random_inputs("positive", FamilyUse::to_decide, 1, inputs);
}

/// The plan's inputs, and the rounds that it takes to keep each element once.
std::pair<std::vector<Recipe>, std::uint32_t> masked_recipes(
    const ExactSumPlan& plan, const std::vector<InputFacts>& inputs) {
  std::vector<Recipe> recipes = whole_recipes(inputs, plan.largest);
  std::uint32_t longest_period = 1;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const InputDomain& domain = inputs[i].domain;
    if (plan.periods[i] == 1 || domain.positive || domain.product_length > 0 || inputs[i].selects())
      continue;
    // A bool that selects must take both values; one that is counted shows only where it is true.
    recipes[i].distribution = Distribution::whole;
    recipes[i].mask.period = plan.periods[i];
    longest_period = std::max(longest_period, plan.periods[i]);
  }
  return {std::move(recipes), longest_period};
}

InputFamily whole_numbers(const Graph& expanded, const std::vector<InputFacts>& inputs) {
  const ExactSumPlan plan = plan_exact_sums(expanded);
  auto [recipes, longest_period] = masked_recipes(plan, inputs);
  InputFamily family = from_recipes("whole numbers", FamilyUse::always,
                                    std::min(longest_period, kMostRounds), std::move(recipes));
  if (longest_period > kMostRounds) {
    family.caveat = fmt::format("all but {} in {} elements of the longest sum, in exact arithmetic",
                                kMostRounds, longest_period);
  } else if (plan.rounding_hides_elements) {
    family.caveat = "one lost element of a sum so long that rounding to its type can hide it";
  }
  return family;
}

InputFamily within_contracts(InputFamily family, std::shared_ptr<const Graph> graph) {
  family.fill = [fill = std::move(family.fill), graph = std::move(graph)](
                    std::span<HostTensor> inputs, int round, std::uint64_t seed) {
    fill(inputs, round, seed);
    conform_inputs(*graph, inputs, derive_seed(seed, round));
  };
  return family;
}

}  // namespace

InputFamily random_family(const Graph& graph) {
  const auto expanded = std::make_shared<const Graph>(with_index_ranges(expand_composites(graph)));
  return within_contracts(random_inputs("random", FamilyUse::always, 1, study_inputs(*expanded)),
                          expanded);
}

std::vector<InputFamily> input_families(const Graph& graph, const FamilyOptions& options) {
  constexpr int kFurtherDraws = 3;
  const auto expanded = std::make_shared<const Graph>(with_index_ranges(expand_composites(graph)));
  const std::vector<InputFacts> inputs = study_inputs(*expanded);
  std::vector<InputFamily> families;
  const auto add = [&](std::vector<InputFamily> more, bool blurs_zero_signs) {
    for (InputFamily& family : more) {
      family.blurs_zero_signs = blurs_zero_signs;
      if (family.rounds > 0) families.push_back(within_contracts(std::move(family), expanded));
    }
  };
  add({random_inputs("random", FamilyUse::always, 1, inputs)}, false);
  if (inputs.empty()) return families;
  add({whole_numbers(*expanded, inputs)}, false);
  add(probing_families(*expanded, options), false);
  add({boundary_family(expanded, options)}, true);
  add(degenerate_families(*expanded, options), true);
  add(tight_families(*expanded, options), true);
  add({declared_range_family(*expanded, options), compared_value_family(*expanded, options),
       mixture_family(*expanded, options), every_term_family(expanded, options),
       order_family(*expanded, options)},
      true);
  add({positive_inputs(inputs),
       random_inputs("more random", FamilyUse::to_decide, kFurtherDraws, inputs)},
      false);
  return families;
}

std::optional<InputFamily> few_terms_family(const Graph& graph, const FamilyOptions& options) {
  const auto expanded = std::make_shared<const Graph>(with_index_ranges(expand_composites(graph)));
  const std::vector<bool> exact = find_exact_sums(*expanded);
  bool shows_parts = false;
  for (NodeId id = 0; id < exact.size(); ++id)
    shows_parts |= exact[id] && reference::is_scaled_sum(*expanded, id);
  if (!shows_parts) return std::nullopt;
  auto [recipes, period] =
      masked_recipes(plan_exact_sums(*expanded, true), study_inputs(*expanded));
  // The rounding of a few parts shows only now and then.
  const std::int64_t rounds = std::min<std::int64_t>(
      std::max(period, kMostRounds), affordable_rounds(*expanded, options, kSweepBudget, 4));
  InputFamily family = from_recipes("few terms", FamilyUse::to_probe, rounds, std::move(recipes));
  family.blurs_zero_signs = true;
  family.most_accesses = kSweepAccesses;
  if (rounds < period) {
    family.caveat = fmt::format(
        "all but {} in {} elements of a sum whose parts are rounded, one by one; --thorough tries "
        "all",
        rounds, period);
  }
  return within_contracts(std::move(family), expanded);
}

std::span<const std::string_view> family_names() {
  static constexpr std::string_view kNames[] = {"random",
                                                "whole numbers",
                                                "spikes",
                                                "ties",
                                                "NaNs",
                                                "all negative",
                                                "all positive",
                                                "infinities",
                                                "-inf prefixes",
                                                "large mean",
                                                "large magnitudes",
                                                "small magnitudes",
                                                "large whole numbers",
                                                "integer extremes",
                                                "special values",
                                                "range ends",
                                                "boundaries",
                                                "zeros",
                                                "equal tensors",
                                                "tiny and huge norms",
                                                "sparse rows",
                                                "cancelling terms",
                                                "declared ranges",
                                                "compared values",
                                                "mixtures",
                                                "every term",
                                                "orders",
                                                "positive",
                                                "more random"};
  return kNames;
}

std::vector<HostTensor> allocate_inputs(const Graph& graph) {
  std::vector<HostTensor> inputs;
  inputs.reserve(graph.inputs.size());
  for (const Input& input : graph.inputs) inputs.emplace_back(graph, input);
  return inputs;
}

std::vector<HostTensor> allocate_outputs(const Graph& graph) {
  std::vector<HostTensor> outputs;
  outputs.reserve(graph.outputs.size());
  for (const Output& output : graph.outputs) outputs.emplace_back(graph.nodes[output.node].type);
  return outputs;
}

}  // namespace kw
