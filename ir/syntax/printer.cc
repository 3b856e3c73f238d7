#include "ir/syntax/printer.h"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_set>
#include <vector>

#include "ir/contract.h"
#include "ir/implementation.h"
#include "ir/syntax/size_parser.h"

namespace kw {
namespace {

bool is_unnamed_constant(const Node& node) {
  return node.is(OpCode::full) && node.type.shape.empty() && node.name.empty() && !node.sized;
}

/// The constants that can be written as bare literals: each use has a tensor beside it to give the
/// literal its type back.
std::vector<bool> find_literals(const Graph& graph) {
  std::vector<bool> is_literal(graph.nodes.size());
  for (const Node& node : graph.nodes) {
    for (const NodeId id : node.operands) is_literal[id] = is_unnamed_constant(graph.nodes[id]);
  }
  for (const Output& output : graph.outputs) is_literal[output.node] = false;
  for (const Node& node : graph.nodes) {
    if (node.operands.empty()) continue;
    if (node.op->integer_operands != 0) {
      for (const NodeId id : node.operands) is_literal[id] = false;
      continue;
    }
    const auto values = std::span(node.operands).subspan(node.op->first_value_operand);
    if (std::ranges::all_of(values, [&](NodeId id) { return is_literal[id]; })) {
      is_literal[values.front()] = false;
    }
    const DType shared =
        graph.nodes[*std::ranges::find_if(values, [&](NodeId id) { return !is_literal[id]; })]
            .type.dtype;
    for (const NodeId id : values) {
      if (graph.nodes[id].type.dtype != shared) is_literal[id] = false;
    }
  }
  return is_literal;
}

/// Whether the output has the name of the input that it replaces, as in `return p into p`.
bool hides_input(const Graph& graph, const Output& output) {
  if (!output.into) return false;
  const NodeId input = graph.inputs[*output.into].node;
  return input != output.node && graph.nodes[input].name == output.name;
}

/// How each node is written where it is used. The signature's names come first, then the user's.
std::vector<std::string> choose_spellings(const Graph& graph, const std::vector<bool>& is_literal) {
  std::vector<std::string> spellings(graph.nodes.size());
  std::unordered_set<std::string> taken;
  for (const Size& size : graph.sizes) taken.insert(size.name);
  for (const Input& input : graph.inputs) {
    taken.insert(spellings[input.node] = graph.nodes[input.node].name);
  }
  for (const Output& output : graph.outputs) {
    taken.insert(output.name);
    if (hides_input(graph, output)) continue;
    if (graph.nodes[output.node].name == output.name) spellings[output.node] = output.name;
  }
  for (NodeId id = 0; id < graph.nodes.size(); ++id) {
    const std::string& name = graph.nodes[id].name;
    if (spellings[id].empty() && !name.empty() && taken.insert(name).second) spellings[id] = name;
  }
  for (const Output& output : graph.outputs) {
    if (spellings[output.node].empty() && !hides_input(graph, output)) {
      spellings[output.node] = output.name;
    }
  }
  std::size_t counter = 0;
  for (NodeId id = 0; id < graph.nodes.size(); ++id) {
    if (is_literal[id]) spellings[id] = to_string(graph.nodes[id].get<Scalar>("value"));
    while (spellings[id].empty()) {
      std::string fresh = fmt::format("t{}", counter++);
      if (!taken.contains(fresh)) spellings[id] = std::move(fresh);
    }
  }
  return spellings;
}

void append_item(std::string& list, std::string_view item) {
  if (!list.empty()) list += ", ";
  list += item;
}

/// Empty if it is left out.
std::string attribute_text(const Node& node, const AttributeDef& def) {
  if (node.sized && node.sized->formulas.contains(def.name)) {
    const Extents formula = node.written(def.name);
    return def.kind == AttributeKind::int_list ? format_extents(formula) : to_string(formula[0]);
  }
  const Attributes& attributes = node.sized ? node.sized->written : node.attributes;
  const auto found = attributes.find(def.name);
  return found == attributes.end() ? "" : format_attribute(found->second);
}

std::string format_op(const Node& node, const std::vector<std::string>& spellings) {
  const OpDef& op = *node.op;
  if (!op.symbol.empty()) {
    const std::string& last = spellings[node.operands.back()];
    if (node.operands.size() == 1) return fmt::format("{}{}", op.symbol, last);
    return fmt::format("{} {} {}", spellings[node.operands.front()], op.symbol, last);
  }
  std::string operands;
  for (const NodeId operand : node.operands) append_item(operands, spellings[operand]);
  if (op.takes_list) operands = '[' + operands + ']';
  std::string arguments = op.late_operands.empty() ? operands : "";
  bool by_position = true;
  for (const AttributeDef& def : op.attributes) {
    const std::string value = attribute_text(node, def);
    by_position = by_position && def.positional && !value.empty();
    if (value.empty()) continue;
    append_item(arguments, by_position ? value : fmt::format("{}={}", def.name, value));
  }
  if (!op.late_operands.empty()) append_item(arguments, operands);
  return fmt::format("{}({})", op.name, arguments);
}

/// Gives each output its name. A name that hides an input comes after every use of that input.
std::string format_output_names(const Graph& graph, const std::vector<std::string>& spellings) {
  std::unordered_set<std::string_view> taken(spellings.begin(), spellings.end());
  for (const Output& output : graph.outputs) taken.insert(output.name);
  std::string first;
  std::string last;
  std::size_t copies = 0;
  for (const Output& output : graph.outputs) {
    std::string value = spellings[output.node];
    if (value == output.name) continue;
    const bool hides = hides_input(graph, output);
    if (hides && graph.nodes[output.node].op->kind == OpKind::input) {
      while (taken.contains(value)) value = fmt::format("old{}", copies++);
      first += fmt::format("  {} = {}\n", value, spellings[output.node]);
    }
    (hides ? last : first) += fmt::format("  {} = {}\n", output.name, value);
  }
  return first + last;
}

}  // namespace

std::string format_input(const Node& node, const Input& input) {
  std::string text = fmt::format("{}: {}", node.name, to_string(node.type.dtype));
  const Extents shape = node.extents();
  if (!input.by_value) text += format_extents(shape);
  const std::optional<Extents> strides =
      node.sized ? input.sized_strides : to_extents(input.strides);
  if (strides && *strides != row_major_strides(shape))
    text += " strides=" + format_extents(*strides);
  const Extent offset = node.sized ? input.sized_offset : Extent(input.offset);
  if (offset != 0) text += " offset=" + to_string(offset);
  Contract contract = input.contract;
  if (!input.sized_range.empty()) {
    text += " range=" + format_extents(input.sized_range);
    contract.range.reset();
  }
  return text + contract_text(contract);
}

std::string to_string(const Graph& graph) {
  const std::vector<bool> is_literal = find_literals(graph);
  const std::vector<std::string> spellings = choose_spellings(graph, is_literal);

  std::string inputs;
  for (const Input& input : graph.inputs) {
    append_item(inputs, format_input(graph.nodes[input.node], input));
  }
  std::string body;
  for (NodeId id = 0; id < graph.nodes.size(); ++id) {
    const Node& node = graph.nodes[id];
    if (node.op->kind == OpKind::input || is_literal[id]) continue;
    body += fmt::format("  {} = {}\n", spellings[id], format_op(node, spellings));
  }
  body += format_output_names(graph, spellings);
  std::string outputs;
  for (const Output& output : graph.outputs) {
    append_item(outputs, output.name);
    if (output.into) outputs += " into " + spellings[graph.inputs[*output.into].node];
  }
  std::string sizes;
  for (const Size& size : graph.sizes) sizes += syntax::size_text(size);
  std::string block;
  if (graph.implementation) {
    block = '\n' + (graph.reimplement ? graph.reimplement->text() : implementation_text(graph));
  }
  return fmt::format("{}kernel {}({}){} {{\n{}  return {}\n}}\n{}", sizes, graph.name, inputs,
                     graph.batch_invariant ? " batch_invariant" : "", body, outputs, block);
}

}  // namespace kw
