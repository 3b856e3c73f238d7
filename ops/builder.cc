#include "kernwright/builder.h"

#include <fmt/core.h>

#include <numeric>

#include "ir/contract.h"
#include "ir/sizes.h"
#include "ops/builder_state.h"
#include "ops/registry.h"

namespace kw {
inline namespace dsl {
namespace {

BuilderState& live(const std::shared_ptr<BuilderState>& state) {
  if (!state) throw InputError("the tensor or builder is empty: never assigned, or moved from");
  return *state;
}

struct ToTerm {
  syntax::Term operator()(const Extent& value) const { return syntax::to_term(value); }
  syntax::Term operator()(bool value) const { return syntax::Literal(value); }
  syntax::Term operator()(std::int64_t value) const {
    return syntax::Literal(syntax::WideInt{value});
  }
  syntax::Term operator()(std::uint64_t value) const {
    return syntax::Literal(syntax::WideInt{value});
  }
  syntax::Term operator()(double value) const { return syntax::Literal(Real{value}); }
};

/// Empty unless a size bears on it.
Extents sized_range(const InputContract& given) {
  if (!given.range) return {};
  const syntax::Term low = BuilderState::term(given.range->first);
  const syntax::Term high = BuilderState::term(given.range->second);
  if (!std::holds_alternative<Extent>(low) && !std::holds_alternative<Extent>(high)) return {};
  const auto first = syntax::as_extent(low);
  const auto second = syntax::as_extent(high);
  if (!first || !second) throw InputError("the ends of a range with a size must be integers");
  return {*first, *second};
}

Contract typed(const InputContract& given, DType dtype) {
  const auto literal = [](const Number& number) {
    const syntax::Term term = BuilderState::term(number);
    if (const auto* constant = std::get_if<syntax::Literal>(&term)) return *constant;
    throw InputError("expected a constant, but got " + syntax::describe(term));
  };
  Contract contract{.finite = given.finite, .unique = given.unique, .sorted = given.sorted};
  if (const auto& range = given.range; range && sized_range(given).empty()) {
    contract.range = half_open_range(literal(range->first), literal(range->second), dtype);
  }
  for (const Number& value : given.also)
    contract.also.push_back(listed_value(literal(value), dtype));
  if (given.align) contract.align = checked_alignment(*given.align, dtype);
  return contract;
}

}  // namespace

Tensor BuilderState::call(std::string_view op, const std::vector<Operand>& operands,
                          Arguments attributes, std::shared_ptr<BuilderState> state) {
  syntax::Call call{.attributes = std::move(attributes)};
  for (const Operand& operand : operands) {
    if (const auto* tensor = std::get_if<Tensor>(&operand.value_)) {
      if (!state) state = tensor->state_;
      call.operands.emplace_back(live(state).node(*tensor));
    } else {
      call.operands.push_back(term(std::get<Number>(operand.value_)));
    }
  }
  if (!state) {
    throw InputError(
        fmt::format("'{}' got only literals; make one a tensor with Builder::cast", op));
  }
  return call_in(state, op, call);
}

Tensor BuilderState::call_in(const std::shared_ptr<BuilderState>& state, std::string_view op,
                             const syntax::Call& call) {
  GraphBuilder& graph = live(state).graph;
  return tensor(state, syntax::to_node(graph, syntax::apply_call(graph, graph.find_op(op), call)));
}

Tensor BuilderState::tensor(std::shared_ptr<BuilderState> state, NodeId node) {
  Tensor result;
  result.state_ = std::move(state);
  result.node_ = node;
  return result;
}

syntax::Term BuilderState::term(const Number& number) {
  return std::visit(ToTerm{}, number.value_);
}

IntList BuilderState::list(const Axes& axes, const Tensor& of) {
  if (axes.list_) return *axes.list_;
  IntList every_axis(of.shape().size());
  std::iota(every_axis.begin(), every_axis.end(), 0);
  return every_axis;
}

NodeId BuilderState::node(const Tensor& tensor) const {
  if (&live(tensor.state_) != this) throw InputError("the tensor belongs to another builder");
  return tensor.node_;
}

TensorType Tensor::type() const { return live(state_).graph.node(node_).type; }

Extents Tensor::extents() const { return live(state_).graph.node(node_).extents(); }

Tensor Tensor::named(std::string name) const {
  live(state_).graph.set_name(node_, std::move(name));
  return *this;
}

Axes Axes::all() {
  Axes axes(0);
  axes.list_.reset();
  return axes;
}

Builder::Builder(std::string kernel_name)
    : state_(std::make_shared<BuilderState>(
          BuilderState{GraphBuilder(std::move(kernel_name), builtin_ops())})) {}

Extent Builder::size(std::string name, std::int64_t typical, SizeRange range) {
  return Extent(make_size(std::move(name), typical, range.low, range.high, range.multiple));
}

Tensor Builder::input(std::string name, DType dtype, const ExtentList& shape, Layout layout,
                      const InputContract& contract) {
  const NodeId node = live(state_).graph.sized_input(
      std::move(name), dtype, shape.get(),
      layout.strides ? std::optional(layout.strides->get()) : std::nullopt,
      std::move(layout.offset), typed(contract, dtype), sized_range(contract));
  return BuilderState::tensor(state_, node);
}

Tensor Builder::scalar(std::string name, DType dtype, const InputContract& contract) {
  return BuilderState::tensor(
      state_, live(state_).graph.sized_scalar(std::move(name), dtype, typed(contract, dtype),
                                              sized_range(contract)));
}

void Builder::output(std::string name, const Tensor& value, const Tensor& into) {
  BuilderState& state = live(state_);
  const Node& target = state.graph.node(state.node(into));
  if (target.op->kind != OpKind::input) {
    throw InputError(fmt::format("'{}' can be written only over an input", name));
  }
  const NodeId node = state.node(value);
  state.graph.output(name, node, target.name);
  if (state.graph.node(node).name.empty()) state.graph.set_name(node, std::move(name));
}

void Builder::output(std::string name, const Tensor& value) {
  BuilderState& state = live(state_);
  const NodeId node = state.node(value);
  state.graph.output(name, node);
  if (state.graph.node(node).name.empty()) state.graph.set_name(node, std::move(name));
}

// NOLINTNEXTLINE(performance-unnecessary-value-param): numbers are passed by value throughout
Tensor Builder::full(const ExtentList& shape, Number value, DType dtype) {
  return BuilderState::call_in(state_, "full",
                               {{},
                                {{"shape", syntax::to_term(shape.get())},
                                 {"value", BuilderState::term(value)},
                                 {"dtype", dtype}}});
}

Tensor Builder::iota(const ExtentList& shape, std::int64_t axis, DType dtype) {
  return BuilderState::call_in(state_, "iota",
                               {{},
                                {{"shape", syntax::to_term(shape.get())},
                                 {"axis", BuilderState::term(axis)},
                                 {"dtype", dtype}}});
}

// NOLINTNEXTLINE(performance-unnecessary-value-param): the released signature
Tensor Builder::cast(Number value, DType dtype) {
  return BuilderState::call_in(state_, "cast", {{BuilderState::term(value)}, {{"dtype", dtype}}});
}

Tensor Builder::random_bits(const ExtentList& shape, const Operand& seed, const Operand& offset) {
  return BuilderState::call("random_bits", {seed, offset},
                            {{"shape", syntax::to_term(shape.get())}}, state_);
}

Kernel Builder::build() const {
  auto graph = std::make_shared<const Graph>(GraphBuilder(live(state_).graph).finish());
  if (graph->outputs.empty()) {
    throw InputError(fmt::format("the kernel '{}' has no output", graph->name));
  }
  if (!graph->sizes.empty()) check_smallest(*graph, builtin_ops());
  return Kernel(std::move(graph));
}

}  // namespace dsl
}  // namespace kw
