#include "harness/oracle/inputs/value_families.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "harness/oracle/inputs/contracts.h"
#include "harness/oracle/inputs/probes.h"
#include "harness/oracle/inputs/rounds.h"
#include "harness/oracle/inputs/scatter.h"
#include "harness/oracle/inputs/study.h"
#include "ir/dtype.h"

namespace kw {
namespace {

/// The values that one integer input is to take: first single ones, then all of a span.
struct Itinerary {
  std::size_t input = 0;
  std::vector<Scalar> singles;
  IntegerSpan span = {0, -1};

  std::int64_t size() const { return std::ssize(singles) + static_cast<std::int64_t>(span.size()); }
};

Itinerary plan_itinerary(std::size_t index, const InputFacts& input) {
  constexpr AnyValue kLongestSpan = 0x1p40;
  const AllowedValues allowed(input.dtype, input.contract);
  std::vector<IntegerSpan> spans = input.compared;
  if (input.contract.range)
    spans.push_back({value_of(allowed.lowest()), value_of(allowed.highest())});
  Itinerary itinerary{index, input.contract.also};
  for (const AnyValue step : {0, 1, -1}) {
    for (const auto& [low, high] : spans) {
      for (const AnyValue value : {high + step, low - step}) {
        const Scalar single = nearest_scalar(input.dtype, value);
        if (allowed.contains(single) && std::ranges::count(itinerary.singles, single) == 0)
          itinerary.singles.push_back(single);
      }
    }
  }
  // A kernel that narrows the integer takes these for 0 and 1.
  for (const AnyValue value : {0x1p16, 0x1p16 + 1, 0x1p32, 0x1p32 + 1}) {
    const Scalar single = nearest_scalar(input.dtype, value);
    if (input.contract.range && value_of(single) == value && allowed.contains(single))
      itinerary.singles.push_back(single);
  }
  if (input.indices && input.indices->size() <= kLongestSpan) itinerary.span = *input.indices;
  return itinerary;
}

/// Each element takes the next value, from the `first` on. Those left over keep theirs.
void follow(const Itinerary& itinerary, std::int64_t first, HostTensor& tensor) {
  const std::int64_t singles = std::ssize(itinerary.singles);
  const Scatter places(tensor.size());
  const Scatter values(std::max<std::int64_t>(itinerary.size() - singles, 1));
  for (std::int64_t k = 0; k < std::min(tensor.size(), itinerary.size() - first); ++k) {
    const std::int64_t nth = first + k;
    tensor.set(places(k),
               nth < singles
                   ? itinerary.singles[nth]
                   : nearest_scalar(tensor.dtype(), itinerary.span.low + values(nth - singles)));
  }
}

}  // namespace

InputFamily compared_value_family(const Graph& graph, const FamilyOptions& options) {
  constexpr std::size_t kMostUniformRounds = 6;
  constexpr std::int64_t kMostListedRounds = 1 << 20;
  const std::vector<InputFacts> inputs = study_inputs(graph);
  const auto recipes = std::make_shared<const std::vector<Recipe>>(random_recipes(inputs));
  std::vector<std::shared_ptr<const Itinerary>> itineraries;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (!is_integer(inputs[i].dtype) ||
        element_count(graph.nodes[graph.inputs[i].node].type.shape) == 0)
      continue;
    Itinerary itinerary = plan_itinerary(i, inputs[i]);
    if (!itinerary.singles.empty())
      itineraries.push_back(std::make_shared<Itinerary>(std::move(itinerary)));
  }
  std::vector<Fill> fills;
  std::string caveat;
  std::int64_t left_out = 0;
  for (const auto& itinerary : itineraries) {
    const Node& node = graph.nodes[graph.inputs[itinerary->input].node];
    const std::int64_t count = element_count(node.type.shape);
    std::int64_t room =
        std::min(kMostListedRounds,
                 affordable_rounds(graph, options, kSweepBudget / std::ssize(itineraries), 2));
    const auto add = [&](const auto& change) {
      if (room-- <= 0) return;
      fills.emplace_back([=](std::span<HostTensor> tensors, std::uint64_t seed) {
        fill_round(tensors, *recipes, 0, seed);
        change(tensors[itinerary->input], seed);
      });
    };
    if (count > 1)
      add([=](HostTensor& tensor, std::uint64_t seed) {
        sprinkle(tensor, itinerary->singles, seed);
      });
    std::int64_t first = 0;
    for (; first < itinerary->size() && room > 0; first += count) {
      add([=](HostTensor& tensor, std::uint64_t) { follow(*itinerary, first, tensor); });
    }
    if (first < itinerary->size() && caveat.empty()) {
      caveat = fmt::format("each value of '{}': it took {} of {} in turn, and --thorough tries all",
                           node.name, first, itinerary->size());
    }
    // One value everywhere: no valid label at all, or every index the same.
    for (std::size_t k = 0;
         count > 1 && k < std::min(itinerary->singles.size(), kMostUniformRounds); ++k) {
      add([=](HostTensor& tensor, std::uint64_t) { fill_uniform(tensor, itinerary->singles[k]); });
    }
    left_out -= std::min<std::int64_t>(room, 0);
  }
  InputFamily family =
      family_of("compared values", FamilyUse::to_probe, std::move(fills), left_out);
  family.caveat = std::move(caveat);
  family.seeks_decisions = true;
  family.most_accesses = kSweepAccesses;
  return family;
}

InputFamily declared_range_family(const Graph& graph, const FamilyOptions& options) {
  /// An end beyond this only says that there is none.
  constexpr AnyValue kLargestEnd = 0x1p40;
  const std::vector<InputFacts> inputs = study_inputs(graph);
  const std::vector<Recipe> random = random_recipes(inputs);
  std::vector<Recipe> spread = random;
  std::vector<std::vector<Scalar>> named(inputs.size());
  bool any_range = false;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const Contract& contract = inputs[i].contract;
    if (!is_float(inputs[i].dtype) || (!contract.range && contract.also.empty())) continue;
    any_range = true;
    named[i] = contract.also;
    if (!contract.range) continue;
    for (const Scalar end : {contract.range->lowest, contract.range->highest}) {
      if (std::abs(value_of(end)) <= kLargestEnd) named[i].push_back(end);
    }
    if (named[i].size() < contract.also.size() + 2) continue;
    spread[i] = uniform_recipe(value_of(contract.range->lowest), value_of(contract.range->highest));
  }
  std::vector<Fill> fills;
  if (any_range) {
    fills.emplace_back([spread](std::span<HostTensor> tensors, std::uint64_t seed) {
      fill_round(tensors, spread, 0, seed);
    });
    // Several draws, for the sake of single numbers.
    fills.insert(fills.end(), 4,
                 [random, named](std::span<HostTensor> tensors, std::uint64_t seed) {
                   fill_round(tensors, random, 0, seed);
                   for (std::size_t i = 0; i < tensors.size(); ++i) {
                     if (!named[i].empty())
                       sprinkle(tensors[i], named[i], derive_seed(seed, i + 1));
                   }
                 });
  }
  return affordable_family(graph, options, "declared ranges", FamilyUse::to_probe, std::move(fills),
                           2);
}

}  // namespace kw
