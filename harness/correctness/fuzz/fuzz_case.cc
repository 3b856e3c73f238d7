#include "harness/correctness/fuzz/fuzz_case.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "harness/correctness/fuzz/live_outputs.h"
#include "harness/correctness/fuzz/random_graph.h"
#include "harness/correctness/fuzz/random_schedule.h"
#include "harness/correctness/fuzz/random_sizes.h"

namespace kw {

FuzzCase draw_case(const FuzzOptions& options, std::uint64_t number) {
  Dice dice(derive_seed(options.seed, number));
  // Most faults show on small tensors, which are quick.
  const std::int64_t elements =
      std::max<std::int64_t>(options.most_elements >> dice.pick(IntList{0, 0, 2, 2, 3, 4, 6}), 1);
  const auto steps = static_cast<int>(dice.pick(IntList{1, 2, 2, 3, 3, 4, 5, 6, 8}));
  std::optional<Graph> graph;
  while (!graph) {
    graph = with_live_outputs(
        random_graph(dice, elements, steps, fmt::format("fuzz_{}_{}", options.seed, number)));
    if (!graph || !options.sizes) continue;
    graph = with_random_sizes(dice, *graph);
    if (graph->sizes.empty()) graph.reset();
  }
  FuzzCase drawn{.graph = std::move(*graph),
                 .target = options.target.value_or(random_target(dice)),
                 .math = options.math.value_or(dice.one_in(6) ? MathMode::fast : MathMode::strict),
                 .seed = static_cast<std::uint64_t>(dice.below(1'000'000))};
  drawn.schedule = random_schedule(dice, drawn.graph, drawn.target);
  return drawn;
}

std::int64_t count_ops(const Graph& graph) {
  return std::ranges::count_if(graph.nodes, [](const Node& node) {
    return node.op->kind != OpKind::input && !(node.is(OpCode::full) && node.type.shape.empty());
  });
}

}  // namespace kw
