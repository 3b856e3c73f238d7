#include "ir/signature.h"

namespace kw {

std::vector<Buffer> argument_buffers(const Graph& graph) {
  std::vector<Buffer> buffers;
  for (const Input& input : graph.inputs) {
    const Node& node = graph.nodes[input.node];
    buffers.push_back({node.name, BufferRole::input, node.type.dtype});
    buffers.back().resize(storage_extent(graph, input));
    if (!input.by_value) continue;
    buffers.back().role = BufferRole::scalar;
    buffers.back().alignment = size_of(node.type.dtype);
  }
  for (const Output& output : graph.outputs) {
    const Node& node = graph.nodes[output.node];
    if (output.into) {
      buffers[*output.into].role = BufferRole::in_place;
    } else {
      buffers.push_back({output.name, BufferRole::output, node.type.dtype});
      buffers.back().resize(product_of(node.extents()));
    }
  }
  return buffers;
}

std::vector<std::size_t> output_buffers(const Graph& graph) {
  std::vector<std::size_t> indices;
  indices.reserve(graph.outputs.size());
  std::size_t next = graph.inputs.size();
  for (const Output& output : graph.outputs) indices.push_back(output.into ? *output.into : next++);
  return indices;
}

}  // namespace kw
