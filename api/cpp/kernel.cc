#include "kernwright/kernel.h"

#include "ir/sizes.h"
#include "ir/syntax/printer.h"
#include "ops/registry.h"
#include "support/check.h"

namespace kw {

Kernel::Kernel(std::shared_ptr<const Graph> graph) : graph_(std::move(graph)) {
  check(graph_ != nullptr, "a kernel has a graph");
}

const std::string& Kernel::name() const { return graph_->name; }

std::vector<TensorSpec> Kernel::inputs() const {
  std::vector<TensorSpec> specs;
  for (const Input& input : graph_->inputs) {
    const Node& node = graph_->nodes[input.node];
    specs.push_back({node.name, node.type, input.strides, input.offset,
                     storage_elements(*graph_, input), input.by_value});
  }
  return specs;
}

std::vector<TensorSpec> Kernel::outputs() const {
  std::vector<TensorSpec> specs;
  for (const Output& output : graph_->outputs) {
    const TensorType& type = graph_->nodes[output.node].type;
    specs.push_back({output.name, type, contiguous_strides(type.shape), 0,
                     element_count(type.shape), false, output.into});
  }
  return specs;
}

const std::vector<Size>& Kernel::sizes() const { return graph_->sizes; }

Kernel Kernel::at(const std::vector<std::int64_t>& sizes) const {
  check_values(*graph_, sizes);
  return Kernel(std::make_shared<const Graph>(at_values(*graph_, sizes, builtin_ops())));
}

std::string to_string(const Kernel& kernel) { return to_string(kernel.graph()); }

}  // namespace kw
