// Tracing: from a frame's roots to the group that computes them.
//
// A node is needed at a row-major index that is affine in the frame's dimensions. A sweep from the
// roots to the inputs turns each need into needs of the node's operands, so views vanish into the
// indices; a second sweep, the other way, builds a value for each need. The first sweep may find
// that the frame is too coarse, as when a reshape cuts through a dimension or the first reduction
// wants columns. It then refines the frame and starts again. If no frame will do, it names the node
// at which the graph must be cut.

#include "codegen/fusion/trace.h"

#include <algorithm>
#include <optional>
#include <ranges>
#include <utility>

#include "codegen/fusion/reductions.h"
#include "codegen/fusion/views.h"
#include "support/check.h"

namespace kw {
namespace {

// Beyond these a kernel would outgrow its registers, its shared memory or the compiler's patience.
constexpr std::size_t kMaxIndexingsOfNode = 4;
constexpr std::size_t kMaxReductions = 8;
constexpr std::size_t kMaxOps = 384;
/// The most rounds of reductions that a launch computes back through. Beyond that, each launch of
/// a long chain would repeat the work of all before it.
constexpr int kMaxRoundsBack = 8;

/// A node that is needed at one row-major index.
struct Need {
  /// The nearest reshape or reduction on the way to the root. Only those can make an index that
  /// the views below them cannot follow.
  std::optional<NodeId> scrambled_by;
  /// How many times the reductions on that way are written out.
  std::size_t copies = 1;
  /// Or the terms of a reduction that is written out.
  std::vector<Access> operands = {};
  /// Of a load or an iota.
  Access position = {};
  bool across_rows = false;
  ValueId value = 0;
};

bool is_unrolled(const Node& node, const Need& need) {
  return need.operands.size() > node.operands.size();
}

NodeId operand_of(const Node& node, std::size_t index) {
  return node.operands[node.op->kind == OpKind::reduction ? 0 : index];
}

/// Why a sweep ends early: it has changed the frame and must start again, or the graph must be cut.
struct Reframed {};
using Halt = std::optional<std::variant<Reframed, Cut>>;

/// One attempt at a frame.
class Tracer {
 public:
  Tracer(const CutGraph& source, Frame& frame)
      : source_(source), graph_(source.graph), frame_(frame) {}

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

  Group build() {
    ValueTable table;
    for (auto& [id, needs] : std::views::reverse(needs_)) {
      for (auto& [flat, need] : needs) {
        need.value = build_value(table, id, need);
        table.name(need.value, graph_.nodes[id].name);
      }
    }
    Group group{.dims = frame_.dims, .values = std::move(table).take()};
    for (const Root& root : frame_.roots) {
      for (const BufferId buffer : root.buffers) {
        group.stores.push_back({buffer, root.flat, needs_[root.node][root.flat].value});
      }
    }
    return without_dead_values(std::move(group));
  }

 private:
  bool is_root(NodeId id) const {
    return std::ranges::find(frame_.roots, id, &Root::node) != frame_.roots.end();
  }

  const Storage* storage(NodeId id) const {
    const auto found = source_.stored.find(id);
    if (found == source_.stored.end()) return nullptr;
    return graph_.nodes[id].op->kind == OpKind::input || !is_root(id) ? &found->second : nullptr;
  }

  Halt count_work(NodeId id, const std::map<Access, Need>& needs) {
    const std::size_t indexings = needs.size();
    const OpKind kind = graph_.nodes[id].op->kind;
    if (storage(id) || (kind != OpKind::elementwise && kind != OpKind::reduction)) return {};
    // An operand may be a load, and a kernel can take only so many pointers.
    ops_ += indexings * std::max<std::size_t>(graph_.nodes[id].operands.size() - 1, 1);
    if (kind == OpKind::reduction &&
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
    auto outcome = remap(flat, frame_.dims, shape, layout);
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
      Access layout{Extents(shape.size())};
      layout.strides[node.get<std::int64_t>("axis")] = 1;
      return locate(flat, shape, layout, scrambled_by, need.position);
    }
    if (node.op->kind == OpKind::reduction) {
      if (!reads_terms(graph_, node)) return {};
      if (Halt halt = follow_reduction(id, flat, need)) return halt;
      if (!is_root(id)) scrambled_by = id;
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
      needs_[operand_of(node, i)].try_emplace(need.operands[i], Need{scrambled_by, copies});
    }
    return {};
  }

  /// Whether `flat` stays put along just the column dimensions, or just the row dimensions.
  bool is_fixed_along(const Access& flat, bool columns) const {
    for (std::size_t d = 0; d < frame_.dims.size(); ++d) {
      if ((flat.strides[d] == 0) != (frame_.dims[d].is_column == columns)) return false;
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
    halt = axis_extent(frame_.dims, true) == 1 ? make_columns(id, first, reduced, length)
                                               : follow_along_frame(id, flat, reduced, need);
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
    need.across_rows = frame_.reduces_across_rows && is_fixed_along(flat, false);
    const bool columns = !need.across_rows;
    if (!is_fixed_along(flat, columns) || axis_extent(frame_.dims, columns) != length) {
      return Cut{id, "the launch that uses it reduces along other axes"};
    }
    Access along;
    Halt halt = locate(axis_index(frame_.dims, columns), reduced.shape, reduced.layout, id, along);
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

  ValueId build_value(ValueTable& table, NodeId id, const Need& need) {
    const Node& node = graph_.nodes[id];
    const DType dtype = node.type.dtype;
    if (const Storage* source = storage(id)) {
      return source->by_value ? table.add({Value::Argument{source->buffer}, dtype})
                              : table.load(source->buffer, dtype, need.position);
    }

    std::vector<ValueId> operands;
    operands.reserve(need.operands.size());
    for (std::size_t i = 0; i < need.operands.size(); ++i) {
      operands.push_back(needs_[operand_of(node, i)][need.operands[i]].value);
    }
    if (node.op->kind == OpKind::view) return operands[0];
    if (node.op->kind == OpKind::reduction) {
      const Extent length = reduction_length(graph_, node);
      if (!reads_terms(graph_, node)) return reduce_nothing(table, node);
      if (is_unrolled(node, need)) return reduce_unrolled(table, node, operands);
      if (length == 1) return reduce_one(table, node, operands[0]);
      return reduce_many(table, node, operands[0], length, need.across_rows);
    }
    if (node.is(OpCode::cast)) return table.cast(operands[0], dtype);
    if (node.is(OpCode::full) && node.sized && node.sized->formulas.contains("value")) {
      return table.count(dtype, node.written("value")[0]);
    }
    if (node.is(OpCode::full))
      return table.add({Value::Constant{node.get<Scalar>("value")}, dtype});
    if (node.is(OpCode::iota)) {
      return table.cast(table.add({Value::Position{need.position}, DType::i64}), dtype);
    }
    check(node.op->kind == OpKind::elementwise, "composites are expanded before fusion");
    return table.add({Value::Apply{node.op->code}, dtype, operands});
  }

  const CutGraph& source_;
  const Graph& graph_;
  Frame& frame_;
  /// Users come before their operands, so one sweep finds every need.
  std::map<NodeId, std::map<Access, Need>, std::greater<>> needs_;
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

void Frame::split(DimSplit split) {
  split_dim(dims, split);
  for (Root& root : roots) split_dim(root.flat, split);
}

void Frame::reorder(std::span<const std::size_t> order) {
  dims = permuted(dims, order);
  for (Root& root : roots) root.flat.strides = permuted(root.flat.strides, order);
}

Frame frame_of(const Graph& graph, NodeId node, std::vector<BufferId> buffers) {
  // A reshape has its operand's row-major order, and the operand's extents suit the ops below it.
  const Node& root = graph.nodes[node];
  const Node& shaped = root.is(OpCode::reshape) ? graph.nodes[root.operands[0]] : root;
  Frame frame;
  for (const Extent& extent : shaped.extents()) {
    if (extent != 1) frame.dims.push_back({extent});
  }
  frame.roots.push_back({node, axis_index(frame.dims, false), std::move(buffers)});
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
