#include "ir/in_place.h"

#include <fmt/core.h>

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
  if (input.offset != 0 || input.strides != contiguous_strides(type.shape)) {
    refuse("outputs are contiguous, and that input has strides or an offset");
  }
}

}  // namespace kw
