#include "harness/correctness/fuzz/graph_edits.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <numeric>
#include <set>

#include "ir/dtype.h"
#include "ir/graph_builder.h"
#include "ops/registry.h"

namespace kw {
namespace {

std::vector<bool> needed_nodes(const Graph& graph) {
  std::vector<bool> needed(graph.nodes.size());
  for (const Output& output : graph.outputs) {
    needed[output.node] = true;
    if (output.into) needed[graph.inputs[*output.into].node] = true;
  }
  for (std::size_t id = graph.nodes.size(); id-- > 0;) {
    if (!needed[id]) continue;
    for (const NodeId operand : graph.nodes[id].operands) needed[operand] = true;
  }
  return needed;
}

/// After its operand has shrunk, the longest axis of a reshape takes up the difference.
void refit_reshape(Attributes& attributes, const Shape& operand) {
  auto& shape = std::get<IntList>(attributes.at("shape"));
  if (!shape.empty() && element_count(shape) != element_count(operand)) {
    *std::ranges::max_element(shape) = -1;
  }
}

/// Infers the types of an edited graph again, and gives it plain names.
Graph rebuilt(const Graph& draft) {
  GraphBuilder builder(draft.name, builtin_ops());
  const std::vector<bool> needed = needed_nodes(draft);
  std::vector<NodeId> ids(draft.nodes.size());
  int count = 0;
  for (const Input& input : draft.inputs) {
    if (!needed[input.node]) continue;
    const TensorType& type = draft.nodes[input.node].type;
    const std::string name = fmt::format("x{}", count++);
    ids[input.node] = input.by_value
                          ? builder.scalar(name, type.dtype, input.contract)
                          : builder.input(name, type, input.strides, input.offset, input.contract);
  }
  for (NodeId id = 0; id < draft.nodes.size(); ++id) {
    Node node = draft.nodes[id];
    if (!needed[id] || node.op->kind == OpKind::input) continue;
    for (NodeId& operand : node.operands) operand = ids[operand];
    if (node.is(OpCode::reshape)) {
      refit_reshape(node.attributes, builder.node(node.operands[0]).type.shape);
    }
    ids[id] = builder.apply(node.op->name, node.operands, node.attributes);
  }
  count = 0;
  for (const Output& output : draft.outputs) {
    builder.output(fmt::format("y{}", count++), ids[output.node],
                   output.into ? builder.node(ids[draft.inputs[*output.into].node]).name : "");
  }
  return std::move(builder).finish();
}

void replace_by_input(Graph& graph, NodeId id) {
  const TensorType type = graph.nodes[id].type;
  graph.nodes[id] = {.op = &input_op(), .type = type};
  graph.inputs.push_back({id, contiguous_strides(type.shape)});
}

void bypass(Graph& graph, NodeId id, NodeId operand) {
  for (Node& node : graph.nodes) std::ranges::replace(node.operands, id, operand);
  for (Output& output : graph.outputs) output.node = output.node == id ? operand : output.node;
}

/// Strides for `to`, in the same order and with the same padding as they have for `from`.
IntList restrided(const IntList& strides, const Shape& from, const Shape& to) {
  if (strides == contiguous_strides(from)) return contiguous_strides(to);
  IntList axes(strides.size());
  std::iota(axes.begin(), axes.end(), 0);
  std::ranges::sort(axes, {}, [&](std::int64_t a) { return std::tuple(strides[a], from[a], a); });
  IntList result(strides.size());
  std::int64_t old_span = 0;
  std::int64_t new_span = 0;
  for (const std::int64_t axis : axes) {
    if (strides[axis] == 0) continue;
    result[axis] = new_span + std::max<std::int64_t>(strides[axis] - old_span, 0);
    old_span = strides[axis] * from[axis];
    new_span = result[axis] * to[axis];
  }
  return result;
}

void replace_extent(Graph& graph, std::int64_t from, std::int64_t to) {
  for (Input& input : graph.inputs) {
    Shape& shape = graph.nodes[input.node].type.shape;
    const Shape before = shape;
    std::ranges::replace(shape, from, to);
    input.strides = restrided(input.strides, before, shape);
  }
  for (Node& node : graph.nodes) {
    const auto shape = node.attributes.find("shape");
    if (shape == node.attributes.end()) continue;
    std::ranges::replace(std::get<IntList>(shape->second), from, to);
  }
}

void replace_dtype(Graph& graph, DType from, DType to) {
  for (Node& node : graph.nodes) {
    if (node.type.dtype != from) continue;
    node.type.dtype = to;
    for (auto& [name, value] : node.attributes) {
      if (std::holds_alternative<DType>(value)) value = to;
      if (auto* scalar = std::get_if<Scalar>(&value)) {
        *scalar = Scalar::from_double(to, scalar->to_double());
      }
    }
  }
}

class EditList {
 public:
  explicit EditList(const Graph& graph) : graph_(graph) {}

  std::vector<GraphEdit> list() && {
    cut_outputs();
    cut_ops();
    simplify_inputs();
    shrink_types();
    return std::move(edits_);
  }

 private:
  void add(const std::function<void(Graph&)>& change) {
    edits_.emplace_back([&graph = graph_, change] {
      Graph draft = graph;
      change(draft);
      return rebuilt(draft);
    });
  }

  bool is_op(NodeId id) const { return !graph_.nodes[id].operands.empty(); }

  void cut_outputs() {
    for (NodeId id = 0; id < graph_.nodes.size(); ++id) {
      if (is_op(id)) add([=](Graph& g) { g.outputs = {{"y", id}}; });
    }
    for (std::size_t i = 0; i < graph_.outputs.size(); ++i) {
      if (graph_.outputs.size() > 1) add([=](Graph& g) { g.outputs.erase(g.outputs.begin() + i); });
      if (graph_.outputs[i].into) add([=](Graph& g) { g.outputs[i].into.reset(); });
    }
  }

  void cut_ops() {
    for (NodeId id = graph_.nodes.size(); id-- > 0;) {
      const Node& node = graph_.nodes[id];
      if (!is_op(id) && (node.op->kind == OpKind::input || node.type.shape.empty())) continue;
      add([=](Graph& g) { replace_by_input(g, id); });
      for (const NodeId operand : node.operands) add([=](Graph& g) { bypass(g, id, operand); });
    }
  }

  void simplify_inputs() {
    for (std::size_t i = 0; i < graph_.inputs.size(); ++i) {
      const Input& input = graph_.inputs[i];
      const IntList dense = contiguous_strides(graph_.nodes[input.node].type.shape);
      if (input.strides != dense) add([=](Graph& g) { g.inputs[i].strides = dense; });
      if (input.offset != 0) add([=](Graph& g) { g.inputs[i].offset = 0; });
      if (input.by_value) add([=](Graph& g) { g.inputs[i].by_value = false; });
    }
  }

  void shrink_types() {
    std::set<std::int64_t, std::greater<>> extents;
    std::set<DType> dtypes;
    for (const Node& node : graph_.nodes) {
      if (node.operands.empty() || node.attributes.contains("shape")) {
        extents.insert(node.type.shape.begin(), node.type.shape.end());
      }
      if (node.operands.empty() || node.attributes.contains("dtype"))
        dtypes.insert(node.type.dtype);
    }
    for (const std::int64_t from : extents) {
      for (const std::int64_t to : smaller_values(from)) {
        add([=](Graph& g) { replace_extent(g, from, to); });
      }
    }
    for (const DType from : dtypes) {
      const DType to = is_float(from) ? DType::f32 : DType::i32;
      if (from != to && from != DType::boolean) add([=](Graph& g) { replace_dtype(g, from, to); });
    }
  }

  const Graph& graph_;
  std::vector<GraphEdit> edits_;
};

}  // namespace

std::vector<GraphEdit> graph_edits(const Graph& graph) { return EditList(graph).list(); }

IntList smaller_values(std::int64_t value) {
  if (value <= 1) return {};
  // A fault often needs an extent's remainder, which taking away a power of two keeps.
  const auto power = static_cast<std::int64_t>(std::bit_floor<std::uint64_t>(value - 1));
  std::set<std::int64_t> values{1,         2,     value / 16,        value / 2, value - power,
                                power + 1, power, value - power / 2, value - 1};
  std::erase_if(values, [&](std::int64_t other) { return other < 1 || other >= value; });
  return {values.begin(), values.end()};
}

}  // namespace kw
