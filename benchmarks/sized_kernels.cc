#include "benchmarks/sized_kernels.h"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <numeric>
#include <optional>
#include <set>

#include "harness/correctness/fuzz/random_sizes.h"
#include "ir/sizes.h"
#include "ops/expand.h"

namespace kw {
namespace {

using Accepts = std::function<bool(const Graph&)>;

/// Puts a size in place of `wanted`, which is a multiple of its typical value. Starts with the
/// places that look right, and tries ever more changes to that choice.
std::optional<Graph> place_size(const Graph& graph, const Size& size, std::int64_t wanted,
                                bool leads, const Accepts& accepts) {
  constexpr std::size_t kMostChanges = 4;
  constexpr int kMostTries = 4000;
  std::vector<std::vector<std::size_t>> open(1);
  for (std::size_t next = 0; next < open.size() && next < kMostTries; ++next) {
    const std::vector<std::size_t> changes = open[next];
    std::size_t places = 0;
    const auto picks = [&](const SizePlace& place) {
      const bool is_same = place.value == wanted || place.value == size.typical;
      // A longer extent that happens to be a multiple has nothing to do with a row's length.
      if (!leads && !is_same && place.axis + 1 != place.rank) return false;
      const bool looks_right =
          !place.is_stride && is_same && (leads ? place.axis == 0 : place.axis + 1 == place.rank);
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
  return {};
}

/// Where a reshape cuts the extent up, the size is one of its factors.
Graph search(const Graph& graph, const std::string& name, std::int64_t wanted, bool leads,
             const Accepts& accepts) {
  std::set<std::int64_t, std::greater<>> factors;
  for (const Node& node : graph.nodes) {
    for (const std::int64_t extent : node.type.shape) {
      if (extent > 1 && wanted % extent == 0) factors.insert(extent);
    }
  }
  for (const std::int64_t typical : factors) {
    for (const std::int64_t multiple : {std::int64_t{1}, std::gcd(typical, std::int64_t{128})}) {
      const Size size = make_size(name, typical, 1, typical + 1, multiple);
      if (auto sized = place_size(graph, size, wanted, leads, accepts)) return *sized;
    }
  }
  throw InputError(fmt::format("found no way to make {} a size in '{}'", wanted, graph.name));
}

Extents without_ones(Extents extents) {
  std::erase(extents, Extent(1));
  return extents;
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
  const auto wanted = [&](const Graph& of) {
    return without_ones(of.nodes[input].extents()).at(0);
  };
  return search(graph, "leading", wanted(graph), true,
                [&](const Graph& sized) { return !wanted(sized).is_fixed(); });
}

Graph with_reduced_size(const Graph& graph) {
  const auto wanted = [&](const Graph& of) {
    return reduced_extent(of).value_or(without_ones(of.nodes[largest_input(of)].extents()).back());
  };
  if (!wanted(graph).is_fixed()) return graph;
  return search(graph, "reduced", wanted(graph), false,
                [&](const Graph& sized) { return !wanted(sized).is_fixed(); });
}

}  // namespace kw
