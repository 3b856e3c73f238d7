#include "ir/in_place.h"

#include <fmt/core.h>

#include "ir/rules.h"
#include "kernwright/error.h"

namespace kw {

void check_in_place(const Graph& graph, const Output& output) {
  const Input& input = graph.inputs.at(*output.into);
  const Node& target = graph.nodes[input.node];
  const TensorType& type = graph.nodes[output.node].type;
  const auto refuse = [&](const std::string& reason) {
    throw InputError(
        fmt::format("cannot write '{}' into '{}': {}", output.name, target.name, reason));
  };
  if (input.by_value) refuse("that input is passed by value");
  if (type != target.type) {
    refuse(fmt::format("one is {} and the other {}", to_string(type), to_string(target.type)));
  }
  if (const Extents extents = graph.nodes[output.node].extents(); extents != target.extents()) {
    refuse(fmt::format("one is {} and the other {}", format_extents(extents),
                       format_extents(target.extents())));
  }
  if (!has_nested_axes(type.shape, input.strides)) refuse("that input's axes overlap in memory");
}

bool is_strided(const Graph& graph, const Output& output) {
  if (!output.into) return false;
  const Input& input = graph.inputs[*output.into];
  const auto [strides, offset] = layout_of(graph, input);
  return offset != 0 || strides != row_major_strides(graph.nodes[input.node].extents());
}

}  // namespace kw
