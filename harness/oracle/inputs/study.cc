#include "harness/oracle/inputs/study.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "harness/oracle/inputs/contracts.h"
#include "ir/dtype.h"

namespace kw {
namespace {

/// The chance of a true that makes about half the results of `any` or `all` true.
double chance_of_true(const InputDomain& domain) {
  if (domain.any_length > 0) return 1 - std::pow(0.5, 1.0 / domain.any_length);
  if (domain.all_length > 0) return std::pow(0.5, 1.0 / domain.all_length);
  return 0.5;
}

/// Near enough to 1 that no order of multiplying overflows, even with all large factors first.
double spread_of_factors(double length) {
  return std::min({0.25, 1 / std::sqrt(length), 16 / length});
}

std::optional<IntegerSpan> index_span(const InputFacts& input) {
  /// A wider range is that of a number, which is better drawn at every bit length.
  constexpr AnyValue kWidestDeclared = 1 << 24;
  if (!is_integer(input.dtype)) return std::nullopt;
  const AllowedValues allowed(input.dtype, input.contract);
  const IntegerSpan declared{value_of(allowed.lowest()), value_of(allowed.highest())};
  // An index that is mostly out of range would read little.
  const bool mostly_misses =
      input.domain.indexed_length != 0 && declared.size() > 4 * input.domain.indexed_length;
  if (input.contract.range && declared.size() <= kWidestDeclared && !mostly_misses) return declared;
  std::optional<IntegerSpan> widest;
  for (const auto& [low, high] : input.compared) {
    const IntegerSpan span{std::max(low, declared.low), std::min(high, declared.high)};
    if (span.size() > (widest ? widest->size() : 1)) widest = span;
  }
  return widest;
}

}  // namespace

Graph with_index_ranges(Graph expanded) {
  const std::vector<InputDomain> domains = input_domains(expanded);
  for (std::size_t i = 0; i < domains.size(); ++i) {
    Contract& contract = expanded.inputs[i].contract;
    const auto& [dtype, shape] = expanded.nodes[expanded.inputs[i].node].type;
    const std::int64_t length = domains[i].indexed_length;
    if (length == 0 || !is_integer(dtype) || contract.range) continue;
    const Scalar last = nearest_scalar(dtype, length - 1);
    if (contract.unique && element_count(shape) > value_of(last) + 1) continue;
    contract.range = {nearest_scalar(dtype, 0), last};
  }
  return expanded;
}

std::vector<InputFacts> study_inputs(const Graph& expanded) {
  const std::vector<InputDomain> domains = input_domains(expanded);
  std::vector<std::vector<IntegerSpan>> compared = compared_values(expanded);
  std::vector<InputFacts> facts;
  facts.reserve(domains.size());
  for (std::size_t i = 0; i < domains.size(); ++i) {
    const Input& input = expanded.inputs[i];
    facts.push_back({expanded.nodes[input.node].type.dtype, domains[i], input.by_value,
                     input.contract, std::move(compared[i])});
    facts.back().indices = index_span(facts.back());
  }
  return facts;
}

Recipe random_recipe(const InputFacts& input) {
  const InputDomain& domain = input.domain;
  if (input.dtype == DType::boolean) return {.center = chance_of_true(domain)};
  if (input.indices) return uniform_recipe(input.indices->low, input.indices->high);
  // One number decides every element. A rate lies between 0 and 1 and a step counts from 1, and
  // anything else can make all of an optimiser's results NaN.
  if (input.by_value && is_float(input.dtype)) {
    return {.center = 0.25, .spread = 0.2, .sign = Sign::positive};
  }
  if (input.by_value && !domain.shift_count) return {Distribution::whole, 0, 16, Sign::positive};
  if (is_integer(input.dtype)) {
    if (domain.shift_count) {
      return {Distribution::whole, 0, 8.0 * size_of(input.dtype), Sign::positive};
    }
    // Even factors would soon wrap a product to zero.
    return {.sign = domain.positive ? Sign::positive : Sign::either,
            .odd = domain.product_length > 0};
  }
  if (domain.product_length > 0) {
    return {.center = 1, .spread = spread_of_factors(domain.product_length)};
  }
  return domain.positive ? Recipe{.center = 0.25, .sign = Sign::positive} : Recipe{};
}

std::vector<Recipe> random_recipes(std::span<const InputFacts> inputs) {
  std::vector<Recipe> recipes(inputs.size());
  std::ranges::transform(inputs, recipes.begin(), random_recipe);
  return recipes;
}

std::vector<Recipe> small_recipes(std::span<const InputFacts> inputs) {
  std::vector<Recipe> recipes = random_recipes(inputs);
  for (std::size_t i = 0; i < recipes.size(); ++i) {
    if (!is_integer(inputs[i].dtype) || inputs[i].selects()) continue;
    recipes[i].distribution = Distribution::whole;
    recipes[i].spread = 7;
  }
  return recipes;
}

std::vector<Recipe> whole_recipes(std::span<const InputFacts> inputs, int largest) {
  std::vector<Recipe> recipes = random_recipes(inputs);
  for (std::size_t i = 0; i < recipes.size(); ++i) {
    const InputDomain& domain = inputs[i].domain;
    if (inputs[i].dtype == DType::boolean || inputs[i].selects()) continue;
    recipes[i] = {.distribution = Distribution::whole,
                  .spread = domain.product_length > 0 ? 1.0 : largest,
                  .sign = domain.positive || domain.shift_count ? Sign::positive : Sign::either};
  }
  return recipes;
}

void conform_inputs(const Graph& graph, std::span<HostTensor> inputs, std::uint64_t seed) {
  for (std::size_t i = 0; i < inputs.size(); ++i)
    conform(inputs[i], graph.inputs[i].contract, derive_seed(~seed, i));
}

void fill_within_contracts(const Graph& graph, std::span<HostTensor> inputs,
                           std::span<const Recipe> recipes, std::uint64_t seed) {
  fill_round(inputs, recipes, 0, seed);
  conform_inputs(graph, inputs, seed);
}

void fill_round(std::span<HostTensor> inputs, std::span<const Recipe> recipes, int round,
                std::uint64_t seed) {
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    Recipe recipe = recipes[i];
    recipe.mask.phase = round % recipe.mask.period;
    fill_tensor(inputs[i], recipe, derive_seed(derive_seed(seed, round), i));
  }
}

}  // namespace kw
