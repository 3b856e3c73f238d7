#include "harness/oracle/reference/tile_program.h"

#include <algorithm>
#include <map>
#include <memory>

#include "support/check.h"

namespace kw::reference {
namespace {

/// The nodes that `root` is computed from, in order, each with the last node that reads it.
std::map<NodeId, NodeId> last_readers(const Graph& graph,
                                      std::span<const std::optional<View>> views, NodeId root) {
  std::map<NodeId, NodeId> readers{{root, root}};
  for (auto entry = readers.end(); entry != readers.begin();) {
    const NodeId id = (--entry)->first;
    if (views[id]) continue;
    for (const NodeId operand : graph.nodes[id].operands) readers.try_emplace(operand, id);
  }
  return readers;
}

Elementwise prepare(const Graph& graph, NodeId id, const ErrorModel* model) {
  const Node& node = graph.nodes[id];
  check(node.op->kind == OpKind::elementwise, "only elementwise nodes are computed in tiles");
  Elementwise op{.trend = node.op->meaning->trend,
                 .operand_count = node.op->operand_count,
                 .dtype = node.type.dtype};
  for (int k = 0; k < op.operand_count; ++k) {
    op.lanes[k] = lane_of(graph.nodes[node.operands[k]].type.dtype);
  }
  op.function = node.op->meaning->function(graph.nodes[node.operands.back()].type.dtype);
  check(op.function != nullptr, "an op has a meaning for each dtype that it takes");
  op.twin_operands =
      op.trend == Trend::monotone && op.operand_count == 2 && node.operands[0] == node.operands[1];
  if (model != nullptr) op.slack = model->slack(id);
  return op;
}

}  // namespace

TileProgram::TileProgram(const Graph& graph, std::span<const std::optional<View>> views,
                         const ErrorModel* model, NodeId root, const IntList& column_axes) {
  const std::map<NodeId, NodeId> readers = last_readers(graph, views, root);
  std::map<NodeId, std::size_t> slot_of;
  std::vector<std::size_t> free_slots;
  for (const auto& [id, last_reader] : readers) {
    const Node& node = graph.nodes[id];
    if (free_slots.empty()) free_slots.push_back(slots_++);
    Step step{.result = free_slots.back(),
              .flushes = model != nullptr && model->flushes(node.type.dtype)};
    free_slots.pop_back();
    slot_of[id] = step.result;
    if (views[id]) {
      step.action = TileReader(broadcast(*views[id], graph.nodes[root].type.shape), column_axes);
      exact_ = exact_ && std::get<TileReader>(step.action).exact();
    } else {
      step.action = prepare(graph, id, model);
      exact_ = exact_ && !std::get<Elementwise>(step.action).slack.any();
      for (const NodeId operand : node.operands) {
        const std::size_t slot = slot_of.at(operand);
        if (readers.at(operand) == id && std::ranges::count(step.operands, slot) == 0) {
          free_slots.push_back(slot);
        }
        step.operands.push_back(slot);
      }
    }
    exact_ = exact_ && !step.flushes;
    steps_.push_back(std::move(step));
  }
}

void TileProgram::tolerate(const Tolerance& tolerance) {
  if (tolerance.dtype == DType::boolean || tolerance.absolute + tolerance.relative == 0) return;
  tolerance_ = tolerance;
  exact_ = false;
}

void TileProgram::run(std::int64_t tasks,
                      const std::function<void(std::int64_t, const Evaluate&)>& task) const {
  if (tasks == 0) return;
  // Neighbouring tasks share cache lines, so a thread takes several at a time.
  const std::int64_t batch = ceil_div(tasks, 1024);
#pragma omp parallel if (tasks >= 4)
  {
    const auto storage = std::make_unique_for_overwrite<TileStorage[]>(slots_);
    std::vector<Tile> tiles(slots_);
    const Evaluate evaluate_here = [&](const Window& window) {
      return evaluate(window, storage.get(), tiles);
    };
#pragma omp for schedule(dynamic, batch)
    for (std::int64_t index = 0; index < tasks; ++index) task(index, evaluate_here);
  }
}

Tile TileProgram::evaluate(const Window& window, TileStorage* storage,
                           std::span<Tile> tiles) const {
  for (const Step& step : steps_) {
    Tile& tile = tiles[step.result];
    if (const auto* reader = std::get_if<TileReader>(&step.action)) {
      tile = reader->read(window, storage[step.result]);
    } else {
      OperandTiles operands;
      for (std::size_t k = 0; k < step.operands.size(); ++k) operands[k] = tiles[step.operands[k]];
      tile =
          apply(std::get<Elementwise>(step.action), operands, window.size(), storage[step.result]);
    }
    if (step.flushes) tile = allow_flushing(tile, storage[step.result], window.size());
  }
  const std::size_t last = steps_.back().result;
  return tolerance_ ? allow_tolerance(tiles[last], storage[last], window.size(), *tolerance_)
                    : tiles[last];
}

}  // namespace kw::reference
