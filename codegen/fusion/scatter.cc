// Scatters, as gathers and as stores to places that are all different.
//
// Equal indices meet in a fixed order, so every run gives the same bits. The indices are sorted
// (sorted_indices.cc). The values that go to one place are then a segment of the sorted keys, which
// one thread adds up. Lest a long segment take it too long, it stops at the end of a chunk: what
// the segment has in each later chunk is added up beforehand, and then those sums are.
//
// A result that replaces its operand is computed only at the head of each segment, and stored
// there. Any other is computed for every place, and so fuses with what follows it.
//
// Integers give one sum in any order, so narrow slices of them are not sorted, but added
// atomically.
#include "codegen/fusion/scatter.h"

#include <algorithm>
#include <cmath>

#include "codegen/fusion/formula.h"
#include "codegen/fusion/sorted_indices.h"
#include "ir/dtype.h"
#include "ops/type_rules.h"
#include "support/arithmetic.h"

namespace kw {
namespace {

bool are_unique(const Graph& graph, NodeId indices) {
  const Node& node = graph.nodes[indices];
  if (product_of(node.extents()) == 1) return true;
  if (node.is(OpCode::input)) {
    return std::ranges::find(graph.inputs, indices, &Input::node)->contract.unique;
  }
  if (!node.is(OpCode::reshape, OpCode::transpose, OpCode::slice, OpCode::cast)) return false;
  const DType from = graph.nodes[node.operands[0]].type.dtype;
  return is_integer(from) && size_of(from) <= size_of(node.type.dtype) &&
         are_unique(graph, node.operands[0]);
}

/// Whether the scatter is written over its operand, whose old elements nothing else reads.
bool replaces_operand(const Graph& graph, NodeId id) {
  const NodeId old = graph.nodes[id].operands[0];
  std::int64_t uses = std::ranges::count(graph.outputs, old, &Output::node);
  for (const Node& node : graph.nodes) uses += std::ranges::count(node.operands, old);
  // On an axis of one slice every thread would read that slice, whatever its index.
  if (graph.nodes[id].extents()[graph.nodes[id].get<std::int64_t>("axis")] == 1) return false;
  const auto output = std::ranges::find(graph.outputs, id, &Output::node);
  return uses == 1 && std::ranges::count(graph.outputs, id, &Output::node) == 1 && output->into &&
         graph.inputs[*output->into].node == old;
}

Formula as_column(const Formula& list) { return list.reshape({list.shape()[0], 1}); }

class Scatterer {
 public:
  Scatterer(GraphBuilder& builder, const Node& node, std::span<const NodeId> operands)
      : x_(builder, operands[0]),
        indices_(builder, operands[1]),
        values_(builder, operands[2]),
        axis_(node.get<std::int64_t>("axis")),
        adds_(node.is(OpCode::index_add)),
        wide_(adds_ ? sum_type(compute_type(x_.dtype())) : x_.dtype()) {}

  Formula over_operand(bool is_unique) const {
    if (is_unique) return update(indices_, adds_ ? values_.cast(wide_) : values_);
    const Extent count = indices_.shape()[0];
    const SortedIndices sorted(indices_, x_.shape()[axis_]);
    const Formula keys = sorted.keys().slice(0, count);
    const Formula places = sorted.place_of(keys);
    const Formula position = keys.iota({count}, 0);
    const auto is_shared_with = [&](std::int64_t step) {
      const Formula other = position + step;
      return sorted.place_of(sorted.keys().take(other)).equals(places) & (other < count) &
             (other.number(-1) < other);
    };
    const Formula nowhere = keys.number(-1);
    if (!adds_) {
      return update(is_shared_with(1).selects(nowhere, places),
                    values_.take(sorted.number_of(keys), axis_));
    }
    const Formula ends =
        (places < x_.shape()[axis_]).selects(sorted.start_of(places + 1), position);
    const Formula own_ends = is_shared_with(-1).selects(position, ends).in_memory("segment_ends");
    return update((position < own_ends).selects(places, nowhere),
                  segment_sums(sorted, position, own_ends));
  }

  /// Whether there are indices enough to pay for going through every place.
  bool is_dense() const { return indices_.shape()[0].hint() >= 2 * x_.shape()[axis_].hint(); }

  bool suits_tally() const {
    constexpr std::int64_t kWidestSlice = 16;
    const std::int64_t length = x_.shape()[axis_].hint();
    return adds_ && is_integer(x_.dtype()) &&
           product_of(x_.shape()).hint() <= kWidestSlice * length &&
           length <= kWidestSlice * indices_.shape()[0].hint();
  }

  /// Neighbouring values go to different copies of a small table, so that few wait for one word.
  Formula tallied() const {
    constexpr std::int64_t kMostWords = 1 << 16;
    const Extents shape = x_.shape();
    const Extent& length = shape[axis_];
    const std::int64_t words = std::min(kMostWords, product_of(values_.shape()).hint() / 16);
    const std::int64_t copies = floor_pow2(words / product_of(shape).hint());
    const Formula index = indices_.cast(DType::i64);
    // With it even constant indices vary along the axis, and so each value is added.
    const Formula copy = index.iota(index.shape(), 0) & index.number(copies - 1);
    const Formula places =
        (indices_.cast(DType::u64) < length).selects(index * copies + copy, index.number(-1));
    const Formula terms = values_.cast(size_of(x_.dtype()) <= 4 ? DType::u32 : DType::u64);
    const Formula totals = terms.filled(with_axis_replaced(shape, axis_, {length * copies}), 0)
                               .tally(places, terms, axis_)
                               .reshape(with_axis_replaced(shape, axis_, {length, copies}))
                               .sum(axis_ + 1);
    return (x_.cast(totals.dtype()) + totals).cast(x_.dtype());
  }

  Formula everywhere() const {
    const Extent length = x_.shape()[axis_];
    const SortedIndices sorted(indices_, length);
    const Formula bounds =
        sorted.start_of(sorted.keys().iota({length + 1}, 0)).in_memory("segment_starts");
    const Formula starts = bounds.slice(0, length);
    const Formula ends = bounds.slice(1, length + 1);
    const Formula is_touched = starts < ends;
    const Formula old = x_.cast(wide_);
    const Formula fresh =
        adds_ ? old + segment_sums(sorted, starts, ends) : values_at(sorted, ends + -1, is_touched);
    return along_axis(is_touched).selects(fresh, old).cast(x_.dtype());
  }

 private:
  Formula update(const Formula& places, const Formula& values) const {
    if (!adds_) return x_.put(places, values, axis_);
    return x_.put(places, (x_.take(places, axis_).cast(wide_) + values).cast(x_.dtype()), axis_);
  }

  /// With the axes that make it broadcast over the slices of `x`.
  Formula along_axis(const Formula& per_index) const {
    return per_index.reshape(
        with_axis_replaced(Extents(x_.shape().size(), 1), axis_, per_index.shape()));
  }

  /// The values of the sorted keys at `positions`, and zeros where they are not wanted.
  Formula values_at(const SortedIndices& sorted, const Formula& positions,
                    const Formula& is_wanted) const {
    const Formula numbers = sorted.number_of(sorted.keys().take(positions));
    return values_.take(is_wanted.selects(numbers, numbers.number(-1)), axis_).cast(wide_);
  }

  /// Sums `terms(t)` for t below `counts`, which are at most `most`. The lowering knows this form,
  /// and ends its loop at the count.
  template <class Terms>
  Formula ragged_sum(const Formula& counts, std::int64_t most, Terms terms) const {
    const Formula t = counts.iota({1, most}, 1);
    const Formula is_counted = t < as_column(counts);
    const Formula all = terms(t, is_counted);
    return along_axis(is_counted).selects(all, all.number(0)).sum(axis_ + 1);
  }

  /// For each range, which has at most `most`, the sum of the values of those sorted keys.
  Formula range_sums(const SortedIndices& sorted, const Formula& starts, const Formula& ends,
                     std::int64_t most) const {
    return ragged_sum(ends - starts, most, [&](const Formula& t, const Formula& is_counted) {
      return values_at(sorted, as_column(starts) + t, is_counted);
    });
  }

  /// For the first chunk that a segment runs on into, the sum of it from there on.
  Formula overhangs(const SortedIndices& sorted, int bits) const {
    const std::int64_t chunk = std::int64_t{1} << bits;
    const std::int64_t chunks = ceil_div(indices_.shape()[0].most(), chunk);
    const Formula number = sorted.keys().iota({chunks}, 0);
    const Formula first = number * chunk;
    const Formula place = sorted.place_of(sorted.keys().take(first));
    const auto reaches_back = [&](std::int64_t keys) {
      return sorted.place_of(sorted.keys().take(first + -keys)).equals(place) &
             (first.number(keys - 1) < first);
    };
    const Formula ends = (reaches_back(1) & (place < x_.shape()[axis_]))
                             .selects(sorted.start_of(place + 1), first)
                             .in_memory("overhang_ends");
    const Formula leads =
        range_sums(sorted, first, ends.apply("minimum", {first + chunk}), chunk).in_memory("leads");
    const Formula spanned =
        reaches_back(chunk + 1).selects(number, (ends + (chunk - 1)) >> bits) - number;
    return ragged_sum(spanned, chunks,
                      [&](const Formula& t, const Formula& is_counted) {
                        return leads.take(is_counted.selects(as_column(number) + t, t.number(-1)),
                                          axis_);
                      })
        .in_memory("overhangs");
  }

  Formula segment_sums(const SortedIndices& sorted, const Formula& starts,
                       const Formula& ends) const {
    constexpr std::int64_t kLongestWhole = 256;
    const std::int64_t count = indices_.shape()[0].most();
    if (count <= kLongestWhole) return range_sums(sorted, starts, ends, count);
    const int bits = static_cast<int>(std::clamp<std::int64_t>(ceil_log2(count) / 2 - 1, 5, 6));
    const std::int64_t chunk = std::int64_t{1} << bits;
    const Formula next = (starts >> bits) + 1;
    const Formula overhang = (next * chunk < ends).selects(next, next.number(-1));
    return range_sums(sorted, starts, ends.apply("minimum", {next * chunk}), chunk) +
           overhangs(sorted, bits).take(overhang, axis_);
  }

  Formula x_;
  Formula indices_;
  Formula values_;
  std::int64_t axis_;
  bool adds_;
  /// What values are added up or selected in.
  DType wide_;
};

}  // namespace

NodeId rewrite_scatter(GraphBuilder& builder, const Graph& graph, NodeId id,
                       std::span<const NodeId> operands) {
  const Node& node = graph.nodes[id];
  if (product_of(node.extents()) * builder.node(operands[1]).extents()[0] == 0) return operands[0];
  const bool replaces = replaces_operand(graph, id);
  const bool is_unique = replaces && are_unique(graph, node.operands[1]);
  // The order of the sums follows from the most indices that there can be.
  const Extent count = builder.node(operands[1]).extents()[0];
  if (graph.batch_invariant && node.is(OpCode::index_add) && !is_unique && !count.is_fixed())
    throw Undecided(count);
  const Scatterer scatterer(builder, node, operands);
  if (is_unique) return scatterer.over_operand(true).id();
  if (scatterer.suits_tally()) return scatterer.tallied().id();
  return (replaces && !scatterer.is_dense() ? scatterer.over_operand(false)
                                            : scatterer.everywhere())
      .id();
}

}  // namespace kw
