#include "harness/oracle/inputs/rows.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "harness/oracle/inputs/node_queries.h"
#include "harness/oracle/reference/view.h"
#include "ir/dtype.h"

namespace kw {
namespace {

/// For each element of a node, a place in an input's storage that it is computed from.
struct Source {
  std::size_t input = 0;
  reference::View view;
  /// It covers a piece of a concatenation, or the table of a gather, and so has a shape of its own.
  bool is_piece = false;
};
using Sources = std::vector<Source>;

void add_source(Sources& sources, Source source) {
  constexpr std::size_t kMostSources = 32;
  const bool known = std::ranges::any_of(sources, [&](const Source& other) {
    return other.input == source.input && other.view.offset == source.view.offset &&
           other.view.strides == source.view.strides;
  });
  if (!known && sources.size() < kMostSources) sources.push_back(std::move(source));
}

/// Each result stands for the first of its terms.
reference::View after_reduction(const Node& node, reference::View view) {
  const auto& axes = node.get<IntList>("axis");
  for (std::size_t k = node.get<bool>("keepdims") ? 0 : axes.size(); k-- > 0;) {
    view.strides.erase(view.strides.begin() + axes[k]);
  }
  view.shape = node.type.shape;
  return view;
}

std::optional<reference::View> after(const Graph& graph, const Node& node, const Source& source) {
  if (node.op->kind == OpKind::selection || node.is(OpCode::matmul)) return {};
  if (node.op->kind == OpKind::indexing || source.is_piece) {
    const bool keeps_axes = node.op->kind != OpKind::reduction && node.op->kind != OpKind::view &&
                            source.view.shape.size() == node.type.shape.size();
    return keeps_axes ? std::optional(source.view) : std::nullopt;
  }
  if (node.op->kind == OpKind::reduction) return after_reduction(node, source.view);
  if (node.op->kind != OpKind::view) return reference::broadcast(source.view, node.type.shape);
  if (auto view = reference::apply_view(node, source.view)) return view;
  // Strides cannot express this reshape. Probes then miss the seams, but still land in the input.
  const Shape& shape = node.type.shape;
  if (element_count(shape) > storage_elements(graph, graph.inputs[source.input])) return {};
  return reference::View{source.view.dtype, shape, contiguous_strides(shape)};
}

std::vector<Sources> find_sources(const Graph& graph) {
  std::vector<Sources> sources(graph.nodes.size());
  for (std::size_t i = 0; i < graph.inputs.size(); ++i) {
    const Input& input = graph.inputs[i];
    const TensorType& type = graph.nodes[input.node].type;
    if (element_count(type.shape) == 0) continue;
    sources[input.node].push_back({i, {type.dtype, type.shape, input.strides, input.offset}});
  }
  for (NodeId id = 0; id < graph.nodes.size(); ++id) {
    const Node& node = graph.nodes[id];
    if (element_count(node.type.shape) == 0) continue;
    for (std::size_t k = 0; k < node.operands.size(); ++k) {
      if (is_index(node, k)) continue;
      for (const Source& source : sources[node.operands[k]]) {
        const bool is_piece = source.is_piece || node.op->kind == OpKind::indexing;
        if (auto view = after(graph, node, source))
          add_source(sources[id], {source.input, *view, is_piece});
      }
    }
  }
  return sources;
}

Rows rows_of(const Source& source, const IntList& axes) {
  const reference::View& view = source.view;
  Rows rows;
  Carrier carrier{.input = source.input, .dtype = view.dtype, .offset = view.offset};
  for (std::size_t axis = 0; axis < view.shape.size(); ++axis) {
    if (view.shape[axis] == 1 || view.strides[axis] == 0) continue;
    const bool reduced = std::ranges::count(axes, axis) != 0;
    (reduced ? rows.column_shape : rows.row_shape).push_back(view.shape[axis]);
    (reduced ? carrier.column_strides : carrier.row_strides).push_back(view.strides[axis]);
  }
  rows.carriers.push_back(std::move(carrier));
  return rows;
}

bool same_shape(const Rows& a, const Rows& b) {
  return a.row_shape == b.row_shape && a.column_shape == b.column_shape;
}

void add_carriers(Rows& to, const Rows& from) {
  for (const Carrier& carrier : from.carriers) {
    if (std::ranges::count(to.carriers, carrier) == 0) to.carriers.push_back(carrier);
  }
}

/// Values come before the masks and indices that select them, then larger before smaller.
auto precedence(const Rows& rows) {
  const DType dtype = rows.carriers[0].dtype;
  return std::tuple(rows.length() > 1, is_float(dtype), dtype != DType::boolean,
                    rows.count() * rows.length());
}

Rows rows_of(const Sources& sources, const IntList& axes) {
  Rows best = rows_of(sources[0], axes);
  for (const Source& source : sources) {
    Rows rows = rows_of(source, axes);
    if (precedence(rows) > precedence(best)) {
      best = std::move(rows);
    } else if (precedence(rows) == precedence(best) && same_shape(rows, best)) {
      add_carriers(best, rows);
    }
  }
  return best;
}

/// The axes along which the node takes terms from an operand, if it does.
std::optional<IntList> term_axes(const Graph& graph, const Node& node, std::size_t operand) {
  if (node.op->kind == OpKind::reduction) return node.get<IntList>("axis");
  if (node.op->kind == OpKind::scan) return IntList{node.get<std::int64_t>("axis")};
  if (node.op->kind != OpKind::selection && !node.is(OpCode::matmul)) return {};
  const std::int64_t rank = std::ssize(graph.nodes[node.operands[operand]].type.shape);
  return IntList{std::max<std::int64_t>(rank - (operand == 0 ? 1 : 2), 0)};
}

}  // namespace

std::int64_t Rows::position(const Carrier& carrier, std::int64_t row, std::int64_t column) const {
  return carrier.offset + displacement(row, row_shape, carrier.row_strides) +
         displacement(column, column_shape, carrier.column_strides);
}

bool is_carrier(const std::vector<Rows>& all_rows, std::size_t input) {
  return std::ranges::any_of(all_rows, [&](const Rows& rows) {
    return std::ranges::count(rows.carriers, input, &Carrier::input) != 0;
  });
}

std::vector<Rows> find_rows(const Graph& graph) {
  const std::vector<Sources> sources = find_sources(graph);
  std::vector<Rows> found;
  for (NodeId id = 0; id < graph.nodes.size(); ++id) {
    const Node& node = graph.nodes[id];
    for (std::size_t k = 0; k < node.operands.size(); ++k) {
      const std::optional<IntList> axes = term_axes(graph, node, k);
      if (!axes || sources[node.operands[k]].empty()) continue;
      const Rows rows = rows_of(sources[node.operands[k]], *axes);
      auto same = std::ranges::find_if(found, [&](const Rows& other) {
        return same_shape(rows, other) && precedence(rows) == precedence(other) &&
               rows.carriers[0].column_strides == other.carriers[0].column_strides;
      });
      if (same == found.end()) same = found.insert(same, rows);
      add_carriers(*same, rows);
      same->reductions.push_back(id);
    }
  }
  return found;
}

}  // namespace kw
