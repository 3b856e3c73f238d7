// A floor that knows more than a graph's bytes. Each input is followed through the graph by its
// axes. That shows which of its sectors are needed, and over which of its axes a reduction runs
// whose result meets the input again. Those rows must wait on chip, or else be read once more.

#include "harness/timing/speed/least_work.h"

#include <algorithm>
#include <cstdlib>
#include <optional>
#include <ranges>
#include <set>
#include <utility>
#include <vector>

#include "codegen/schedule/instructions.h"
#include "emulator/counts.h"
#include "harness/timing/bench/bench_program.h"
#include "harness/timing/bench/bench_result.h"
#include "ir/cost_constants.h"
#include "ir/dtype.h"
#include "ops/expand.h"

namespace kw {
namespace {

using InputAxes = std::set<std::size_t>;

/// How a node depends on one input.
struct Lineage {
  /// For each axis of the node, the input's that it runs along, if any.
  std::vector<std::optional<std::size_t>> axes;
  /// For each axis of the input, how many of its indices are left.
  Shape extents;
  /// The rounds of reductions that come before the node.
  std::vector<InputAxes> rounds = {};
  /// It depends on the input by some way with no reduction.
  bool is_direct = true;
};

Lineage after_view(const Node& node, const Shape& operand, Lineage from) {
  const auto before = from.axes;
  from.axes.assign(node.type.shape.size(), std::nullopt);
  if (node.is(OpCode::transpose)) {
    for (std::size_t d = 0; d < before.size(); ++d)
      from.axes[d] = before[node.get<IntList>("axes")[d]];
  } else if (node.is(OpCode::slice)) {
    from.axes = before;
    const auto axis = node.get<std::int64_t>("axis");
    if (before[axis]) from.extents[*before[axis]] = node.type.shape[axis];
  } else if (operand == node.type.shape) {
    from.axes = before;
  }
  return from;
}

Lineage after_reduction(const Node& node, Lineage from) {
  InputAxes reduced;
  for (const std::int64_t axis : std::views::reverse(node.get<IntList>("axis"))) {
    if (const auto own = std::exchange(from.axes[axis], {})) reduced.insert(*own);
    if (!node.get<bool>("keepdims")) from.axes.erase(from.axes.begin() + axis);
  }
  // Rounds over the same axes can be one, as in an online softmax.
  if (from.is_direct && (from.rounds.empty() || from.rounds.back() != reduced))
    from.rounds.push_back(reduced);
  from.is_direct = false;
  return from;
}

class InputFollower {
 public:
  InputFollower(const Graph& graph, const Input& input, const Target& target)
      : graph_(graph), input_(input), type_(graph.nodes[input.node].type), target_(target) {}

  void add_to(LeastWork& work) {
    std::vector<std::optional<Lineage>> lineages(graph_.nodes.size());
    Lineage& own = lineages[input_.node].emplace(Lineage{{}, type_.shape});
    for (std::size_t d = 0; d < type_.shape.size(); ++d) own.axes.emplace_back(d);
    for (NodeId id = input_.node + 1; id < lineages.size(); ++id)
      lineages[id] = follow(graph_.nodes[id], lineages);
    for (const Output& output : graph_.outputs) {
      if (lineages[output.node]) consume(*lineages[output.node]);
    }
    // L2 is two halves, each with copies of the other's lines.
    const double kept = static_cast<double>(target_.l2_bytes) / 2;
    work.bytes += bytes_;
    work.reread_bytes += rereads_ * std::max(bytes_ - kept, 0.0);
  }

 private:
  std::optional<Lineage> follow(const Node& node,
                                const std::vector<std::optional<Lineage>>& lineages) {
    std::optional<Lineage> result;
    for (const NodeId operand : node.operands) {
      if (!lineages[operand]) continue;
      Lineage from = *lineages[operand];
      if (node.op->kind == OpKind::view)
        return after_view(node, graph_.nodes[operand].type.shape, std::move(from));
      if (node.op->kind == OpKind::reduction) {
        Lineage reduced = after_reduction(node, from);
        if (from.is_direct) from.rounds.assign(reduced.rounds.begin(), reduced.rounds.end() - 1);
        consume(from);
        return reduced;
      }
      if (from.axes.size() <= node.type.shape.size()) {
        from.axes.insert(from.axes.begin(), node.type.shape.size() - from.axes.size(),
                         std::nullopt);
      }
      if (result && !from.is_direct) std::swap(from, *result);
      if (result && result->rounds.size() > from.rounds.size()) from.rounds = result->rounds;
      result = std::move(from);
    }
    return result;
  }

  /// The sectors under these extents of the input.
  double bytes_under(const Shape& extents) const {
    double bytes = size_of(type_.dtype);
    for (std::size_t d = 0; d < extents.size(); ++d) {
      if (input_.strides[d] == 0) continue;
      const auto apart = static_cast<double>(input_.strides[d] * size_of(type_.dtype));
      // Elements that are skipped come along if they share a sector.
      const double along =
          std::clamp(kSectorBytes / apart, 1.0, static_cast<double>(type_.shape[d]) / extents[d]);
      bytes *= static_cast<double>(extents[d]) * along;
    }
    return std::min(bytes, static_cast<double>(needed_bytes(graph_, input_)));
  }

  /// The input's elements end here, in a store or in a reduction.
  void consume(const Lineage& lineage) {
    if (!lineage.is_direct || element_count(lineage.extents) == 0) return;
    bytes_ = std::max(bytes_, bytes_under(lineage.extents));
    const double room =
        static_cast<double>(target_.max_cluster_blocks) * target_.shared_bytes_per_block;
    Shape held(type_.shape.size(), 1);
    int rereads = 0;
    for (const InputAxes& round : lineage.rounds) {
      for (const std::size_t axis : round) held[axis] = lineage.extents[axis];
      if (bytes_under(held) <= room) continue;
      ++rereads;
      std::ranges::fill(held, 1);
    }
    rereads_ = std::max(rereads_, rereads);
  }

  const Graph& graph_;
  const Input& input_;
  const TensorType& type_;
  const Target& target_;
  double bytes_ = 0;
  int rereads_ = 0;
};

double least_instructions(const Graph& graph) {
  double instructions = 0;
  for (const Node& node : graph.nodes) {
    if (node.operands.empty()) continue;
    const TensorType& last = graph.nodes[node.operands.back()].type;
    if (node.op->kind == OpKind::reduction) {
      instructions += instructions_of(node.op->code, last.dtype) * element_count(last.shape);
    } else if (node.op->kind == OpKind::elementwise) {
      // A quotient by a broadcast divisor can be a product, and a product can join the next sum.
      const bool is_product =
          node.is(OpCode::multiply) || (node.is(OpCode::divide) && last.shape != node.type.shape);
      instructions +=
          (is_product || node.is(OpCode::cast) ? 0.5 : instructions_of(node.op->code, last.dtype)) *
          element_count(node.type.shape);
    }
  }
  return instructions;
}

}  // namespace

LeastWork least_work(const Graph& graph, const Target& target) {
  const Graph expanded = expand_composites(graph);
  LeastWork work{.bytes = static_cast<double>(work_of(graph).bytes_written),
                 .instructions = least_instructions(expanded)};
  for (const Input& input : expanded.inputs) InputFollower(expanded, input, target).add_to(work);
  return work;
}

double floor_us(const Target& target, const LeastWork& work) {
  const double issue_us = work.instructions / target.warp_width / target.sm_count *
                          target.costs->least_warp_instruction / 1e3;
  return std::max(floor_us(target, static_cast<std::int64_t>(work.all_bytes())),
                  floor_us(target, 0) + issue_us);
}

}  // namespace kw
