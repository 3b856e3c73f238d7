#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "harness/oracle/inputs/domains.h"
#include "harness/oracle/inputs/recipe.h"
#include "ir/graph.h"

namespace kw {

struct InputFacts {
  DType dtype = DType::f32;
  InputDomain domain;
  bool by_value = false;
};

/// One for each input of a graph that has no composite ops.
std::vector<InputFacts> study_inputs(const Graph& expanded);

/// Values of no special kind, within each input's domain.
Recipe random_recipe(const InputFacts& input);
std::vector<Recipe> random_recipes(std::span<const InputFacts> inputs);

/// Each round draws afresh, and moves every mask on by one phase.
void fill_round(std::span<HostTensor> inputs, std::span<const Recipe> recipes, int round,
                std::uint64_t seed);

}  // namespace kw
