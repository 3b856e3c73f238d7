// The second sweep of tracing: from the inputs to the roots, it turns each need into a value.

#include "codegen/fusion/needs.h"

#include <ranges>

#include "codegen/fusion/formula.h"
#include "codegen/fusion/reductions.h"
#include "support/check.h"

namespace kw {
namespace {

class GroupBuilder {
 public:
  GroupBuilder(const CutGraph& source, const Frame& frame, const Coordinates& coordinates,
               Needs& needs)
      : source_(source),
        graph_(source.graph),
        frame_(frame),
        coordinates_(coordinates),
        needs_(needs) {}

  Group build() {
    ValueTable table;
    for (auto& [id, needs] : std::views::reverse(needs_)) {
      for (const auto& entry : needs) value_of(table, id, entry.first);
    }
    Group group{.dims = frame_.dims, .values = std::move(table).take()};
    for (const Root& root : frame_.roots) {
      for (const BufferId buffer : root.buffers) {
        const ValueId value = *needs_[root.node][root.flat].value;
        const auto* placed = group.values[value].as<Value::Placed>();
        group.stores.push_back({buffer, placed != nullptr ? placed->access : root.flat, value});
      }
    }
    return without_dead_values(std::move(group));
  }

 private:
  /// The sweep has built all that a node needs, but for the indices of the gathers above it.
  ValueId value_of(ValueTable& table, NodeId id, const Access& flat) {
    Need& need = needs_.at(id).at(flat);
    if (!need.value) {
      need.value = build_value(table, id, need);
      table.name(*need.value, graph_.nodes[id].name);
    }
    return *need.value;
  }

  ValueId chosen_part(ValueTable& table, const Need& need, const std::vector<ValueId>& parts,
                      const Coordinates::Lookup& lookup) const {
    ValueId chosen = parts.back();
    for (std::size_t i = parts.size() - 1; i-- > 0;) {
      const ValueId position = coordinates_.position(table, need.position, lookup);
      const ValueId end = table.count(DType::i64, need.parts[i].second);
      chosen = table.apply(OpCode::where,
                           {table.compare(OpCode::less, position, end), parts[i], chosen});
    }
    return chosen;
  }

  ValueId build_value(ValueTable& table, NodeId id, const Need& need) {
    const Node& node = graph_.nodes[id];
    const DType dtype = node.type.dtype;
    const Coordinates::Lookup lookup = [&](NodeId indices, const Access& flat) {
      return value_of(table, indices, flat);
    };
    if (const Storage* source = source_.storage_for(frame_, id)) {
      return source->by_value
                 ? table.add({Value::Argument{source->buffer}, dtype})
                 : coordinates_.load(table, source->buffer, dtype, need.position, lookup);
    }

    std::vector<ValueId> operands;
    operands.reserve(need.operands.size());
    for (std::size_t i = 0; i < need.operands.size(); ++i) {
      operands.push_back(value_of(table, operand_of(node, need, i), need.operands[i]));
    }
    if (node.op->kind == OpKind::view) return operands[0];
    if (node.is(OpCode::take_along_axis))
      return coordinates_.guarded(table, operands[0], need.chosen, lookup);
    if (node.is(OpCode::index_set))
      return coordinates_.placed(table, operands[1], need.position, is_tally(node), lookup);
    if (node.is(OpCode::concat)) return chosen_part(table, need, operands, lookup);
    if (node.op->kind == OpKind::scan) return reduce_up_to_each(table, node, operands[0]);
    if (node.op->kind == OpKind::selection) return select_largest(table, node, operands[0]);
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
      return table.cast(coordinates_.position(table, need.position, lookup), dtype);
    }
    check(node.op->kind == OpKind::elementwise, "composites are expanded before fusion");
    return table.add({Value::Apply{node.op->code}, dtype, operands});
  }

  const CutGraph& source_;
  const Graph& graph_;
  const Frame& frame_;
  const Coordinates& coordinates_;
  Needs& needs_;
};

}  // namespace

bool is_unrolled(const Node& node, const Need& need) {
  return need.operands.size() > node.operands.size();
}

NodeId operand_of(const Node& node, const Need& need, std::size_t index) {
  if (node.is(OpCode::concat)) return need.parts[index].first;
  if (node.is(OpCode::index_set)) return node.operands[index + 1];
  return node.operands[node.op->kind == OpKind::reduction ? 0 : index];
}

Group build_group(const CutGraph& source, const Frame& frame, const Coordinates& coordinates,
                  Needs& needs) {
  return GroupBuilder(source, frame, coordinates, needs).build();
}

}  // namespace kw
