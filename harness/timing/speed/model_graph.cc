#include "harness/timing/speed/model_graph.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <ranges>
#include <string>
#include <vector>

#include "harness/correctness/fuzz/dice.h"
#include "ir/syntax/parser.h"
#include "ops/registry.h"
#include "support/arithmetic.h"

namespace kw {
namespace {

constexpr int kMostReductions = 3;
constexpr std::size_t kMostOutputs = 3;

std::string list_text(const IntList& numbers) {
  return fmt::format("[{}]", fmt::join(numbers, ", "));
}

/// A tensor that steps change, and the inputs and outputs that they add.
class ModelDrawer {
 public:
  ModelDrawer(std::uint64_t seed, std::int64_t most_elements)
      : dice_(seed), most_elements_(most_elements) {
    draw_shape();
    value_ = let(input(shape_));
  }

  std::string draw(const std::string& name, bool indexes) && {
    using Step = void (ModelDrawer::*)();
    const std::pair<Step, int> weights[] = {
        {&ModelDrawer::unary, 4},     {&ModelDrawer::combine, 8}, {&ModelDrawer::widen, 2},
        {&ModelDrawer::normalise, 7}, {&ModelDrawer::reduce, 4},  {&ModelDrawer::transpose, 3},
        {&ModelDrawer::slice, 1},     {&ModelDrawer::store, 2},   {&ModelDrawer::statistic, 2}};
    std::vector<Step> steps;
    for (const auto& [step, weight] : weights) steps.insert(steps.end(), weight, step);
    const std::vector<Step> indexing = {
        &ModelDrawer::gather, &ModelDrawer::scatter, &ModelDrawer::concat, &ModelDrawer::pad,
        &ModelDrawer::pool,   &ModelDrawer::scan,    &ModelDrawer::select};
    const std::int64_t count = 1 + dice_.below(4);
    const std::int64_t indexed = indexes ? dice_.below(count) : count;
    for (std::int64_t i = 0; i < count; ++i) (this->*dice_.pick(i == indexed ? indexing : steps))();
    if (outputs_.empty() || stored_ != value_) outputs_.push_back(narrowed());
    return fmt::format("kernel {}({}) {{\n{}\nreturn {}\n}}\n", name, fmt::join(inputs_, ", "),
                       fmt::join(lines_, "\n"), fmt::join(outputs_, ", "));
  }

 private:
  std::int64_t draw_extent() {
    const std::int64_t power = std::int64_t{8} << dice_.below(15);
    const std::int64_t kind = dice_.below(9);
    if (kind < 2) return dice_.pick<std::int64_t>({2, 3, 4, 5, 6, 8, 9, 12, 20, 25, 36});
    if (kind < 3) return power + dice_.below(power);
    return power * dice_.pick<std::int64_t>({1, 1, 1, 3, 5, 7});
  }

  void draw_shape() {
    const std::int64_t most = most_elements_ >> dice_.pick<int>({0, 0, 1, 1, 2});
    shape_.resize(dice_.pick<std::size_t>({2, 2, 2, 3, 3, 3, 4}));
    double elements = 0;
    while (elements > static_cast<double>(most) || 4 * elements <= static_cast<double>(most)) {
      elements = 1;
      for (std::int64_t& extent : shape_) elements *= static_cast<double>(extent = draw_extent());
    }
  }

  std::string input(const Shape& shape) {
    const std::string name = fmt::format("x{}", inputs_.size());
    const auto* dtype =
        dice_.pick<const char*>({"f32", "f32", "bf16", "bf16", "bf16", "f16", "i8"});
    inputs_.push_back(fmt::format("{}: {}{}", name, dtype, list_text(shape)));
    return fmt::format("cast({}, f32)", name);
  }

  std::string let(const std::string& expression) {
    std::string name = fmt::format("v{}", lines_.size());
    lines_.push_back(fmt::format("{} = {}", name, expression));
    return name;
  }

  IntList every_axis() const {
    IntList axes(shape_.size());
    std::iota(axes.begin(), axes.end(), 0);
    return axes;
  }

  IntList shuffled_axes() {
    IntList axes = every_axis();
    for (auto i = std::ssize(axes); i > 1; --i) std::swap(axes[i - 1], axes[dice_.below(i)]);
    return axes;
  }

  IntList some_axes() {
    const auto rank = std::ssize(shape_);
    if (rank == 1 || dice_.one_in(3)) return {rank - 1};
    IntList axes = shuffled_axes();
    axes.resize(1 + dice_.below(rank - 1));
    std::ranges::sort(axes);
    return axes;
  }

  bool may_reduce(int count = 1) {
    if (reductions_ + count > kMostReductions) return false;
    reductions_ += count;
    return true;
  }

  std::string reduced(const IntList& axes) {
    const auto* op = dice_.pick<const char*>({"sum", "sum", "mean", "max", "var", "logsumexp"});
    return let(fmt::format("{}({}, axis={})", op, value_, list_text(axes)));
  }

  std::string narrowed() {
    const auto* dtype = dice_.pick<const char*>({"f32", "bf16", "bf16", "f16", "f8e4m3"});
    return let(fmt::format("cast({}, {})", value_, dtype));
  }

  void unary() {
    const auto* form = dice_.pick<const char*>(
        {"{} * 0.37", "abs({})", "exp({})", "silu({})", "{0} * {0}", "tanh({})", "relu({})"});
    value_ = let(fmt::format(fmt::runtime(form), value_));
  }

  void combine() {
    Shape shape = shape_;
    if (dice_.below(5) < 3) {
      for (std::int64_t& extent : shape) extent = dice_.one_in(2) ? extent : 1;
    }
    const char op = dice_.one_in(2) ? '+' : '*';
    value_ = let(fmt::format("{} {} {}", value_, op, input(shape)));
  }

  /// Several rows share the tensor, as in a product with a few vectors.
  void widen() {
    const auto rank = std::ssize(shape_);
    if (rank < 2 || rank > 3 || !may_reduce()) return;
    const IntList axes = shuffled_axes();
    const std::int64_t count = dice_.pick<std::int64_t>({2, 3, 4, 8});
    if (shape_[axes[0]] < count) return;
    Shape other = shape_;
    other[axes[0]] = 1;
    other.insert(other.begin(), count);
    value_ = let(fmt::format("sum({} * {}, axis={})", value_, input(other), axes[1] + 1));
    shape_.erase(shape_.begin() + axes[1]);
    shape_.insert(shape_.begin(), count);
  }

  void normalise() {
    const auto [form, reductions] = dice_.pick<std::pair<const char*, int>>(
        {{"softmax({0}, axis={1})", 2},
         {"log_softmax({0}, axis={1})", 2},
         {"({0} - mean({0}, {2})) * rsqrt(var({0}, {2}) + 1e-5)", 2},
         {"{0} * rsqrt(mean({0} * {0}, {2}) + 1e-5)", 1},
         {"{0} / (max(abs({0}), {2}) + 1e-3)", 1}});
    if (!may_reduce(reductions)) return;
    const std::string axes = list_text(some_axes());
    value_ = let(
        fmt::format(fmt::runtime(form), value_, axes, fmt::format("axis={}, keepdims=true", axes)));
  }

  void reduce() {
    if (shape_.size() < 2 || !may_reduce()) return;
    const IntList axes = some_axes();
    value_ = reduced(axes);
    for (const std::int64_t axis : std::views::reverse(axes)) shape_.erase(shape_.begin() + axis);
  }

  void transpose() {
    const IntList order = shuffled_axes();
    value_ = let(fmt::format("transpose({}, {})", value_, list_text(order)));
    const Shape before = shape_;
    for (std::size_t i = 0; i < order.size(); ++i) shape_[i] = before[order[i]];
  }

  void slice() {
    const std::int64_t axis = dice_.below(std::ssize(shape_));
    const int step = dice_.one_in(2) ? 2 : -1;
    value_ = let(fmt::format("slice({}, axis={}, step={})", value_, axis, step));
    shape_[axis] = ceil_div(shape_[axis], std::abs(step));
  }

  std::int64_t any_axis() { return dice_.below(std::ssize(shape_)); }

  std::string indices(std::int64_t count, std::int64_t length, const char* contract) {
    std::string name = fmt::format("x{}", inputs_.size());
    inputs_.push_back(fmt::format("{}: {}[{}] range=[0, {}] {}", name,
                                  dice_.one_in(2) ? "i32" : "i64", count, length, contract));
    return name;
  }

  /// The outer axes are the likeliest, as in a table of rows.
  std::int64_t table_axis() { return std::min(any_axis(), any_axis()); }

  /// Each slice once, so that the floor has the bytes that are read.
  void gather() {
    const std::int64_t axis = table_axis();
    const std::string order = indices(shape_[axis], shape_[axis], "unique");
    value_ = let(fmt::format("take({}, {}, axis={})", value_, order, axis));
  }

  void scatter() {
    const std::int64_t axis = table_axis();
    const std::int64_t count = shape_[axis];
    shape_[axis] = ceil_div(count, dice_.pick<std::int64_t>({1, 2, 8, 64}));
    value_ = let(fmt::format("index_add(full({}, 0, f32), {}, {}, axis={})", list_text(shape_),
                             indices(count, shape_[axis], ""), value_, axis));
  }

  void concat() {
    const std::int64_t axis = any_axis();
    Shape other = shape_;
    other[axis] = ceil_div(other[axis], dice_.pick<std::int64_t>({1, 2, 4}));
    value_ = let(fmt::format("concat([{}, {}], axis={})", value_, input(other), axis));
    shape_[axis] += other[axis];
  }

  void pad_axis(std::int64_t axis, std::int64_t before, std::int64_t after) {
    const auto counts = [&](std::int64_t count) {
      IntList all(shape_.size());
      all[axis] = count;
      return list_text(all);
    };
    value_ = let(fmt::format("pad({}, {}, {})", value_, counts(before), counts(after)));
    shape_[axis] += before + after;
  }

  void pad() {
    const std::int64_t axis = any_axis();
    const std::int64_t before = dice_.below(3);
    pad_axis(axis, before, 1 + dice_.below(std::min<std::int64_t>(shape_[axis], 8)));
  }

  /// Along one axis, or two neighbours.
  void pool() {
    const std::int64_t first = any_axis();
    const std::int64_t end = std::min(first + 1 + dice_.below(2), std::ssize(shape_));
    const std::int64_t size = dice_.pick<std::int64_t>({2, 3, 3, 4, 5});
    const std::int64_t step = 1 + dice_.below(2);
    for (std::int64_t axis = first; axis < end; ++axis) {
      if (size > step || size > shape_[axis]) pad_axis(axis, size / 2, (size - 1) / 2);
    }
    IntList window;
    for (std::int64_t axis = first; axis < end; ++axis) {
      value_ = let(fmt::format("windows({}, {}, {}, step={})", value_, axis, size, step));
      shape_[axis] = (shape_[axis] - size) / step + 1;
      window.push_back(std::ssize(shape_) + axis - first);
    }
    const char* op = dice_.one_in(2) ? "max" : "mean";
    value_ = let(fmt::format("{}({}, axis={})", op, value_, list_text(window)));
  }

  void scan() {
    const char* op = dice_.one_in(4) ? "cumulative_max" : "cumulative_sum";
    value_ = let(fmt::format("{}({}, axis={})", op, value_, std::max(any_axis(), any_axis())));
  }

  void select() {
    const std::int64_t wanted = dice_.pick<std::int64_t>({1, 2, 4, 8, 8, 16, 50, 256});
    shape_.back() = std::min(wanted, ceil_div(shape_.back(), 4));
    if (outputs_.size() + 1 < kMostOutputs && dice_.one_in(2))
      outputs_.push_back(let(fmt::format("top_k_indices({}, {})", value_, shape_.back())));
    value_ = let(fmt::format("top_k_values({}, {})", value_, shape_.back()));
  }

  void store() {
    if (outputs_.size() + 1 == kMostOutputs || stored_ == value_) return;
    stored_ = value_;
    outputs_.push_back(narrowed());
  }

  void statistic() {
    if (outputs_.size() + 1 == kMostOutputs || !may_reduce()) return;
    outputs_.push_back(reduced(dice_.below(10) < 7 ? some_axes() : every_axis()));
  }

  Dice dice_;
  std::int64_t most_elements_;
  Shape shape_;
  std::vector<std::string> inputs_;
  std::vector<std::string> lines_;
  std::vector<std::string> outputs_;
  std::string value_;
  /// The last value that has become an output.
  std::string stored_;
  int reductions_ = 0;
};

}  // namespace

Graph draw_model_graph(std::uint64_t seed, std::uint64_t number, std::int64_t most_elements,
                       bool indexes) {
  const std::string name = fmt::format("speed_{}_{}", seed, number);
  return parse_text(ModelDrawer(derive_seed(seed, number), most_elements).draw(name, indexes),
                    builtin_ops())
      .front();
}

}  // namespace kw
