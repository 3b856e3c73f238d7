#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <unordered_set>
#include <utility>
#include <vector>

#include "ir/graph.h"

namespace kw {

/// Appends type-checked nodes to a graph. The parser, the C++ builder and composite ops all go
/// through it. A mistake throws InputError at the current location.
class GraphBuilder {
 public:
  GraphBuilder(std::string kernel_name, const OpRegistry& registry);

  /// Where the nodes added from now on come from.
  void set_location(SourceLocation location);

  NodeId input(std::string name, TensorType type, std::optional<IntList> strides = {},
               std::int64_t offset = 0, Contract contract = {});
  NodeId sized_input(std::string name, DType dtype, Extents shape, std::optional<Extents> strides,
                     Extent offset, Contract contract = {}, Extents range = {});
  NodeId sized_scalar(std::string name, DType dtype, Contract contract, Extents range);
  NodeId scalar(std::string name, DType dtype, Contract contract = {});
  NodeId apply(std::string_view op, std::vector<NodeId> operands, Attributes attributes = {},
               Formulas formulas = {});
  /// A `full` of rank 0.
  NodeId constant(Scalar value);
  void set_name(NodeId node, std::string name);
  /// `into` is the name of an input to write it over, or empty.
  void output(std::string name, NodeId node, const std::string& into = {});

  /// Add the like of a part of another graph.
  NodeId copy_input(const Graph& from, const Input& input);
  NodeId copy(const Node& node, std::vector<NodeId> operands);
  void copy_output(const Graph& from, const Output& output, NodeId node);
  /// In what is added from now on, these stand for their namesakes.
  void replace_sizes(std::vector<Size> sizes) { replacements_ = std::move(sizes); }

  /// Valid until the next node is added.
  const Node& node(NodeId id) const { return graph_.nodes[id]; }

  const OpRegistry& registry() const { return *registry_; }
  /// Fails if there is no such op.
  const OpDef& find_op(std::string_view name) const;

  /// Throws InputError at the current location.
  [[noreturn]] void fail(std::string_view message) const;
  /// Runs `action`, and gives the current location to an InputError of its that has only a cause.
  template <class Action>
  decltype(auto) located(Action&& action) const {
    return located_at(location_, action);
  }

  Graph finish() &&;

 private:
  NodeId append(Node node);
  NodeId append_input(std::string name, TensorType type, Input input);
  /// Applies `replace_sizes`, and adds the sizes that remain to the graph's.
  void adopt(std::span<Extent> extents);
  /// Sets the contract's range, and empties `range` unless sizes bear on it.
  void adopt_range(Extents& range, DType dtype, Contract& contract);
  std::size_t input_index(const std::string& name) const;

  const OpRegistry* registry_;
  SourceLocation location_;
  Graph graph_;
  std::vector<Size> replacements_;
  std::unordered_map<std::string, NodeId> inputs_by_name_;
  std::unordered_set<std::string> output_names_;
};

}  // namespace kw
