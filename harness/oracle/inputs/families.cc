#include "harness/oracle/inputs/families.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "harness/oracle/inputs/exact_sums.h"
#include "harness/oracle/inputs/probing_families.h"
#include "harness/oracle/inputs/study.h"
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

InputFamily whole_numbers(const Graph& expanded, const std::vector<InputFacts>& inputs) {
  const ExactSumPlan plan = plan_exact_sums(expanded);
  std::vector<Recipe> recipes;
  std::uint32_t longest_period = 1;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const InputDomain& domain = inputs[i].domain;
    const bool factor = domain.product_length > 0;
    Recipe recipe{.distribution = Distribution::whole,
                  .spread = factor ? 1.0 : plan.largest,
                  .sign = domain.positive || domain.shift_count ? Sign::positive : Sign::either};
    // A bool that selects must take both values; one that is counted shows only where it is true.
    if (inputs[i].dtype == DType::boolean && plan.periods[i] == 1)
      recipe = random_recipe(inputs[i]);
    if (!domain.positive && !factor) recipe.mask.period = plan.periods[i];
    longest_period = std::max(longest_period, recipe.mask.period);
    recipes.push_back(recipe);
  }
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

}  // namespace

InputFamily random_family(const Graph& graph) {
  return random_inputs("random", FamilyUse::always, 1, study_inputs(expand_composites(graph)));
}

std::vector<InputFamily> input_families(const Graph& graph, const FamilyOptions& options) {
  constexpr int kFurtherDraws = 3;
  const Graph expanded = expand_composites(graph);
  const std::vector<InputFacts> inputs = study_inputs(expanded);
  std::vector<InputFamily> families{random_inputs("random", FamilyUse::always, 1, inputs)};
  if (inputs.empty()) return families;
  families.push_back(whole_numbers(expanded, inputs));
  for (InputFamily& family : probing_families(expanded, options)) {
    families.push_back(std::move(family));
  }
  families.push_back(positive_inputs(inputs));
  families.push_back(random_inputs("more random", FamilyUse::to_decide, kFurtherDraws, inputs));
  return families;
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
