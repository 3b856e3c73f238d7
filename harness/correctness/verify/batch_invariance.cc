// The check of batch invariance. The batch is the first axis of the outputs, followed back through
// the graph to the inputs that have it. A few random rows are run once, and then again and again,
// repeated to fill batches of other sizes and shifted to other places. Every output row must have
// the bits that its row had the first time.

#include "harness/correctness/verify/batch_invariance.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <optional>
#include <set>

#include "harness/correctness/verify/size_points.h"
#include "harness/oracle/inputs/families.h"
#include "harness/run/run_program.h"
#include "ir/sizes.h"
#include "ops/expand.h"
#include "support/arithmetic.h"

namespace kw {
namespace {

constexpr std::int64_t kProbeRows = 16;
/// Of a value that all rows share.
constexpr std::int64_t kShared = -1;

/// The axis of an operand that a node's axis comes from. Empty if the node mixes rows along it.
std::optional<std::int64_t> operand_axis(const Node& node, const Node& operand, std::int64_t axis) {
  const Extents shape = node.extents();
  const Extents from = operand.extents();
  if (node.op->kind == OpKind::elementwise || node.is(OpCode::broadcast_to)) {
    const std::int64_t own = axis - std::ssize(shape) + std::ssize(from);
    return own >= 0 && from[own] == shape[axis] ? own : kShared;
  }
  if (node.op->kind == OpKind::reduction) {
    for (const std::int64_t reduced : node.get<IntList>("axis")) {
      if (!node.get<bool>("keepdims") && reduced <= axis) ++axis;
    }
    return std::ranges::count(node.get<IntList>("axis"), axis) == 0 ? std::optional(axis)
                                                                    : std::nullopt;
  }
  if (node.is(OpCode::transpose)) return node.get<IntList>("axes")[axis];
  if (node.op->kind == OpKind::scan || node.is(OpCode::slice, OpCode::concat)) {
    return node.get<std::int64_t>("axis") != axis ? std::optional(axis) : std::nullopt;
  }
  if (node.is(OpCode::top_k_values, OpCode::top_k_indices) && axis + 1 < std::ssize(shape))
    return axis;
  if (node.is(OpCode::take_along_axis) && node.get<std::int64_t>("axis") != axis) {
    return from[axis] == shape[axis] ? axis : kShared;
  }
  if (!node.is(OpCode::reshape)) return {};
  const Extent outer = product_of({shape.begin(), shape.begin() + axis});
  for (auto extent = from.begin(); extent != from.end(); ++extent) {
    if (*extent == shape[axis] && product_of({from.begin(), extent}) == outer)
      return extent - from.begin();
  }
  return {};
}

/// Each input's batch axis. Empty unless the output's rows are computed alike, and each by itself.
std::optional<IntList> batch_axes(const Graph& graph, const Output& output) {
  if (graph.nodes[output.node].type.shape.empty()) return {};
  std::map<NodeId, std::int64_t, std::greater<>> axes = {{output.node, 0}};
  for (const auto& [id, axis] : axes) {
    const Node& node = graph.nodes[id];
    if (node.is(OpCode::iota) && node.get<std::int64_t>("axis") == axis) return {};
    for (const NodeId operand : node.operands) {
      const auto own = axis == kShared ? kShared : operand_axis(node, graph.nodes[operand], axis);
      if (!own || axes.try_emplace(operand, *own).first->second != *own) return {};
    }
  }
  IntList of_inputs;
  for (const Input& input : graph.inputs) {
    of_inputs.push_back(axes.contains(input.node) ? axes[input.node] : kShared - 1);
  }
  return of_inputs;
}

/// The outputs that have one batch, and where the inputs have it.
struct Batch {
  explicit Batch(const Graph& graph) : axes(graph.inputs.size(), kShared - 1) {
    for (std::size_t i = 0; i < graph.outputs.size(); ++i) {
      const std::optional<IntList> own = batch_axes(graph, graph.outputs[i]);
      const auto agree = [](std::int64_t a, std::int64_t b) {
        return a == b || std::min(a, b) < kShared;
      };
      if (!own || !std::ranges::equal(*own, axes, agree)) continue;
      const Extent leading = graph.nodes[graph.outputs[i].node].extents()[0];
      if (!outputs.empty() && leading != rows) continue;
      rows = leading;
      outputs.push_back(i);
      std::ranges::transform(*own, axes, axes.begin(), std::ranges::max);
    }
  }

  /// The size that is the batch, if nothing else rests on it.
  std::optional<std::size_t> size_in(const Graph& graph, std::span<const Size> ranges) const {
    const auto size = std::ranges::find_if(ranges, [&](const Size& range) {
      return range.lowest != range.highest && to_string(rows) == range.name;
    });
    if (size == ranges.end()) return {};
    std::vector<Size> others;
    for (std::size_t i = 0; i < axes.size(); ++i) {
      const Extents shape = graph.nodes[graph.inputs[i].node].extents();
      for (std::int64_t axis = 0; axes[i] >= kShared && axis < std::ssize(shape); ++axis) {
        if (axis != axes[i]) collect_sizes(shape[axis], others);
      }
    }
    for (const Node& node : graph.nodes) {
      if (node.is(OpCode::full) && node.sized && node.sized->formulas.contains("value"))
        collect_sizes(node.written("value")[0], others);
    }
    if (std::ranges::count(others, size->name, &Size::name) != 0) return {};
    return size - ranges.begin();
  }

  Extent rows;
  std::vector<std::size_t> outputs;
  /// Below `kShared` for an input that those outputs do not use.
  IntList axes;
};

/// Which of the first batch's rows fill another.
struct Filling {
  std::int64_t probes = 1;
  std::int64_t shift = 0;

  std::int64_t probe_of(std::int64_t row) const { return (row + shift) % probes; }

  /// The element of the first batch's tensor that element `index` of a later one repeats.
  std::int64_t source_of(std::int64_t index, const Shape& later, const Shape& first,
                         std::int64_t axis) const {
    std::int64_t inner = 1;
    for (std::size_t i = axis + 1; i < later.size(); ++i) inner *= later[i];
    const std::int64_t outer = index / inner / later[axis];
    return (outer * first[axis] + probe_of(index / inner % later[axis])) * inner + index % inner;
  }
};

class InvarianceCheck {
 public:
  InvarianceCheck(const KernelContext& context, const Batch& batch, const IntList& point,
                  std::uint64_t seed)
      : context_(context), batch_(batch), point_(point), seed_(seed) {
    const BoundKernel first = context.at(point);
    inputs_ = random_inputs(first.graph);
    outputs_ = run_program(first.graph, first.program, context.device(), inputs_);
  }

  /// Says how a row differs, if one does.
  std::optional<std::string> run(const IntList& point, std::int64_t shift) const {
    const Filling filling{std::min(kProbeRows, outputs_[batch_.outputs[0]].shape()[0]), shift};
    const BoundKernel later = context_.at(point);
    std::vector<HostTensor> inputs = random_inputs(later.graph);
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      const std::int64_t axis = batch_.axes[i];
      for (std::int64_t k = 0; axis >= kShared && k < inputs[i].size(); ++k) {
        inputs[i].set(
            k, inputs_[i].get(axis == kShared ? k
                                              : filling.source_of(k, inputs[i].shape(),
                                                                  inputs_[i].shape(), axis)));
      }
    }
    const auto outputs = run_program(later.graph, later.program, context_.device(), inputs);
    for (const std::size_t i : batch_.outputs) {
      const Shape& shape = outputs[i].shape();
      for (std::int64_t k = 0; k < outputs[i].size(); ++k) {
        const std::int64_t source = filling.source_of(k, shape, outputs_[i].shape(), 0);
        if (outputs[i].get(k).bits == outputs_[i].get(source).bits) continue;
        const std::string& name = later.graph.outputs[i].name;
        return fmt::format("the same row gives {}{} = {}{}, but {}{} = {}{}", name,
                           format_list(unflatten(source, outputs_[i].shape())),
                           to_string(outputs_[i].get(source)), with(point_), name,
                           format_list(unflatten(k, shape)), to_string(outputs[i].get(k)),
                           with(point));
      }
    }
    return {};
  }

 private:
  std::vector<HostTensor> random_inputs(const Graph& graph) const {
    std::vector<HostTensor> inputs = allocate_inputs(graph);
    random_family(graph).fill(inputs, 0, seed_);
    return inputs;
  }

  std::string with(const IntList& point) const {
    return point.empty() ? "" : " with " + format_sizes(context_.sized.sizes, point);
  }

  const KernelContext& context_;
  const Batch& batch_;
  IntList point_;
  std::uint64_t seed_;
  std::vector<HostTensor> inputs_;
  std::vector<HostTensor> outputs_;
};

/// The typical values of the other sizes, and the same made odd, which moves the rows' alignment.
std::set<IntList> row_shapes(const Graph& graph, std::span<const Size> ranges) {
  IntList odd = values_of(graph.sizes);
  for (std::size_t i = 0; i < odd.size(); ++i) {
    const std::int64_t step = ranges[i].multiple;
    odd[i] += ranges[i].admits(odd[i] - step) ? -step : ranges[i].admits(odd[i] + step) ? step : 0;
  }
  return {values_of(graph.sizes), odd};
}

}  // namespace

void check_batch_invariance(const KernelContext& context, std::span<const Size> ranges,
                            std::uint64_t seed, StageResult& result) {
  const Graph& graph = context.sized;
  const Graph expanded = expand_composites(graph);
  const Batch batch(expanded);
  const std::optional<std::size_t> size = batch.size_in(expanded, ranges);
  if (batch.outputs.empty() || batch.rows.most() < 2) {
    result.status = Status::inconclusive;
    result.findings.push_back({"no_batch",
                               "batch invariance was not checked: no output has a first "
                               "axis of rows that are each computed by themselves"});
    return;
  }
  const double budget = context.device().info().kind == DeviceKind::emulator ? 1 << 21 : 1 << 26;
  std::set<IntList> started;
  int runs = 0;
  std::int64_t largest = 0;
  for (IntList point : row_shapes(graph, ranges)) {
    const auto with_rows = [&](std::int64_t rows) {
      const Size& range = ranges[*size];
      point[*size] = std::clamp(round_up(rows, range.multiple), range.lowest, range.highest);
    };
    if (size) with_rows(kProbeRows);
    point = within(graph, point, ranges, budget);
    if (evaluate(batch.rows, graph.sizes, point) == 0 || !started.insert(point).second) continue;
    const InvarianceCheck check(context, batch, point, seed);
    std::set<IntList> tried;
    std::int64_t shift = 0;
    for (const std::int64_t rows : {1,  2,   3,   4,   5,   7,    8,    9,    16,   31,   64,
                                    65, 132, 133, 256, 513, 1024, 2049, 4097, 9000, 32769}) {
      if (size) with_rows(rows);
      // With one batch, a few shifts reach every alignment and every place in a block.
      if (size ? elements_at(graph, point) > budget || !tried.insert(point).second : shift == 3)
        continue;
      if (const auto difference = check.run(point, ++shift))
        return result.fail("batch_variant", *difference);
      ++runs;
      largest = std::max(largest, evaluate(batch.rows, graph.sizes, point));
    }
  }
  result.notes.push_back(fmt::format(
      "each row has the same bits in {} other batches of up to {} rows", runs, largest));
  if (!size) result.notes.emplace_back("not checked: other numbers of rows; make the batch a size");
  for (std::size_t i = 0; i < graph.outputs.size(); ++i) {
    if (std::ranges::count(batch.outputs, i) != 0) continue;
    result.notes.push_back(
        fmt::format("not checked: the batch invariance of '{}', which has no such rows",
                    graph.outputs[i].name));
  }
}

}  // namespace kw
