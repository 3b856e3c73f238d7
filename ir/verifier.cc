#include "ir/verifier.h"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "ir/contract.h"
#include "ir/in_place.h"
#include "ir/rules.h"
#include "support/check.h"

namespace kw {
namespace {

void require(bool holds, const char* fault) {
  if (!holds) throw InputError(fault);
}

/// By spelling, under which a NaN equals itself.
bool same_attributes(const Attributes& a, const Attributes& b) {
  return std::ranges::equal(a, b, [](const auto& x, const auto& y) {
    return x == y || (x.first == y.first && x.second.index() == y.second.index() &&
                      format_attribute(x.second) == format_attribute(y.second));
  });
}

void verify_node(const Graph& graph, NodeId id) {
  const Node& node = graph.nodes[id];
  require(node.op != nullptr, "it has no op");
  if (!node.name.empty()) check_name(node.name);
  if (node.op->kind == OpKind::input) {
    require(node.operands.empty() && node.attributes.empty(), "an input has arguments");
    check_type(node.type);
    return;
  }
  std::vector<TensorType> operands;
  for (const NodeId operand : node.operands) {
    require(operand < id, "an operand does not come before it");
    operands.push_back(graph.nodes[operand].type);
  }
  Attributes attributes = node.attributes;
  const TensorType type = infer_type(*node.op, operands, attributes);
  if (type != node.type) {
    throw InputError(fmt::format("its type is {}, but '{}' gives {}", to_string(node.type),
                                 node.op->name, to_string(type)));
  }
  require(same_attributes(attributes, node.attributes), "its attributes are not canonical");
}

void verify_signature(const Graph& graph) {
  const auto is_input = [](const Node& node) { return node.op->kind == OpKind::input; };
  check_name(graph.name);
  std::unordered_map<std::string_view, NodeId> inputs;
  for (const Input& input : graph.inputs) {
    require(input.node < graph.nodes.size() && is_input(graph.nodes[input.node]),
            "an input is not an input node");
    const Node& node = graph.nodes[input.node];
    check_name(node.name);
    check_layout(node.type.shape, input.strides, input.offset);
    require(!input.by_value || (node.type.shape.empty() && input.offset == 0),
            "an input passed by value is not one number");
    check_contract(input, node.type);
    require(inputs.emplace(node.name, input.node).second, "two inputs have one name");
  }
  require(std::ranges::count_if(graph.nodes, is_input) == std::ssize(graph.inputs),
          "an input node is not among the inputs");

  require(!graph.outputs.empty(), "there is no output");
  std::unordered_set<std::string_view> outputs;
  std::unordered_set<std::size_t> overwritten;
  for (const Output& output : graph.outputs) {
    check_name(output.name);
    require(output.node < graph.nodes.size(), "an output is not a node");
    require(outputs.insert(output.name).second, "two outputs have one name");
    if (output.into) {
      require(*output.into < graph.inputs.size(), "an output goes into no input");
      check_in_place(graph, output);
      require(overwritten.insert(*output.into).second, "two outputs go into one input");
      if (graph.nodes[graph.inputs[*output.into].node].name == output.name) continue;
    }
    const auto input = inputs.find(output.name);
    require(input == inputs.end() || input->second == output.node,
            "an output has the name of an input with another value");
  }
}

}  // namespace

void verify_graph(const Graph& graph) {
  NodeId id = 0;
  try {
    for (; id < graph.nodes.size(); ++id) verify_node(graph, id);
    verify_signature(graph);
  } catch (const InputError& fault) {
    const std::string part = id < graph.nodes.size() ? fmt::format("node {}", id) : "the signature";
    internal_error(fmt::format("{} of '{}' is invalid: {}", part, graph.name, fault.what()));
  }
}

}  // namespace kw
