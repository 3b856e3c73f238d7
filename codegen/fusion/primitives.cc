// The ops that the reference keeps whole, but that the generator writes with others.
#include "codegen/fusion/primitives.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "codegen/fusion/formula.h"
#include "codegen/fusion/scatter.h"
#include "ir/dtype.h"
#include "ops/expand.h"
#include "ops/type_rules.h"
#include "support/arithmetic.h"

namespace kw {
namespace {

/// A sum over the products of [..., rows, terms, 1] and [..., 1, terms, columns].
Formula summed_products(const Formula& a, const Formula& b) {
  const DType wide = compute_type(a.dtype());
  Extents left = a.shape();
  Extents right = b.shape();
  const std::int64_t axis = right.size() > 1 ? -2 : -1;
  if (right.size() > 1 && left.size() > 1) right.insert(right.end() - 2, 1);
  if (axis == -2) left.emplace_back(1);
  const Formula factors = a.reshape(left).cast(wide);
  return (factors * b.reshape(right).cast(wide)).sum(axis).cast(a.dtype());
}

/// Each element of a concatenation costs a choice for each part, so many parts make a tree.
Formula concat_in_steps(std::vector<Formula> parts, const Attributes& attributes) {
  constexpr std::size_t kMostParts = 16;
  std::vector<Formula> joined;
  for (auto first = parts.begin(); first != parts.end();) {
    const auto end = first + std::min<std::ptrdiff_t>(kMostParts, parts.end() - first);
    joined.push_back(first->apply("concat", {first + 1, end}, attributes));
    first = end;
  }
  if (joined.size() == 1) return joined[0];
  for (Formula& part : joined) part = part.in_memory("parts");
  return concat_in_steps(std::move(joined), attributes);
}

struct Largest {
  Formula values;
  Formula indices;
};

/// A block selects from a whole row. Where the rows are too few for the device, blocks select from
/// parts of them, and the winners meet in a second round. Padding loses every tie, as it comes
/// last.
Largest largest_of(const Formula& x, std::int64_t k, const Target& target) {
  constexpr std::int64_t kShortestPart = 8192;
  constexpr std::int64_t kLongestPart = 1 << 30;
  const Extents shape = x.shape();
  const std::int64_t axis = std::ssize(shape) - 1;
  if (k == 1) {
    const Attributes along{{"axis", axis}, {"keepdims", true}};
    return {x.apply("max", {}, along), x.apply("argmax", {}, along)};
  }
  const std::int64_t rows = product_of({shape.begin(), shape.end() - 1}).hint();
  const std::int64_t wanted = 2 * rows > target.sm_count ? 1 : 2 * target.sm_count / rows;
  const std::int64_t length = shape.back().most();
  const std::int64_t parts = std::max(std::min(wanted, length / std::max(kShortestPart, 8 * k)),
                                      ceil_div(length, kLongestPart));
  if (parts == 1) {
    return {x.apply("top_k_values", {}, {{"k", k}}), x.apply("top_k_indices", {}, {{"k", k}})};
  }
  const std::int64_t part = round_up(ceil_div(length, parts), 16);
  const Scalar least = Scalar::from_double(x.dtype(), x.dtype() == DType::boolean ? 0 : -INFINITY);
  const Formula pieces =
      x.padded(part * parts, least).reshape(with_axis_replaced(shape, axis, {parts, part}));
  const Extents winners = with_axis_replaced(shape, axis, {parts * k});
  const Formula within = pieces.apply("top_k_indices", {}, {{"k", k}}).reshape(winners);
  const auto [values, chosen] =
      largest_of(pieces.apply("top_k_values", {}, {{"k", k}}).reshape(winners), k, target);
  return {values, within.apply("take_along_axis", {chosen}, {{"axis", axis}}) +
                      chosen.apply("floor_divide", {chosen.number(k)}) * part};
}

bool needs_rewriting(const Node& node) {
  return node.op->kind == OpKind::indexing || node.op->kind == OpKind::scan ||
         node.op->kind == OpKind::selection || node.is(OpCode::matmul);
}

}  // namespace

Graph to_primitives(const Graph& graph, const Target& target) {
  if (std::ranges::none_of(graph.nodes, needs_rewriting)) return graph;
  std::map<std::pair<NodeId, std::int64_t>, Largest> selections;
  const auto rewrite = [&](GraphBuilder& builder, NodeId id,
                           std::span<const NodeId> operands) -> std::optional<NodeId> {
    const Node& node = graph.nodes[id];
    if (!needs_rewriting(node)) return {};
    if (node.is(OpCode::index_add, OpCode::index_set))
      return rewrite_scatter(builder, graph, id, operands);
    const Formula x(builder, operands[0]);
    if (product_of(node.extents()) == 0 ||
        (node.is(OpCode::take_along_axis) && product_of(x.shape()) == 0)) {
      return x.cast(node.type.dtype).filled(node.extents(), 0).id();
    }
    if (node.is(OpCode::matmul)) return summed_products(x, {builder, operands[1]}).id();
    if (node.is(OpCode::concat)) {
      std::vector<Formula> parts;
      for (const NodeId part : operands) parts.emplace_back(builder, part);
      return concat_in_steps(std::move(parts), node.attributes).id();
    }
    if (node.op->kind == OpKind::selection) {
      const std::pair key(x.id(), node.get<std::int64_t>("k"));
      if (!selections.contains(key)) selections.emplace(key, largest_of(x, key.second, target));
      const auto& [values, indices] = selections.at(key);
      return (node.is(OpCode::top_k_values) ? values : indices).id();
    }
    if (node.op->kind == OpKind::scan && x.shape()[node.get<std::int64_t>("axis")] == 1)
      return x.cast(node.type.dtype).id();
    return {};
  };
  return rewrite_nodes(graph, rewrite, generator_ops());
}

}  // namespace kw
