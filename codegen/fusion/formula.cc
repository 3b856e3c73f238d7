#include "codegen/fusion/formula.h"

#include "ir/rules.h"
#include "ops/expand.h"
#include "ops/registry.h"

namespace kw {

const OpRegistry& generator_ops() {
  static const OpRegistry registry = [] {
    std::vector<OpDef> ops(builtin_ops().all().begin(), builtin_ops().all().end());
    ops.emplace_back(builtin_op(OpCode::index_set)).name = "tally";
    ops.emplace_back(builtin_op(OpCode::reshape)).name = "in_memory";
    return OpRegistry(std::move(ops));
  }();
  return registry;
}

bool is_tally(const Node& node) { return node.op == &generator_ops().all().end()[-2]; }

bool is_in_memory(const Node& node) { return node.op == &generator_ops().all().back(); }

Formula Formula::apply(std::string_view op, const std::vector<Formula>& others,
                       Attributes attributes) const {
  std::vector<NodeId> operands{id_};
  for (const Formula& other : others) operands.push_back(other.id_);
  const OpDef& def = builder_->find_op(op);
  if (def.kind != OpKind::composite) {
    return {*builder_, builder_->apply(op, std::move(operands), std::move(attributes))};
  }
  return {*builder_, def.expand(*builder_, operands, Node{&def, {}, std::move(attributes)})};
}

Formula Formula::number(const Extent& value) const {
  if (value.is_fixed()) return {*builder_, builder_->constant(Scalar::from_int(dtype(), value))};
  return {*builder_, builder_->apply("full", {}, {{"shape", IntList{}}, {"dtype", dtype()}},
                                     {{"value", {value}}})};
}

Formula Formula::filled(const Extents& shape, double value) const {
  return {*builder_,
          builder_->apply("full", {},
                          {{"value", Scalar::from_double(dtype(), value)}, {"dtype", dtype()}},
                          {{"shape", shape}})};
}

Formula Formula::iota(const Extents& shape, std::int64_t axis) const {
  return {*builder_,
          builder_->apply("iota", {}, {{"axis", axis}, {"dtype", dtype()}}, {{"shape", shape}})};
}

Formula Formula::cast(DType dtype) const {
  return {*builder_, cast_if_needed(*builder_, id_, dtype)};
}

Formula Formula::reshape(const Extents& shape) const {
  return {*builder_, reshape_if_needed(*builder_, id_, shape)};
}

Formula Formula::slice(const Extent& start, const Extent& stop, std::int64_t step) const {
  return {*builder_, builder_->apply("slice", {id_}, {{"axis", std::int64_t{0}}, {"step", step}},
                                     {{"start", {start}}, {"stop", {stop}}})};
}

Formula Formula::padded(std::int64_t length, Scalar value) const {
  Extents rest = shape();
  rest.back() = length - rest.back();
  if (rest.back() == 0) return *this;
  const Formula filler(
      *builder_,
      builder_->apply("full", {}, {{"value", value}, {"dtype", dtype()}}, {{"shape", rest}}));
  return apply("concat", {filler}, {{"axis", std::ssize(rest) - 1}});
}

Formula Formula::take(const Formula& indices, std::int64_t axis) const {
  return apply("take", {indices}, {{"axis", axis}});
}

Formula Formula::in_memory(const std::string& name) const {
  const NodeId copy = builder_->apply("in_memory", {id_}, {}, {{"shape", shape()}});
  builder_->set_name(copy, name);
  return {*builder_, copy};
}

}  // namespace kw
