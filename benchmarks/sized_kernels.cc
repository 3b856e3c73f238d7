#include "benchmarks/sized_kernels.h"

#include <algorithm>
#include <functional>
#include <numeric>
#include <optional>

#include "harness/correctness/fuzz/random_sizes.h"
#include "ir/sizes.h"
#include "ops/expand.h"

namespace kw {
namespace {

using Accepts = std::function<bool(const Graph&)>;

/// Starts with the places that look right, and tries ever more changes to that choice.
Graph search(const Graph& graph, const std::string& name, std::int64_t typical, bool leads,
             const Accepts& accepts) {
  constexpr std::size_t kMostChanges = 4;
  constexpr int kMostTries = 4000;
  for (const std::int64_t multiple : {std::int64_t{1}, std::gcd(typical, std::int64_t{128})}) {
    const Size size = make_size(name, typical, 1, typical + 1, multiple);
    std::vector<std::vector<std::size_t>> open(1);
    for (std::size_t next = 0; next < open.size() && next < kMostTries; ++next) {
      const std::vector<std::size_t> changes = open[next];
      std::size_t places = 0;
      const auto picks = [&](const SizePlace& place) {
        // A longer extent that happens to be a multiple has nothing to do with a row's length.
        if (!leads && place.value != typical && place.axis + 1 != place.rank) return false;
        const bool looks_right = !place.is_stride && place.value == typical &&
                                 (leads ? place.axis == 0 : place.axis + 1 == place.rank);
        return looks_right != (std::ranges::count(changes, places++) != 0);
      };
      try {
        if (Graph sized = with_size(graph, size, picks); accepts(sized)) return sized;
      } catch (const InputError&) {  // NOLINT(bugprone-empty-catch)
        // Only the places up to the op that refused can be at fault, and only those are counted.
      }
      for (std::size_t i = changes.empty() ? 0 : changes.back() + 1;
           i < places && changes.size() < kMostChanges; ++i) {
        open.emplace_back(changes).push_back(i);
      }
    }
  }
  return graph;
}

NodeId largest_input(const Graph& graph) {
  return std::ranges::max(
             graph.inputs, {},
             [&](const Input& input) { return element_count(graph.nodes[input.node].type.shape); })
      .node;
}

std::optional<Extent> reduced_extent(const Graph& graph) {
  const Graph expanded = expand_composites(graph);
  for (const Node& node : expanded.nodes) {
    if (node.op->kind != OpKind::reduction || node.get<IntList>("axis").empty()) continue;
    return expanded.nodes[node.operands[0]].extents()[node.get<IntList>("axis").back()];
  }
  return {};
}

}  // namespace

Graph with_leading_size(const Graph& graph) {
  const NodeId input = largest_input(graph);
  return search(graph, "leading", graph.nodes[input].type.shape.at(0), true,
                [&](const Graph& sized) { return !sized.nodes[input].extents()[0].is_fixed(); });
}

Graph with_reduced_size(const Graph& graph) {
  const auto wanted = [&](const Graph& of) {
    return reduced_extent(of).value_or(of.nodes[largest_input(of)].extents().back());
  };
  if (!wanted(graph).is_fixed()) return graph;
  return search(graph, "reduced", wanted(graph), false,
                [&](const Graph& sized) { return !wanted(sized).is_fixed(); });
}

}  // namespace kw
