#include "ir/graph_builder.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "ir/absent_ops.h"
#include "ir/contract.h"
#include "ir/in_place.h"
#include "ir/rules.h"
#include "ir/sized_rules.h"
#include "support/check.h"
#include "support/limits.h"
#include "support/suggest.h"

namespace kw {

GraphBuilder::GraphBuilder(std::string kernel_name, const OpRegistry& registry)
    : registry_(&registry), graph_{.name = std::move(kernel_name)} {
  check_name(graph_.name);
}

void GraphBuilder::set_location(SourceLocation location) { location_ = std::move(location); }

NodeId GraphBuilder::input(std::string name, TensorType type, std::optional<IntList> strides,
                           std::int64_t offset, Contract contract) {
  located([&] { check_type(type); });
  Input input{.strides = strides ? std::move(*strides) : contiguous_strides(type.shape),
              .offset = offset,
              .contract = std::move(contract)};
  return append_input(std::move(name), std::move(type), std::move(input));
}

NodeId GraphBuilder::sized_input(std::string name, DType dtype, Extents shape,
                                 std::optional<Extents> strides, Extent offset, Contract contract,
                                 Extents range) {
  adopt(shape);
  if (strides) adopt(*strides);
  adopt({&offset, 1});
  adopt_range(range, dtype, contract);
  const NodeId id = input(std::move(name), {dtype, hints_of(shape)},
                          strides ? std::optional(hints_of(*strides)) : std::nullopt, offset.hint(),
                          std::move(contract));
  graph_.inputs.back().sized_range = std::move(range);
  if (are_fixed(shape) && (!strides || are_fixed(*strides)) && offset.is_fixed()) return id;
  graph_.nodes[id].sized = std::make_shared<const SizedNode>(SizedNode{std::move(shape)});
  graph_.inputs.back().sized_strides = std::move(strides);
  graph_.inputs.back().sized_offset = std::move(offset);
  return id;
}

NodeId GraphBuilder::sized_scalar(std::string name, DType dtype, Contract contract, Extents range) {
  adopt_range(range, dtype, contract);
  const NodeId id = scalar(std::move(name), dtype, std::move(contract));
  graph_.inputs.back().sized_range = std::move(range);
  return id;
}

void GraphBuilder::adopt_range(Extents& range, DType dtype, Contract& contract) {
  if (range.empty()) return;
  adopt(range);
  contract.range = located([&] {
    return half_open_range(syntax::WideInt{range[0].hint()}, syntax::WideInt{range[1].hint()},
                           dtype);
  });
  if (are_fixed(range)) range.clear();
}

void GraphBuilder::adopt(std::span<Extent> extents) {
  for (Extent& extent : extents) {
    if (!replacements_.empty()) extent = located([&] { return substitute(extent, replacements_); });
    std::vector<Size> used;
    collect_sizes(extent, used);
    for (Size& size : used) {
      const auto known = std::ranges::find(graph_.sizes, size.name, &Size::name);
      if (known == graph_.sizes.end()) {
        graph_.sizes.push_back(std::move(size));
      } else if (*known != size) {
        fail(fmt::format("there are two different sizes named '{}'", size.name));
      }
    }
  }
}

NodeId GraphBuilder::copy_input(const Graph& from, const Input& input) {
  const Node& node = from.nodes[input.node];
  set_location(node.location);
  if (input.by_value)
    return sized_scalar(node.name, node.type.dtype, input.contract, input.sized_range);
  if (!node.sized) {
    return sized_input(node.name, node.type.dtype, node.extents(), to_extents(input.strides),
                       input.offset, input.contract, input.sized_range);
  }
  return sized_input(node.name, node.type.dtype, node.extents(), input.sized_strides,
                     input.sized_offset, input.contract, input.sized_range);
}

NodeId GraphBuilder::copy(const Node& node, std::vector<NodeId> operands) {
  set_location(node.location);
  if (!node.sized) return apply(node.op->name, std::move(operands), node.attributes);
  return apply(node.op->name, std::move(operands), node.sized->written, node.sized->formulas);
}

void GraphBuilder::copy_output(const Graph& from, const Output& output, NodeId node) {
  this->output(output.name, node,
               output.into ? from.nodes[from.inputs[*output.into].node].name : "");
}

NodeId GraphBuilder::scalar(std::string name, DType dtype, Contract contract) {
  located([&] { check_type({dtype}); });
  return append_input(std::move(name), {dtype},
                      {.by_value = true, .contract = std::move(contract)});
}

NodeId GraphBuilder::append_input(std::string name, TensorType type, Input input) {
  located([&] {
    check_name(name);
    check_layout(type.shape, input.strides, input.offset);
    check_contract(input, type);
  });
  if (inputs_by_name_.contains(name) || output_names_.contains(name)) {
    fail(fmt::format("the kernel already has an input or output named '{}'", name));
  }
  input.node = append({.op = &input_op(), .type = std::move(type), .name = name});
  inputs_by_name_.emplace(std::move(name), input.node);
  return graph_.inputs.emplace_back(std::move(input)).node;
}

NodeId GraphBuilder::apply(std::string_view op, std::vector<NodeId> operands, Attributes attributes,
                           Formulas formulas) {
  const OpDef& def = find_op(op);
  std::vector<TensorType> types;
  types.reserve(operands.size());
  for (const NodeId operand : operands) {
    check(operand < graph_.nodes.size(), "an operand is an earlier node");
    types.push_back(node(operand).type);
  }
  for (auto& [name, formula] : formulas) {
    adopt(formula);
    attributes[name] = located([&] { return attribute_at_hint(def, name, formula, attributes); });
  }
  std::erase_if(formulas, [](const auto& entry) { return are_fixed(entry.second); });
  const bool is_sized = !formulas.empty() || std::ranges::any_of(operands, [&](NodeId operand) {
    return node(operand).sized && !are_fixed(node(operand).sized->extents);
  });
  const auto sized =
      is_sized ? std::make_shared<SizedNode>(SizedNode{{}, attributes, std::move(formulas)})
               : nullptr;
  TensorType type = located([&] { return infer_type(def, types, attributes); });
  Node added{&def, std::move(operands), std::move(attributes), std::move(type)};
  if (sized) {
    added.sized = sized;
    std::vector<Extents> shapes;
    shapes.reserve(added.operands.size());
    for (const NodeId operand : added.operands) shapes.push_back(node(operand).extents());
    sized->extents = located([&] { return infer_extents(added, shapes); });
  }
  return append(std::move(added));
}

NodeId GraphBuilder::constant(Scalar value) {
  return apply("full", {}, {{"shape", IntList{}}, {"value", value}, {"dtype", value.dtype}});
}

void GraphBuilder::set_name(NodeId node, std::string name) {
  Node& named = graph_.nodes.at(node);
  // An input's name is part of the kernel's signature.
  if (name.empty() || named.op->kind == OpKind::input) return;
  located([&] { check_name(name); });
  named.name = std::move(name);
}

std::size_t GraphBuilder::input_index(const std::string& name) const {
  if (const auto named = inputs_by_name_.find(name); named != inputs_by_name_.end()) {
    return std::ranges::lower_bound(graph_.inputs, named->second, {}, &Input::node) -
           graph_.inputs.begin();
  }
  std::vector<std::string_view> names;
  names.reserve(graph_.inputs.size());
  for (const Input& input : graph_.inputs) names.emplace_back(node(input.node).name);
  fail(fmt::format("'into' takes an input, and '{}' is none{}", name, did_you_mean(name, names)));
}

void GraphBuilder::output(std::string name, NodeId node, const std::string& into) {
  check(node < graph_.nodes.size(), "an output is a node of the graph");
  located([&] { check_name(name); });
  const auto input = inputs_by_name_.find(name);
  if (input != inputs_by_name_.end() && input->second != node && name != into) {
    fail(
        fmt::format("the output '{}' has the name of an input with another value; "
                    "rename it, or write it over that input with 'into'",
                    name));
  }
  Output output{name, node};
  if (!into.empty()) {
    output.into = input_index(into);
    located([&] { check_in_place(graph_, output); });
  }
  // The names also record which inputs are taken, under a key that no output can have.
  const std::string taken = "into " + into;
  if (output_names_.contains(taken)) {
    fail(fmt::format("cannot write '{}' into '{}': '{}' already goes there", name, into,
                     std::ranges::find(graph_.outputs, output.into, &Output::into)->name));
  }
  if (!output_names_.insert(name).second) {
    fail(fmt::format("there are two outputs named '{}'; give the second another name", name));
  }
  if (output.into) output_names_.insert(taken);
  graph_.outputs.push_back(std::move(output));
}

const OpDef& GraphBuilder::find_op(std::string_view name) const {
  if (const OpDef* op = registry_->find(name)) return *op;
  if (const std::string_view advice = advice_for_absent_op(name); !advice.empty()) {
    fail(fmt::format("the language has no op '{}'; {}", name, advice));
  }
  std::vector<std::string_view> names(registry_->all().size());
  std::ranges::transform(registry_->all(), names.begin(), &OpDef::name);
  fail(fmt::format("unknown op '{}'{}", name, did_you_mean(name, names)));
}

void GraphBuilder::fail(std::string_view message) const { fail_at(location_, message); }

Graph GraphBuilder::finish() && {
  for (const Size& size : graph_.sizes) {
    if (inputs_by_name_.contains(size.name) || output_names_.contains(size.name)) {
      fail(fmt::format("'{}' names both a size and an input or output", size.name));
    }
  }
  return std::move(graph_);
}

NodeId GraphBuilder::append(Node node) {
  if (graph_.nodes.size() == kMaxKernelOps) {
    fail(fmt::format("the kernel '{}' has more than the limit of {} ops; split it", graph_.name,
                     kMaxKernelOps));
  }
  node.location = location_;
  graph_.nodes.push_back(std::move(node));
  return static_cast<NodeId>(graph_.nodes.size() - 1);
}

}  // namespace kw
