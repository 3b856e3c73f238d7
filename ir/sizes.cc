#include "ir/sizes.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "ir/graph_builder.h"
#include "ir/rules.h"
#include "ir/size_guard.h"
#include "support/arithmetic.h"
#include "support/check.h"

namespace kw {

bool Size::admits(std::int64_t candidate) const {
  const SizeGuard guard{lowest, highest, multiple};
  return guard_admits(&guard, candidate);
}

Size make_size(std::string name, std::int64_t typical, std::int64_t low, std::int64_t high,
               std::int64_t multiple) {
  check_name(name);
  if (low < 0 || high <= low || high > kMaxElements) {
    throw InputError(
        fmt::format("the range of the size '{}' is [{}, {}], but needs 0 <= low < high "
                    "<= 2^56; high itself is outside it",
                    name, low, high));
  }
  if (multiple < 1 || multiple > kMaxElements) {
    throw InputError(fmt::format("the size '{}' cannot be a multiple of {}", name, multiple));
  }
  Size size{std::move(name), typical, low, high - 1, multiple};
  check_size(size, typical);
  size.lowest = round_up(low, multiple);
  size.highest -= size.highest % multiple;
  return size;
}

void check_size(const Size& size, std::int64_t value) {
  if (size.admits(value)) return;
  if (value % size.multiple != 0) {
    throw InputError(fmt::format("the size '{}' is {}, which is not a multiple of {}", size.name,
                                 value, size.multiple));
  }
  throw InputError(fmt::format("the size '{}' is {}, but its range is from {} to {}", size.name,
                               value, size.lowest, size.highest));
}

void check_values(const Graph& graph, std::span<const std::int64_t> values) {
  if (values.size() != graph.sizes.size()) {
    std::string names;
    for (const Size& size : graph.sizes) names += (names.empty() ? ": " : ", ") + size.name;
    throw InputError(fmt::format("'{}' was given {} size(s), but has {}{}", graph.name,
                                 values.size(), graph.sizes.size(), names));
  }
  for (std::size_t i = 0; i < values.size(); ++i) check_size(graph.sizes[i], values[i]);
}

IntList values_of(std::span<const Size> sizes) {
  IntList values(sizes.size());
  std::ranges::transform(sizes, values.begin(), &Size::value);
  return values;
}

std::string format_sizes(std::span<const Size> sizes, std::span<const std::int64_t> values) {
  std::string text;
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    text += fmt::format("{}{}={}", i == 0 ? "" : ", ", sizes[i].name, values[i]);
  }
  return text;
}

Graph with_sizes(const Graph& graph, std::span<const Size> sizes, const OpRegistry& registry) {
  GraphBuilder builder(graph.name, registry);
  builder.replace_sizes({sizes.begin(), sizes.end()});
  auto input = graph.inputs.begin();
  for (const Node& node : graph.nodes) {
    const NodeId id = node.op->kind == OpKind::input ? builder.copy_input(graph, *input++)
                                                     : builder.copy(node, node.operands);
    builder.set_name(id, node.name);
  }
  for (const Output& output : graph.outputs) builder.copy_output(graph, output, output.node);
  Graph result = std::move(builder).finish();
  result.batch_invariant = graph.batch_invariant;
  if (graph.implementation && graph.reimplement) {
    result.implementation = graph.reimplement->at(result, sizes);
    if (!result.sizes.empty()) result.reimplement = graph.reimplement;
  }
  return result;
}

Graph at_values(const Graph& graph, std::span<const std::int64_t> values,
                const OpRegistry& registry) {
  if (std::ranges::equal(values, values_of(graph.sizes))) return graph;
  std::vector<Size> sizes = graph.sizes;
  for (std::size_t i = 0; i < sizes.size(); ++i) check_size(sizes[i], sizes[i].value = values[i]);
  return with_sizes(graph, sizes, registry);
}

Graph bind_sizes(const Graph& graph, std::span<const std::int64_t> values,
                 const OpRegistry& registry) {
  if (graph.sizes.empty()) return graph;
  std::vector<Size> sizes;
  for (const Size& size : graph.sizes) {
    check_size(size, values[sizes.size()]);
    sizes.push_back(pinned(size, values[sizes.size()]));
  }
  return with_sizes(graph, sizes, registry);
}

void check_smallest(const Graph& graph, const OpRegistry& registry) {
  IntList smallest(graph.sizes.size());
  std::ranges::transform(graph.sizes, smallest.begin(), &Size::lowest);
  try {
    bind_sizes(graph, smallest, registry);
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}\nthat is with {}, which the range allows", error.what(),
                                 format_sizes(graph.sizes, smallest)));
  }
}

Program bind_sizes(Program program, std::span<const std::int64_t> values) {
  check(std::ranges::equal(program.sizes, values, &Size::admits), "a program's guards hold");
  const auto value_of = [&](const Extent& extent) {
    return evaluate(extent, program.sizes, values);
  };
  for (Buffer& buffer : program.buffers) buffer.resize(value_of(buffer.extent()));
  for (Launch& launch : program.launches) {
    if (launch.blocks) launch.grid.x = static_cast<std::uint32_t>(value_of(*launch.blocks));
    for (const auto& [dtype, extent] : launch.extents) {
      launch.arguments.emplace_back(Scalar::from_int(dtype, value_of(extent)));
    }
    launch.blocks.reset();
    launch.extents.clear();
  }
  program.sizes.clear();
  return program;
}

}  // namespace kw
