#include "harness/correctness/fuzz/indexing_steps.h"

#include <algorithm>
#include <utility>

#include "ir/dtype.h"

namespace kw {
namespace {

class IndexingStep {
 public:
  IndexingStep(Dice& dice, OpDrawer& ops, NodeId x, std::int64_t most)
      : dice_(dice),
        ops_(ops),
        x_(x),
        most_(most),
        type_(ops.type(x)),
        axis_(dice.below(std::ssize(type_.shape))),
        length_(type_.shape[axis_]),
        room_(std::max<std::int64_t>(
            most / std::max<std::int64_t>(element_count(with_length(1)), 1), 1)) {}

  NodeId draw() {
    const std::int64_t kind = dice_.below(16);
    if (kind < 2) return take();
    if (kind < 3) return take_along_axis();
    if (kind < 5) return concat();
    if (kind < 7) return pad();
    if (is_fp8(type_.dtype)) return x_;
    if (kind < 8) return masked_at_random();
    if (kind < 11) return scan();
    if (type_.dtype == DType::boolean) return x_;
    return kind < 13 ? scatter() : kind < 15 ? top_k() : matmul();
  }

 private:
  Shape with_length(std::int64_t length) const {
    Shape shape = type_.shape;
    shape[axis_] = length;
    return shape;
  }

  std::int64_t some_length() {
    return std::min(room_, dice_.pick(IntList{1, 2, 3, 8, 24, 33, 64, 300, 1100, length_}));
  }

  /// Some are out of range, and some are all different.
  NodeId indices(const Shape& shape) {
    Contract contract;
    DType dtype = dice_.pick(std::vector{DType::i64, DType::i32});
    if (dice_.one_in(6)) {
      dtype = dice_.pick(std::vector{DType::u8, DType::i16, DType::u64});
    } else if (length_ > 0 && dice_.one_in(2)) {
      const std::int64_t beyond = dice_.pick(IntList{0, 3});
      contract.range = {Scalar::from_int(dtype, -beyond),
                        Scalar::from_int(dtype, length_ - 1 + beyond)};
      contract.unique = element_count(shape) <= length_ && dice_.one_in(2);
    }
    const NodeId drawn = ops_.input({dtype, shape}, contract);
    return dice_.one_in(6) ? ops_.apply("add", {drawn, ops_.constant(dtype, 1)}) : drawn;
  }

  NodeId take() {
    const std::int64_t count = some_length();
    const Shape shape = count % 2 == 0 && type_.shape.size() < 4 && dice_.one_in(2)
                            ? Shape{count / 2, 2}
                            : Shape{count};
    return ops_.apply("take", {x_, indices(shape)}, {{"axis", axis_}});
  }

  NodeId take_along_axis() {
    Shape shape = with_length(some_length());
    for (std::int64_t& extent : shape) extent = dice_.one_in(4) ? 1 : extent;
    return ops_.apply("take_along_axis", {x_, indices(shape)}, {{"axis", axis_}});
  }

  NodeId concat() {
    std::int64_t spare = room_ - length_;
    if (spare <= 0) return x_;
    std::vector<NodeId> parts{x_};
    for (auto more = 1 + dice_.below(2); more > 0 && spare > 0; --more) {
      const NodeId part =
          length_ <= spare && dice_.one_in(3)
              ? x_
              : ops_.input({type_.dtype, with_length(std::min(some_length(), spare))});
      spare -= ops_.type(part).shape[axis_];
      parts.insert(parts.begin() + dice_.below(std::ssize(parts) + 1), part);
    }
    return ops_.apply("concat", parts, {{"axis", axis_}});
  }

  NodeId pad() {
    IntList before(type_.shape.size());
    IntList after(type_.shape.size());
    before[axis_] = std::min(room_, dice_.pick(IntList{0, 1, 3, 8}));
    after[dice_.one_in(2) ? axis_ : std::ssize(after) - 1] = dice_.below(3);
    Shape padded = type_.shape;
    for (std::size_t d = 0; d < padded.size(); ++d) padded[d] += before[d] + after[d];
    if (element_count(padded) > most_) return x_;
    return ops_.apply("pad", {x_},
                      {{"before", before}, {"after", after}, {"value", ops_.literal(type_.dtype)}});
  }

  NodeId masked_at_random() {
    const NodeId seed = ops_.input({DType::u64, {}});
    const NodeId bits = dice_.one_in(3)
                            ? ops_.apply("philox", {seed, ops_.input({DType::u64, type_.shape})})
                            : ops_.apply("random_bits", {seed, ops_.constant(DType::u64, 5)},
                                         {{"shape", type_.shape}});
    const NodeId keeps = ops_.apply("less", {bits, ops_.constant(DType::u32, 3e9)});
    return ops_.apply("where", {keeps, x_, ops_.constant(type_.dtype, 1)});
  }

  NodeId scan() {
    const OpDef& op = ops_.any_op(OpKind::scan);
    const bool multiplies = op.code == OpCode::cumulative_prod;
    return ops_.apply(op.name, {multiplies ? ops_.fit(x_, ops_.one_of({"prod"}), 0) : x_},
                      {{"axis", axis_}});
  }

  NodeId scatter() {
    const std::string_view op = ops_.one_of({"index_add", "index_set"}).name;
    if (dice_.one_in(2)) {
      const std::int64_t count = some_length();
      const NodeId places = indices({count});
      return ops_.apply(op, {x_, places, ops_.input({type_.dtype, with_length(count)})},
                        {{"axis", axis_}});
    }
    const std::int64_t count = std::exchange(length_, some_length());
    const NodeId base = ops_.input({type_.dtype, with_length(length_)});
    const NodeId result = ops_.apply(op, {base, indices({count}), x_}, {{"axis", axis_}});
    ops_.prefer_into(result, base);
    return result;
  }

  NodeId top_k() {
    if (type_.shape.back() == 0) return x_;
    const Attributes k{{"k", std::min(type_.shape.back(), dice_.pick(IntList{1, 2, 8, 50, 200}))}};
    if (dice_.one_in(2)) ops_.keep(ops_.apply("top_k_indices", {x_}, k));
    return ops_.apply("top_k_values", {x_}, k);
  }

  NodeId matmul() {
    const std::int64_t terms = type_.shape.back();
    const std::int64_t columns =
        std::min({terms, most_ / std::max<std::int64_t>(terms, 1), dice_.pick(IntList{1, 3, 8})});
    const Shape shape = dice_.one_in(4) ? Shape{terms} : Shape{terms, columns};
    return ops_.apply("matmul", {x_, ops_.input({type_.dtype, shape})});
  }

  Dice& dice_;
  OpDrawer& ops_;
  NodeId x_;
  std::int64_t most_;
  TensorType type_;
  std::int64_t axis_;
  /// Of the axis that is indexed.
  std::int64_t length_;
  /// The longest that the axis may become.
  std::int64_t room_;
};

}  // namespace

NodeId indexing_step(Dice& dice, OpDrawer& ops, NodeId x, std::int64_t most) {
  return ops.type(x).shape.empty() ? x : IndexingStep(dice, ops, x, most).draw();
}

}  // namespace kw
