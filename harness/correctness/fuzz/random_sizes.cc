#include "harness/correctness/fuzz/random_sizes.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "ir/graph_builder.h"
#include "ir/in_place.h"
#include "ir/sizes.h"
#include "ops/registry.h"

namespace kw {

Graph with_size(const Graph& graph, const Size& size,
                const std::function<bool(const SizePlace&)>& picks) {
  const auto replaced = [&](Extents extents, bool is_stride) {
    for (std::size_t axis = 0; axis < extents.size(); ++axis) {
      Extent& extent = extents[axis];
      if (extent.hint() > 0 && is_multiple(extent, size.typical) &&
          picks({extent.hint(), axis, extents.size(), is_stride})) {
        extent = extent / size.typical * Extent(size);
      }
    }
    return extents;
  };
  GraphBuilder builder(graph.name, builtin_ops());
  auto input = graph.inputs.begin();
  for (const Node& node : graph.nodes) {
    const Extents shape = node.extents();
    if (node.op->kind != OpKind::input) {
      SizedNode parts = node.sized ? *node.sized : SizedNode{{}, node.attributes};
      if (node.attributes.contains("shape")) parts.formulas["shape"] = replaced(shape, false);
      if (node.attributes.contains("before")) {
        for (const char* side : {"before", "after"})
          parts.formulas[side] = replaced(node.written(side), false);
      }
      builder.set_name(builder.apply(node.op->name, node.operands, parts.written, parts.formulas),
                       node.name);
    } else if (input->by_value) {
      builder.copy_input(graph, *input++);
    } else {
      const auto [strides, offset] = layout_of(graph, *input);
      const bool is_dense = strides == row_major_strides(shape);
      const Extents extents = replaced(shape, false);
      builder.sized_input(node.name, node.type.dtype, extents,
                          is_dense ? std::nullopt : std::optional(replaced(strides, true)), offset,
                          input++->contract);
    }
  }
  for (const Output& output : graph.outputs) builder.copy_output(graph, output, output.node);
  Graph sized = std::move(builder).finish();
  for (const Output& output : sized.outputs) {
    if (is_strided(sized, output)) throw InputError("generated code cannot write it");
  }
  check_smallest(sized, builtin_ops());
  return sized;
}

Graph with_random_sizes(Dice& dice, const Graph& graph) {
  constexpr int kTries = 8;
  IntList numbers;
  for (const Input& input : graph.inputs) {
    const Shape& shape = graph.nodes[input.node].type.shape;
    numbers.insert(numbers.end(), shape.begin(), shape.end());
    if (input.strides != contiguous_strides(shape))
      numbers.push_back(std::ranges::max(input.strides));
  }
  std::erase_if(numbers, [](std::int64_t number) { return number < 2; });
  const auto wanted = static_cast<std::size_t>(dice.pick(IntList{1, 1, 2, 2, 3}));
  Graph sized = graph;
  for (int i = 0; i < kTries && !numbers.empty() && sized.sizes.size() < wanted; ++i) {
    const std::int64_t typical = dice.pick(numbers);
    const std::int64_t multiple = std::gcd(typical, dice.pick(IntList{1, 1, 1, 2, 3, 4, 16}));
    // A window or a `top_k` needs so many elements.
    const std::int64_t low = dice.pick(IntList{0, 1, 1, typical / 2, typical / 2, typical});
    try {
      sized = with_size(
          sized, make_size(fmt::format("size{}", i), typical, low, 2 * typical + 2, multiple),
          [&](const SizePlace& place) {
            return place.value == typical || place.is_stride || dice.one_in(3);
          });
    } catch (const InputError&) {
      // Some op needs that number to be what it is.
      continue;
    }
  }
  return sized;
}

}  // namespace kw
