#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "harness/oracle/inputs/compared_values.h"
#include "harness/oracle/inputs/domains.h"
#include "harness/oracle/inputs/recipe.h"
#include "ir/graph.h"

namespace kw {

struct InputFacts {
  DType dtype = DType::f32;
  InputDomain domain;
  bool by_value = false;
  Contract contract = {};
  std::vector<IntegerSpan> compared = {};
  /// Set for an integer that is an index: the values that it selects by, or is declared to take.
  std::optional<IntegerSpan> indices = {};

  /// It picks among other values, so it keeps its own spread where numbers are made small.
  bool selects() const { return indices && !compared.empty(); }
};

/// Gives an input that indexes an axis that axis's range, unless it declares one. The graph has no
/// composite ops.
Graph with_index_ranges(Graph expanded);

/// One for each input of a graph that has no composite ops.
std::vector<InputFacts> study_inputs(const Graph& expanded);

/// Values of no special kind, within each input's domain.
Recipe random_recipe(const InputFacts& input);
std::vector<Recipe> random_recipes(std::span<const InputFacts> inputs);

/// The same with small integers, among which a spike stands out.
std::vector<Recipe> small_recipes(std::span<const InputFacts> inputs);
/// Whole numbers up to `largest`, where the input's domain allows them.
std::vector<Recipe> whole_recipes(std::span<const InputFacts> inputs, int largest);

/// Each round draws afresh, and moves every mask on by one phase.
void fill_round(std::span<HostTensor> inputs, std::span<const Recipe> recipes, int round,
                std::uint64_t seed);

void conform_inputs(const Graph& graph, std::span<HostTensor> inputs, std::uint64_t seed);
/// For a round whose later steps depend on the values drawn.
void fill_within_contracts(const Graph& graph, std::span<HostTensor> inputs,
                           std::span<const Recipe> recipes, std::uint64_t seed);

}  // namespace kw
