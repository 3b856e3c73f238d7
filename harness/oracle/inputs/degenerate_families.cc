#include "harness/oracle/inputs/degenerate_families.h"

#include <algorithm>

#include "harness/oracle/inputs/node_queries.h"
#include "harness/oracle/inputs/numbers.h"
#include "harness/oracle/inputs/probes.h"
#include "harness/oracle/inputs/rounds.h"
#include "harness/oracle/inputs/study.h"
#include "ir/dtype.h"
#include "ir/float_formats.h"

namespace kw {
namespace {

constexpr std::size_t kMostSingleInputs = 8;

/// Random inputs, of which the chosen ones then hold `value` throughout.
Fill uniform_round(const std::vector<Recipe>& recipes, const std::vector<std::size_t>& chosen,
                   double value) {
  return [=](std::span<HostTensor> inputs, std::uint64_t seed) {
    fill_round(inputs, recipes, 0, seed);
    for (const std::size_t i : chosen)
      fill_uniform(inputs[i], nearest_scalar(inputs[i].dtype(), value));
  };
}

/// Rows of each value among ordinary rows, in one carrier or in all.
void add_uniform_rows(std::vector<Fill>& fills, const std::vector<Recipe>& recipes,
                      const std::vector<Rows>& all_rows, const std::vector<double>& values) {
  for (const Rows& rows : all_rows) {
    // A single row is the whole tensor.
    if (rows.count() < 2) continue;
    for (const bool in_all : {false, true}) {
      if (in_all && rows.carriers.size() < 2) continue;
      Probes probes{.rows = rows, .in_every_carrier = in_all};
      while (std::ssize(probes.constants) < std::clamp<std::int64_t>(rows.count() / 2, 1, 64)) {
        probes.constants.push_back(values[probes.constants.size() % values.size()]);
      }
      fills.emplace_back([=](std::span<HostTensor> inputs, std::uint64_t seed) {
        fill_round(inputs, recipes, 0, seed);
        plant(probes, 0, seed, inputs);
      });
    }
  }
}

std::vector<Fill> zero_rounds(const Graph& graph, const std::vector<InputFacts>& inputs,
                              const std::vector<Rows>& rows) {
  const std::vector<Recipe> recipes = random_recipes(inputs);
  std::vector<std::size_t> chosen;
  std::vector<std::size_t> data;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const bool is_data = is_carrier(rows, i);
    if (is_data) data.push_back(i);
    // Whether a zero divisor gives NaN or infinity depends on the side of a sum that it is on.
    if (is_data || !inputs[i].domain.positive) chosen.push_back(i);
  }
  std::vector<Fill> fills;
  if (chosen.empty()) return fills;
  if (!data.empty()) fills.push_back(uniform_round(recipes, data, 0));
  const auto add_scattered = [&](Sign sign) {
    std::vector<Recipe> others = recipes;
    for (const std::size_t i : data) {
      if (sign != Sign::either) others[i].sign = sign;
    }
    fills.emplace_back([=](std::span<HostTensor> tensors, std::uint64_t seed) {
      fill_round(tensors, others, 0, seed);
      for (const std::size_t i : chosen) {
        const DType dtype = tensors[i].dtype();
        const Scalar zeros[] = {nearest_scalar(dtype, 0), nearest_scalar(dtype, -0.0)};
        sprinkle(tensors[i], zeros, derive_seed(seed, i + 1));
      }
    });
  };
  add_scattered(Sign::either);
  // Then a zero is the extreme.
  if (has_op(graph, OpCode::max, OpCode::argmax)) add_scattered(Sign::negative);
  if (has_op(graph, OpCode::min, OpCode::argmin)) add_scattered(Sign::positive);
  add_uniform_rows(fills, recipes, rows, {0.0, -0.0});
  if (!data.empty()) fills.push_back(uniform_round(recipes, data, -0.0));
  if (chosen != data) fills.push_back(uniform_round(recipes, chosen, 0));
  for (std::size_t k = 0; chosen.size() > 1 && k < std::min(chosen.size(), kMostSingleInputs);
       ++k) {
    fills.push_back(uniform_round(recipes, {chosen[k]}, 0));
    if (inputs[chosen[k]].dtype == DType::boolean)
      fills.push_back(uniform_round(recipes, {chosen[k]}, 1));
  }
  return fills;
}

/// Each input copies the first one of its type.
void copy_twins(std::span<HostTensor> inputs) {
  for (HostTensor& tensor : inputs) {
    const HostTensor& first = *std::ranges::find(inputs, tensor.type(), &HostTensor::type);
    if (&first == &tensor) continue;
    if (first.strides() == tensor.strides() && first.offset() == tensor.offset()) {
      std::ranges::copy(first.bytes(), tensor.bytes().begin());
      continue;
    }
    for (std::int64_t i = 0; i < tensor.size(); ++i) tensor.set(i, first.get(i));
  }
}

std::vector<Fill> equal_rounds(const Graph& graph, const std::vector<InputFacts>& inputs,
                               const std::vector<Rows>& rows) {
  const std::vector<Recipe> recipes = random_recipes(inputs);
  std::vector<Fill> fills;
  const auto type_of = [&](const Input& input) -> const TensorType& {
    return graph.nodes[input.node].type;
  };
  if (std::ranges::any_of(graph.inputs, [&](const Input& input) {
        return &*std::ranges::find(graph.inputs, type_of(input), type_of) != &input;
      })) {
    fills.emplace_back([=](std::span<HostTensor> tensors, std::uint64_t seed) {
      fill_round(tensors, recipes, 0, seed);
      copy_twins(tensors);
    });
    // The same values in another order have the same sums.
    fills.emplace_back([=](std::span<HostTensor> tensors, std::uint64_t seed) {
      constexpr std::int64_t kDistance = 37;
      fill_round(tensors, recipes, 0, seed);
      copy_twins(tensors);
      for (HostTensor& tensor : tensors) {
        if (&*std::ranges::find(tensors, tensor.type(), &HostTensor::type) == &tensor) continue;
        for (std::int64_t i = 0; i + 1 < tensor.size(); i += kDistance) {
          const Scalar first = tensor.get(i);
          tensor.set(i, tensor.get(i + 1));
          tensor.set(i + 1, first);
        }
      }
    });
  }
  std::vector<std::size_t> data;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (is_carrier(rows, i) && inputs[i].domain.product_length == 0) data.push_back(i);
  }
  if (data.empty()) return fills;
  add_uniform_rows(fills, recipes, rows, {1.7, 0.3, 3});
  fills.push_back(uniform_round(recipes, data, 1.7));
  return fills;
}

std::vector<Fill> norm_rounds(const std::vector<InputFacts>& inputs,
                              const std::vector<Rows>& rows) {
  std::vector<Fill> fills;
  // Fourth powers of these still fit f32, so the order in which a kernel takes roots is its own.
  for (const double scale : {1e-7, 1e6, 1e-3, 1e2}) {
    std::vector<Recipe> recipes = random_recipes(inputs);
    bool changed = false;
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      if (!is_float(inputs[i].dtype) || !is_carrier(rows, i) || inputs[i].domain.product_length > 0)
        continue;
      const FloatFormat& format = float_format(inputs[i].dtype);
      const double factor = std::clamp(scale, format.smallest_normal, format.largest / 8);
      recipes[i].center *= factor;
      recipes[i].spread *= factor;
      changed = true;
    }
    if (!changed) break;
    fills.emplace_back([=](std::span<HostTensor> tensors, std::uint64_t seed) {
      fill_round(tensors, recipes, 0, seed);
    });
  }
  return fills;
}

}  // namespace

std::vector<InputFamily> degenerate_families(const Graph& graph, const FamilyOptions& options) {
  const std::vector<InputFacts> inputs = study_inputs(graph);
  const std::vector<Rows> rows = find_rows(graph);
  constexpr FamilyUse kUse = FamilyUse::to_probe;
  return {
      affordable_family(graph, options, "zeros", kUse, zero_rounds(graph, inputs, rows), 2),
      affordable_family(graph, options, "equal tensors", kUse, equal_rounds(graph, inputs, rows)),
      affordable_family(graph, options, "tiny and huge norms", kUse, norm_rounds(inputs, rows), 2)};
}

}  // namespace kw
