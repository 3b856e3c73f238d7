#include "harness/correctness/fuzz/random_graph.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "harness/correctness/fuzz/indexing_steps.h"
#include "harness/correctness/fuzz/op_drawer.h"
#include "harness/correctness/fuzz/random_shapes.h"
#include "ir/dtype.h"

namespace kw {
namespace {

/// With fewer rows, reductions down the columns get a launch of their own.
constexpr std::int64_t kManyRows = 2048;

/// Chooses the steps: single ops, and the patterns that the generator treats in ways of their own.
/// A step gives back its operand if it does not suit it.
class GraphDrawer {
 public:
  GraphDrawer(Dice& dice, std::int64_t most_elements, std::string name)
      : dice_(dice), most_(most_elements), ops_(dice, std::move(name)) {}

  Graph draw(int steps) && {
    const bool is_tall = most_ >= 4 * kManyRows && dice_.one_in(5);
    const Shape shape = is_tall ? tall_shape() : random_shape(dice_, most_);
    const NodeId first = ops_.input({ops_.any_dtype(), shape});
    ops_.keep(first);
    if (is_tall) {
      if (const NodeId result = along_both_axes(first, {1}); result != first) ops_.keep(result);
    } else if (const DType dtype = ops_.type(first).dtype;
               is_float(dtype) && size_of(dtype) == 2 && dice_.one_in(3)) {
      ops_.keep(with_twin(first));
    }
    for (int i = ops_.kept().size() > 1 ? 1 : 0; i < steps; ++i) {
      ops_.keep(step(dice_.one_in(3) ? dice_.pick(ops_.kept()) : ops_.kept().back()));
    }
    return std::move(ops_).finish();
  }

 private:
  Shape tall_shape() {
    const std::int64_t rows = kManyRows + dice_.pick(IntList{0, 0, 1, 5, 64, 301});
    const std::int64_t columns = 2 + dice_.below(most_ / rows - 1);
    return {rows, columns >= 4 && dice_.one_in(2) ? columns / 4 * 4 : columns};
  }

  NodeId step(NodeId x) {
    for (;;) {
      if (const NodeId result = try_step(x); result != x) return result;
    }
  }

  NodeId try_step(NodeId x) {
    if (dice_.one_in(6)) return indexing_step(dice_, ops_, x, most_);
    const IntList axes = random_axes(dice_, ops_.type(x).shape);
    const std::int64_t kind = dice_.below(30);
    if (kind < 8) return ops_.call(ops_.any_op(OpKind::elementwise), x).value_or(x);
    if (kind < 9) return ops_.call(ops_.one_of({"cast", "cast", "where"}), x).value_or(x);
    if (kind < 11) return ops_.call(ops_.any_op(OpKind::composite), x, axes).value_or(x);
    if (kind < 17) return view(ops_.any_op(OpKind::view), x);
    if (kind < 21) return reduce(x, axes, dice_.one_in(2)).value_or(x);
    if (kind < 24) return with_own_reduction(x, axes);
    if (kind < 26) return with_twin(x);
    if (kind == 26) return group_norm(x);
    if (kind == 27) return along_both_axes(x, axes);
    const TensorType type = ops_.type(x);
    if (!is_float(type.dtype) || is_fp8(type.dtype) || element_count(type.shape) == 0) return x;
    return kind == 28 ? spelt_softmax(x, axes) : standardised(x, axes);
  }

  NodeId view(const OpDef& op, NodeId x) {
    const Shape shape = ops_.type(x).shape;
    if (op.code == OpCode::slice && shape.empty()) return x;
    if (op.code == OpCode::windows &&
        (shape.empty() || shape.size() > 4 || element_count(shape) == 0))
      return x;
    return ops_.apply(op.name, {x}, random_view(dice_, op, shape, most_));
  }

  std::optional<NodeId> reduce(NodeId x, const IntList& axes, bool keepdims) {
    const OpDef& op =
        dice_.one_in(4) ? ops_.one_of({"sum", "mean"}) : ops_.any_op(OpKind::reduction);
    return ops_.call(op, x, axes, keepdims);
  }

  /// As a norm does, which takes several passes over a row.
  NodeId with_own_reduction(NodeId x, const IntList& axes) {
    const std::optional<NodeId> reduced = reduce(x, axes, true);
    if (!reduced) return x;
    const OpDef& op = ops_.one_of({"add", "subtract", "multiply", "divide", "maximum"});
    const DType dtype = ops_.type(*reduced).dtype;
    return ops_.call(op, is_float(dtype) ? ops_.cast(x, dtype) : x, {}, true, reduced)
        .value_or(*reduced);
  }

  /// Two whole inputs of 16 bits meet in packed instructions.
  NodeId with_twin(NodeId x) {
    const TensorType type = ops_.type(x);
    if (type.dtype == DType::boolean || is_fp8(type.dtype)) return x;
    const OpDef& op = ops_.one_of({"add", "subtract", "multiply"});
    return ops_.apply(op.name, {x, ops_.input(type)});
  }

  NodeId group_norm(NodeId x) {
    const NodeId grouped = view(ops_.one_of({"reshape"}), x);
    const Shape groups = ops_.type(grouped).shape;
    const NodeId normed = with_own_reduction(grouped, random_axes(dice_, groups));
    if (ops_.type(normed).shape != groups) return normed;
    return ops_.apply("reshape", {normed}, {{"shape", ops_.type(x).shape}});
  }

  /// As the gradient of a norm does.
  NodeId along_both_axes(NodeId x, const IntList& axes) {
    IntList others;
    for (std::int64_t axis = 0; axis < std::ssize(ops_.type(x).shape); ++axis) {
      if (std::ranges::count(axes, axis) == 0) others.push_back(axis);
    }
    if (const auto across = reduce(x, others, false)) ops_.keep(*across);
    return dice_.one_in(3) ? reduce(x, axes, false).value_or(x) : with_own_reduction(x, axes);
  }

  NodeId row_value(std::string_view reduction, NodeId x, const IntList& axes) {
    const NodeId value = ops_.apply(reduction, {x}, {{"axis", axes}, {"keepdims", true}});
    ops_.keep(value);
    return value;
  }

  /// Its maximum and its sum can be found in one pass.
  NodeId spelt_softmax(NodeId x, const IntList& axes) {
    const NodeId top = row_value("max", x, axes);
    const NodeId terms = ops_.apply("exp", {ops_.apply("subtract", {x, top})});
    const NodeId total = row_value("sum", terms, axes);
    if (dice_.one_in(3)) return ops_.apply("add", {ops_.apply("log", {total}), top});
    return ops_.apply("divide", {terms, total});
  }

  NodeId standardised(NodeId x, const IntList& axes) {
    const NodeId centred = ops_.apply("subtract", {x, row_value("mean", x, axes)});
    const NodeId spread =
        ops_.apply("add", {row_value("var", x, axes), ops_.constant(ops_.type(x).dtype, 0.01)});
    return ops_.apply("multiply", {centred, ops_.apply("rsqrt", {spread})});
  }

  Dice& dice_;
  std::int64_t most_;
  OpDrawer ops_;
};

}  // namespace

Graph random_graph(Dice& dice, std::int64_t most_elements, int steps, std::string name) {
  return GraphDrawer(dice, most_elements, std::move(name)).draw(steps);
}

}  // namespace kw
