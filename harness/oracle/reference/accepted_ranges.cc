#include "harness/oracle/reference/accepted_ranges.h"

#include <cstring>

#include "harness/oracle/reference/evaluator.h"
#include "ops/expand.h"

namespace kw {
namespace reference {
namespace {

/// `zero` replaces a zero of either sign, unless signs count.
template <class T>
void store_ends(const T* ends, const Window& window, bool signed_zeros, T zero, HostTensor& to) {
  const DType dtype = to.dtype();
  const std::size_t width = size_of(dtype);
  std::byte* const out = to.bytes().data() + window.first_column * width;
  for (std::size_t i = 0; i < window.size(); ++i) {
    const T end = !signed_zeros && ends[i] == 0 ? zero : ends[i];
    if (width == sizeof(T)) {
      std::memcpy(out + i * sizeof(T), &end, sizeof(T));
    } else {
      const Scalar narrow = to_scalar(dtype, end);
      std::memcpy(out + i * width, &narrow.bits, width);
    }
  }
}

template <class T>
void store_ranges(const TileProgram& wanted, bool signed_zeros, AcceptedRanges& ranges) {
  const std::int64_t elements = ranges.low.size();
  wanted.run(ceil_div(elements, kTileElements),
             [&](std::int64_t tile, const TileProgram::Evaluate& evaluate) {
               const Window window = flat_window(tile, elements);
               const Intervals<T> intervals = evaluate(window).as<T>();
               store_ends(intervals.low, window, signed_zeros, -T{0}, ranges.low);
               store_ends(intervals.high, window, signed_zeros, T{0}, ranges.high);
             });
}

}  // namespace
}  // namespace reference

std::vector<AcceptedRanges> accepted_ranges(const Graph& graph, std::span<const HostTensor> inputs,
                                            const Numerics& numerics, Dialect dialect) {
  const Graph expanded = expand_composites(graph);
  const reference::ErrorModel model(expanded, numerics, dialect);
  const reference::Evaluator evaluator(expanded, inputs, &model);
  std::vector<AcceptedRanges> ranges;
  for (const Output& output : expanded.outputs) {
    const TensorType& type = expanded.nodes[output.node].type;
    ranges.push_back({HostTensor(type), HostTensor(type)});
    visit_lane(lane_of(type.dtype), [&]<class T>(T) {
      reference::store_ranges<T>(evaluator.output_program(output.node),
                                 numerics.math == MathMode::strict, ranges.back());
    });
  }
  return ranges;
}

}  // namespace kw
