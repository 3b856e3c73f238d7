// Tracing: from a frame's roots to the group that computes them.
//
// A node is needed at a row-major index that is affine in the frame's dimensions. A sweep from the
// roots to the inputs turns each need into needs of the node's operands, so views vanish into the
// indices; a second sweep, the other way, builds a value for each need (needs.cc). The first sweep
// may find that the frame is too coarse, as when a reshape cuts through a dimension or the first
// reduction wants columns. It then refines the frame and starts again. If no frame will do, it
// names the node at which the graph must be cut.
//
// A gather or a concatenation adds a coordinate of its own to the index (coordinates.h), and so
// vanishes into the loads as a view does.

#include "codegen/fusion/trace.h"

#include <algorithm>
#include <optional>
#include <ranges>
#include <utility>

#include "codegen/fusion/coordinates.h"
#include "codegen/fusion/needs.h"
#include "codegen/fusion/reductions.h"
#include "codegen/fusion/views.h"
#include "ops/type_rules.h"

namespace kw {
namespace {

// Beyond these a kernel would outgrow its registers, its shared memory or the compiler's patience.
constexpr std::size_t kMaxIndexingsOfNode = 4;
constexpr std::size_t kMaxReductions = 8;
constexpr std::size_t kMaxOps = 384;
/// The most rounds of reductions that a launch computes back through. Beyond that, each launch of
/// a long chain would repeat the work of all before it.
constexpr int kMaxRoundsBack = 8;

/// Counts along one axis of a shape.
Access along_axis(const Extents& shape, std::int64_t axis) {
  Access layout{Extents(shape.size())};
  layout.strides[axis] = 1;
  return layout;
}

/// The row-major index in `shape` of the first element of each line along an axis.
Access start_of_line(const Extents& shape, std::int64_t axis) {
  return {with_axis_replaced(row_major_strides(shape), axis, {0})};
}

/// Why a sweep ends early: it has changed the frame and must start again, or the graph must be cut.
struct Reframed {};
using Halt = std::optional<std::variant<Reframed, Cut>>;

/// One attempt at a frame.
class Tracer {
 public:
  Tracer(const CutGraph& source, Frame& frame)
      : source_(source), graph_(source.graph), frame_(frame), coordinates_(frame.dims) {}

  Halt find_needs() {
    for (const Root& root : frame_.roots) needs_[root.node][root.flat];
    for (auto& [id, needs] : needs_) {
      if (Halt halt = count_work(id, needs)) return halt;
      for (auto& [flat, need] : needs) {
        if (Halt halt = follow(id, flat, need)) return halt;
      }
    }
    return {};
  }

  Group build() { return build_group(source_, frame_, coordinates_, needs_); }

 private:
  bool is_root(NodeId id) const { return frame_.has_root(id); }
  const Storage* storage(NodeId id) const { return source_.storage_for(frame_, id); }

  Halt count_work(NodeId id, const std::map<Access, Need>& needs) {
    const std::size_t indexings = needs.size();
    const OpKind kind = graph_.nodes[id].op->kind;
    if (storage(id) || kind == OpKind::view || kind == OpKind::generator) return {};
    // An operand may be a load, and a kernel can take only so many pointers.
    ops_ += indexings * std::max<std::size_t>(graph_.nodes[id].operands.size() - 1, 1);
    if (kind != OpKind::elementwise && kind != OpKind::indexing &&
        !can_unroll(graph_, graph_.nodes[id], source_.longest_unrolled)) {
      reductions_ += indexings;
    }
    std::size_t copies = 1;
    for (const auto& entry : needs) copies = std::max(copies, entry.second.copies);
    if (indexings > kMaxIndexingsOfNode * copies) {
      return Cut{id, "it is read in too many ways to compute it for each"};
    }
    if (reductions_ > kMaxReductions || ops_ > kMaxOps) {
      return Cut{id, "the launch that uses it is full"};
    }
    if (source_.rounds[id] > 0 &&
        source_.rounds[needs_.begin()->first] - source_.rounds[id] >= kMaxRoundsBack) {
      return Cut{id, "too many launches would compute it again"};
    }
    return {};
  }

  Halt locate(const Access& flat, const Extents& shape, const Access& layout,
              std::optional<NodeId> scrambled_by, Access& result) {
    auto outcome = coordinates_.remap(flat, shape, layout);
    if (auto* access = std::get_if<Access>(&outcome)) {
      result = std::move(*access);
      return {};
    }
    if (const auto* split = std::get_if<DimSplit>(&outcome)) {
      frame_.split(*split);
      return Reframed{};
    }
    // No cut helps where only a size keeps the strides from being shown to fit.
    if (!scrambled_by || is_root(*scrambled_by) || source_.stored.contains(*scrambled_by)) {
      const Extent space = product_of(shape) * axis_extent(frame_.dims, false) + flat.offset;
      if (!space.is_fixed()) throw Undecided(space);
    }
    return Cut{scrambled_by.value_or(frame_.roots[0].node),
               "no strides describe the order in which it is read"};
  }

  Halt follow(NodeId id, const Access& flat, Need& need) {
    const Node& node = graph_.nodes[id];
    const Extents shape = node.extents();
    std::optional<NodeId> scrambled_by = need.scrambled_by;
    if (const Storage* source = storage(id)) {
      return locate(flat, shape, source->layout, scrambled_by, need.position);
    }
    if (node.is(OpCode::iota)) {
      return locate(flat, shape, along_axis(shape, node.get<std::int64_t>("axis")), scrambled_by,
                    need.position);
    }
    if (node.op->kind == OpKind::reduction) {
      if (!reads_terms(graph_, node)) return {};
      if (Halt halt = follow_reduction(id, flat, need)) return halt;
      if (!is_root(id)) scrambled_by = id;
    } else if (node.op->kind == OpKind::scan || node.op->kind == OpKind::selection) {
      if (Halt halt = follow_row(id, flat, need)) return halt;
      if (!is_root(id)) scrambled_by = id;
    } else if (node.op->kind == OpKind::indexing) {
      if (Halt halt = node.is(OpCode::concat) ? follow_concat(node, flat, need)
                                              : follow_indices(node, flat, need))
        return halt;
    } else {
      for (const NodeId operand : node.operands) {
        const Access layout = operand_layout(node, graph_.nodes[operand].extents());
        Access& index = need.operands.emplace_back();
        if (Halt halt = locate(flat, shape, layout, scrambled_by, index)) return halt;
      }
      if (node.is(OpCode::reshape) && !is_root(id)) scrambled_by = id;
    }
    const std::size_t copies = need.copies * (is_unrolled(node, need) ? need.operands.size() : 1);
    for (std::size_t i = 0; i < need.operands.size(); ++i) {
      needs_[operand_of(node, need, i)].try_emplace(need.operands[i], Need{scrambled_by, copies});
    }
    return {};
  }

  /// A gather, or a scatter, whose `flat` counts through its values.
  Halt follow_indices(const Node& node, const Access& flat, Need& need) {
    const auto axis = node.get<std::int64_t>("axis");
    const bool gathers = node.is(OpCode::take_along_axis);
    const Extents table = graph_.nodes[node.operands[0]].extents();
    const Extents shape = gathers ? node.extents() : graph_.nodes[node.operands[2]].extents();
    Access line = start_of_line(table, axis);
    for (std::size_t d = 0; d < table.size(); ++d) {
      if (table[d] == 1) line.strides[d] = 0;
    }
    const Access indices = gathers ? operand_layout(node, graph_.nodes[node.operands[1]].extents())
                                   : along_axis(shape, axis);
    Access index;
    if (Halt halt = locate(flat, shape, indices, need.scrambled_by, index)) return halt;
    if (Halt halt = locate(flat, shape, line, need.scrambled_by, need.position)) return halt;
    need.chosen = coordinates_.add_chosen(table[axis], node.operands[1], index);
    need.position = coordinates_.moved(need.position, need.chosen, row_major_strides(table)[axis]);
    need.operands = gathers ? std::vector{need.position, index} : std::vector{index, flat};
    return {};
  }

  /// Parts of one length can share their index, if the frame has a dimension that counts them. Then
  /// what they have in common is loaded once, as for the two halves of a rotation.
  std::optional<Halt> follow_stack(const Node& node, const Access& flat, Need& need) {
    const auto axis = node.get<std::int64_t>("axis");
    const Extents part = graph_.nodes[node.operands[0]].extents();
    if (std::ranges::any_of(node.operands,
                            [&](NodeId id) { return graph_.nodes[id].extents() != part; }))
      return std::nullopt;
    const Extents shape = with_axis_replaced(part, axis, {node.operands.size(), part[axis]});
    Access within{row_major_strides(part)};
    within.strides.insert(within.strides.begin() + axis, 0);
    Access which = along_axis(shape, axis);
    for (Access* layout : {&within, &which}) {
      auto outcome = coordinates_.remap(flat, shape, *layout);
      if (std::holds_alternative<NotAffine>(outcome)) return std::nullopt;
      if (const auto* split = std::get_if<DimSplit>(&outcome)) {
        frame_.split(*split);
        return Reframed{};
      }
      *layout = std::get<Access>(std::move(outcome));
    }
    need.position = which;
    const auto [first, last] = coordinates_.range_of(which);
    for (std::int64_t i = first.least(); i <= last.most() && i < std::ssize(node.operands); ++i) {
      need.parts.emplace_back(node.operands[i], i + 1);
      need.operands.push_back(within);
    }
    return Halt();
  }

  Halt follow_concat(const Node& node, const Access& flat, Need& need) {
    if (std::optional<Halt> outcome = follow_stack(node, flat, need)) return *outcome;
    const auto axis = node.get<std::int64_t>("axis");
    const Extents shape = node.extents();
    if (Halt halt = locate(flat, shape, along_axis(shape, axis), need.scrambled_by, need.position))
      return halt;
    const auto [first, last] = coordinates_.range_of(need.position);
    Extent end = 0;
    for (const NodeId id : node.operands) {
      const Extents part = graph_.nodes[id].extents();
      const Extent start = std::exchange(end, end + part[axis]);
      if (part[axis] == 0 || surely_less(last, start) || surely_at_most(end, first)) continue;
      Access line;
      if (Halt halt = locate(flat, shape, start_of_line(part, axis), need.scrambled_by, line))
        return halt;
      const std::size_t dim = coordinates_.add_shifted(
          part[axis], {need.position.strides, need.position.offset - start});
      need.parts.emplace_back(id, end);
      need.operands.push_back(coordinates_.moved(line, dim, row_major_strides(part)[axis]));
    }
    return {};
  }

  /// A scan or a `top_k` needs the frame's columns to run along its axis, in order. If its results
  /// are wanted last to first, it is the stores that run backwards.
  Halt follow_row(NodeId id, const Access& flat, Need& need) {
    const Node& node = graph_.nodes[id];
    const Extents terms = graph_.nodes[node.operands[0]].extents();
    const bool scans = node.op->kind == OpKind::scan;
    const std::int64_t axis = scans ? node.get<std::int64_t>("axis") : std::ssize(terms) - 1;
    Cut cut{id, "the launch that uses it does not run along its rows"};
    if (coordinates_.affect(flat) || frame_.reduces_across_rows) return cut;
    Access line;
    Access column = axis_index(frame_.dims, true);
    Halt halt = locate(flat, node.extents(), start_of_line(terms, axis),
                       need.scrambled_by.value_or(id), line);
    if (!halt && scans)
      halt = locate(flat, terms, along_axis(terms, axis), need.scrambled_by.value_or(id), column);
    if (halt) return halt;
    if (axis_extent(frame_.dims, true) == 1) {
      for (std::size_t d = 0; d < frame_.dims.size(); ++d) {
        frame_.dims[d].is_column = column.strides[d] != 0;
        if (column.strides[d].hint() < 0) frame_.flip(d);
      }
      if (axis_extent(frame_.dims, true) == terms[axis]) return Reframed{};
    }
    if (column != axis_index(frame_.dims, true) || axis_extent(frame_.dims, true) != terms[axis] ||
        varies_along(line, frame_.dims, true)) {
      return cut;
    }
    for (std::size_t d = 0; d < line.strides.size(); ++d)
      line.strides[d] += column.strides[d] * row_major_strides(terms)[axis];
    need.operands = {line};
    return {};
  }

  /// Whether `flat` stays put along just the column dimensions, or just the row dimensions.
  static bool is_fixed_along(const Access& flat, std::span<const Dim> dims, bool columns) {
    for (std::size_t d = 0; d < dims.size(); ++d) {
      if ((flat.strides[d] == 0) != (dims[d].is_column == columns)) return false;
    }
    return true;
  }

  Halt follow_reduction(NodeId id, const Access& flat, Need& need) {
    const Node& node = graph_.nodes[id];
    const Extent length = reduction_length(graph_, node);
    const auto [kept, reduced] = split_operand(node, graph_.nodes[node.operands[0]].extents());
    Access& first = need.operands.emplace_back();
    Halt halt = locate(flat, kept.shape, kept.layout, need.scrambled_by.value_or(id), first);
    if (halt || length == 1) return halt;
    if (can_unroll(graph_, node, source_.longest_unrolled)) return unroll(id, reduced, need);
    if (coordinates_.affect(flat)) {
      halt = Cut{id, "a gather or a concatenation chooses among its results"};
    } else {
      halt = axis_extent(frame_.dims, true) == 1 ? make_columns(id, first, reduced, length)
                                                 : follow_along_frame(id, flat, reduced, need);
    }
    const bool is_cut = halt && std::holds_alternative<Cut>(*halt);
    return is_cut && can_unroll(graph_, node, source_.longest_nested) ? unroll(id, reduced, need)
                                                                      : halt;
  }

  /// Replaces the need of the first term by one for each.
  Halt unroll(NodeId id, const AxisSubset& reduced, Need& need) {
    for (std::size_t axis = reduced.shape.size(); axis-- > 0;) {
      const std::size_t inner = need.operands.size();
      for (std::size_t i = inner; i < inner * std::int64_t{reduced.shape[axis]}; ++i) {
        Access term = need.operands[i - inner];
        term.offset += reduced.layout.strides[axis];
        need.operands.push_back(std::move(term));
      }
    }
    ops_ += need.operands.size();
    if (ops_ > kMaxOps && !is_root(id)) return Cut{id, "the launch that uses it is full"};
    return {};
  }

  Halt follow_along_frame(NodeId id, const Access& flat, const AxisSubset& reduced, Need& need) {
    const Extent length = product_of(reduced.shape);
    const std::vector<Dim> across = with_batches_as_columns(frame_.dims);
    need.across_rows = frame_.reduces_across_rows && is_fixed_along(flat, across, false);
    const bool columns = !need.across_rows;
    const std::vector<Dim>& dims = columns ? frame_.dims : across;
    // Each of a few rows that share a result may compute it for itself.
    const bool repeats = columns && !varies_along(flat, dims, true) &&
                         surely_at_most(axis_extent(dims, false),
                                        distinct_elements(flat, dims) * source_.most_repeats);
    if (!(repeats || is_fixed_along(flat, dims, columns)) || axis_extent(dims, columns) != length) {
      return Cut{id, "the launch that uses it reduces along other axes"};
    }
    Access along;
    Halt halt = locate(axis_index(dims, columns), reduced.shape, reduced.layout, id, along);
    for (std::size_t d = 0; d < along.strides.size(); ++d) {
      need.operands[0].strides[d] += along.strides[d];
    }
    return halt;
  }

  /// The first reduction decides what a row is. `first` is the index of its first term. If that
  /// stays put along some dimensions, the result is broadcast back over them, and they become the
  /// columns. Otherwise the reduced axes join the frame as columns, in the operand's order, and the
  /// roots get a stride of 0 along them. With x: [8, 64, 5]:
  ///
  ///                                          frame        first         becomes
  ///     x - sum(x, axis=1, keepdims=true)    8, 64, 5     320, 0, 1     8, [64], 5
  ///     sum(x, axis=1)                       8, 5         320, 1        8, [64], 5
  Halt make_columns(NodeId id, Access first, const AxisSubset& reduced, const Extent& length) {
    std::vector<Dim> dims = frame_.dims;
    for (std::size_t d = 0; d < dims.size(); ++d) dims[d].is_column = first.strides[d] == 0;
    const Extent repeats = axis_extent(dims, true);
    if (repeats == length) {
      frame_.dims = dims;
      return Reframed{};
    }
    if (repeats != 1) return Cut{id, "it is broadcast over other axes than it reduces"};

    for (std::size_t i = 0; i < reduced.shape.size(); ++i) {
      if (reduced.shape[i] == 1) continue;
      dims.push_back({reduced.shape[i], true});
      first.strides.push_back(reduced.layout.strides[i]);
    }
    frame_.dims = dims;
    for (Root& root : frame_.roots) root.flat.strides.resize(dims.size());
    frame_.reorder(memory_order(first));
    return Reframed{};
  }

  const CutGraph& source_;
  const Graph& graph_;
  Frame& frame_;
  Coordinates coordinates_;
  Needs needs_;
  std::size_t ops_ = 0;
  std::size_t reductions_ = 0;
};

}  // namespace

CutGraph::CutGraph(const Graph& whole) : graph(whole) {
  for (const Node& node : graph.nodes) {
    int before = 0;
    for (const NodeId operand : node.operands) before = std::max(before, rounds[operand]);
    rounds.push_back(before + (node.op->kind == OpKind::reduction ? 1 : 0));
  }
}

const Storage* CutGraph::storage_for(const Frame& frame, NodeId id) const {
  const auto found = stored.find(id);
  if (found == stored.end()) return nullptr;
  return graph.nodes[id].op->kind == OpKind::input || !frame.has_root(id) ? &found->second
                                                                          : nullptr;
}

bool Frame::has_root(NodeId id) const {
  return std::ranges::find(roots, id, &Root::node) != roots.end();
}

void Frame::split(const DimSplit& split) {
  split_dim(dims, split);
  for (Root& root : roots) split_dim(root.flat, split);
}

void Frame::flip(std::size_t dim) {
  for (Root& root : roots) {
    root.flat.offset += root.flat.strides[dim] * (dims[dim].extent - 1);
    root.flat.strides[dim] = -root.flat.strides[dim];
  }
}

void Frame::reorder(std::span<const std::size_t> order) {
  dims = permuted(dims, order);
  for (Root& root : roots) root.flat.strides = permuted(root.flat.strides, order);
}

Frame frame_of(const Graph& graph, NodeId node, std::vector<BufferId> buffers) {
  // A reshape has its operand's row-major order, and the operand's extents suit the ops below it.
  const Node& root = graph.nodes[node];
  // A scatter runs over its values.
  const Node& shaped =
      root.is(OpCode::reshape, OpCode::index_set) ? graph.nodes[root.operands.back()] : root;
  Frame frame;
  for (const Extent& extent : shaped.extents()) {
    if (extent != 1) frame.dims.push_back({extent});
  }
  Access flat = axis_index(frame.dims, false);
  if (root.op->kind == OpKind::selection) {
    // It runs over its terms, and each row's index is that of its first result.
    frame.dims.back() = {graph.nodes[root.operands[0]].extents().back(), true};
    flat.strides.back() = 0;
  }
  frame.roots.push_back({node, std::move(flat), std::move(buffers)});
  return frame;
}

std::variant<Group, Cut> trace(const CutGraph& source, Frame& frame) {
  while (true) {
    Tracer tracer(source, frame);
    const Halt halt = tracer.find_needs();
    if (!halt) return tracer.build();
    if (const auto* cut = std::get_if<Cut>(&*halt)) return *cut;
  }
}

}  // namespace kw
