#include "harness/oracle/inputs/rounds.h"

#include <algorithm>
#include <utility>

#include "harness/oracle/inputs/recipe.h"
#include "ops/meaning.h"

namespace kw {

InputFamily family_of(std::string name, FamilyUse use, std::vector<Fill> fills,
                      std::int64_t left_out) {
  return {.name = std::move(name),
          .use = use,
          .rounds = static_cast<int>(fills.size()),
          .rounds_left_out = left_out,
          .fill = [fills = std::move(fills)](std::span<HostTensor> inputs, int round,
                                             std::uint64_t seed) {
            fills[round](inputs, derive_seed(seed, round));
          }};
}

std::int64_t affordable_rounds(const Graph& graph, const FamilyOptions& options,
                               std::int64_t budget, std::int64_t least) {
  constexpr double kPerRound = 1 << 13;
  constexpr double kPerNode = 1 << 9;
  constexpr double kPerFunction = 6;
  constexpr double kPerThread = 16;
  constexpr double kPerSortedElement = 32;
  if (options.thorough) return INT32_MAX;
  double work = kPerRound;
  for (const Node& node : graph.nodes) {
    const bool is_function = node.op->meaning != nullptr && node.op->meaning->budget.hip_f32 > 1;
    const double per_element = node.op->kind == OpKind::view ? 0 : is_function ? kPerFunction : 1;
    work += kPerNode + per_element * element_count(node.type.shape);
    if (node.is(OpCode::logsumexp))
      work += kPerFunction * element_count(graph.nodes[node.operands[0]].type.shape);
  }
  for (const Input& input : graph.inputs) {
    if (!input.contract.unique && !input.contract.sorted) continue;
    work += kPerSortedElement * storage_elements(graph, input);
  }
  for (const Launch& launch : options.launches) {
    work += kPerThread * launch.grid.volume() * launch.block.volume();
  }
  return std::max(static_cast<std::int64_t>(budget / work), least);
}

InputFamily affordable_family(const Graph& graph, const FamilyOptions& options, std::string name,
                              FamilyUse use, std::vector<Fill> fills, std::int64_t least) {
  const std::int64_t wanted = std::ssize(fills);
  const std::int64_t taken =
      std::min(wanted, affordable_rounds(graph, options, kProbeBudget, least));
  fills.resize(taken);
  return family_of(std::move(name), use, std::move(fills), wanted - taken);
}

}  // namespace kw
