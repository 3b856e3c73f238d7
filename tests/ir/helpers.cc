#include "tests/ir/helpers.h"

#include <fmt/core.h>

#include <cstdlib>
#include <filesystem>

#include "ir/syntax/printer.h"
#include "ir/verifier.h"
#include "ops/registry.h"
#include "support/check.h"

namespace kw::ir_test {
namespace {

std::string tree_at(const Graph& graph, NodeId id) {
  const Node& node = graph.nodes[id];
  if (node.op->kind == OpKind::input) return node.name;
  if (node.op->name == "full" && node.type.shape.empty()) {
    return fmt::format("{}:{}", to_string(node.type.dtype), to_string(node.get<Scalar>("value")));
  }
  std::string arguments;
  for (const NodeId operand : node.operands) arguments += ", " + tree_at(graph, operand);
  for (const auto& [name, value] : node.attributes) {
    arguments += fmt::format(", {}={}", name, format_attribute(value));
  }
  return fmt::format("{}({})", node.op->name, arguments.substr(2));
}

/// Independent of the printer.
std::string meaning(const Graph& graph) {
  std::string text = graph.name;
  for (const Input& input : graph.inputs) {
    const Node& node = graph.nodes[input.node];
    text += fmt::format("\n{} {} {} {}", node.name, to_string(node.type),
                        format_list(input.strides), input.offset);
  }
  for (const Output& output : graph.outputs) {
    text += fmt::format("\n{} = {}", output.name, tree_at(graph, output.node));
  }
  return text;
}

}  // namespace

Graph parse_one(std::string text, const ParseOptions& options) {
  std::vector<Graph> graphs = parse_text(std::move(text), builtin_ops(), options);
  check(graphs.size() == 1, "the text has one kernel");
  verify_graph(graphs[0]);
  return std::move(graphs[0]);
}

Graph parse_expression(std::string_view expression, std::string_view dtype) {
  return parse_one(
      fmt::format("kernel k(x: {}[4, 8], a: i32[8], b: i32[8], c: i32[8], p: bool[8]) {{\n"
                  "y = {}\nreturn y\n}}",
                  dtype, expression));
}

const Node& result_of(const Graph& graph) { return graph.nodes[graph.outputs[0].node]; }

Scalar typed_literal(std::string_view literal, DType dtype) {
  const Graph graph = parse_one(
      fmt::format("kernel k() {{\ny = full([], {}, {})\nreturn y\n}}", literal, to_string(dtype)));
  return result_of(graph).get<Scalar>("value");
}

std::string tree(const Graph& graph) { return tree_at(graph, graph.outputs[0].node); }

testing::AssertionResult round_trips(const Graph& graph) {
  const std::string text = to_string(graph);
  const Graph again = parse_one(text);
  if (meaning(again) != meaning(graph)) {
    return testing::AssertionFailure() << meaning(graph) << "\nbecame\n" << meaning(again);
  }
  if (to_string(again) != text) {
    return testing::AssertionFailure() << text << "printed again as\n" << to_string(again);
  }
  return testing::AssertionSuccess();
}

std::string input_error(const std::function<void()>& action) {
  try {
    action();
  } catch (const InputError& error) {
    return error.what();
  }
  return "no error";
}

testing::AssertionResult contains(std::string_view text, std::string_view part) {
  if (text.find(part) != std::string_view::npos) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "\"" << part << "\" is not in:\n" << text;
}

ScratchFolder::ScratchFolder() : root_(testing::TempDir() + "kw ir-XXXXXX") {
  check(::mkdtemp(root_.data()) != nullptr, "a temporary folder can be made");
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(root_, ignored);
}

int ScratchFolder::entry_count() const {
  return static_cast<int>(std::distance(std::filesystem::directory_iterator(root_), {}));
}

}  // namespace kw::ir_test
