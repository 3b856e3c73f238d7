#include <cstring>

#include "harness/oracle/reference/evaluator.h"
#include "harness/oracle/reference/reference.h"
#include "ops/expand.h"

namespace kw {

std::vector<HostTensor> evaluate_reference(const Graph& graph, std::span<const HostTensor> inputs) {
  using namespace reference;
  const Graph expanded = expand_composites(graph);
  const Evaluator evaluator(expanded, inputs, nullptr);
  std::vector<HostTensor> outputs;
  for (const Output& output : expanded.outputs) {
    HostTensor& tensor = outputs.emplace_back(expanded.nodes[output.node].type);
    const DType dtype = tensor.dtype();
    const std::size_t width = size_of(dtype);
    const std::int64_t elements = tensor.size();
    const auto write_tile = [&](std::int64_t index, const TileProgram::Evaluate& evaluate) {
      const Window window = flat_window(index, elements);
      const Tile tile = evaluate(window);
      std::byte* const out = tensor.bytes().data() + window.first_column * width;
      if (width == lane_size(lane_of(dtype))) {
        std::memcpy(out, tile.value, window.size() * width);
        return;
      }
      visit_lane(lane_of(dtype), [&]<class T>(T) {
        for (std::size_t i = 0; i < window.size(); ++i) {
          const Scalar element = to_scalar(dtype, tile.as<T>().value[i]);
          std::memcpy(out + i * width, &element.bits, width);
        }
      });
    };
    evaluator.program(output.node).run(ceil_div(elements, kTileElements), write_tile);
  }
  return outputs;
}

}  // namespace kw
