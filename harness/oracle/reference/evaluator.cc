#include "harness/oracle/reference/evaluator.h"

#include <algorithm>
#include <cstring>

#include "harness/oracle/reference/indexing.h"
#include "harness/oracle/reference/matmul.h"
#include "harness/oracle/reference/ranking.h"
#include "harness/oracle/reference/reduce.h"
#include "harness/oracle/reference/scan.h"
#include "runtime/device/system_memory.h"
#include "support/check.h"

namespace kw::reference {
namespace {

DType dtype_of(Lane lane) {
  constexpr std::array kDtypes{DType::f32, DType::f64, DType::i64, DType::u64};
  return kDtypes[static_cast<std::size_t>(lane)];
}

/// Wrapping is not monotone, so an uncertain integer that leaves its type may be any value of it.
void open_ranges_that_wrap(const Tile& tile, std::int64_t count, DType dtype) {
  if (is_float(dtype)) return;
  visit_lane(lane_of(dtype), [&]<class T>(T) {
    const Intervals<T> elements = tile.as<T>();
    for (std::int64_t i = 0; i < count; ++i) {
      const Interval<T> whole = whole_range(elements.value[i], dtype);
      if (elements.low[i] != elements.high[i] &&
          (elements.low[i] < whole.low || elements.high[i] > whole.high)) {
        elements.set(i, whole);
      }
    }
  });
}

}  // namespace

Evaluator::Evaluator(const Graph& graph, std::span<const HostTensor> inputs,
                     const ErrorModel* model)
    : graph_(&graph), model_(model), views_(graph.nodes.size()) {
  check(inputs.size() == graph.inputs.size(), "the reference gets a tensor for each input");
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const NodeId id = graph.inputs[i].node;
    check(inputs[i].type() == graph.nodes[id].type, "an input tensor has its input's type");
    views_[id] = view_of(inputs[i]);
  }
  for (NodeId id = 0; id < graph.nodes.size(); ++id) {
    const Node& node = graph.nodes[id];
    if (node.op->kind == OpKind::generator) {
      views_[id] = generate(node);
    } else if (node.op->kind == OpKind::reduction) {
      views_[id] = reduce(id);
    } else if (node.op->kind == OpKind::view) {
      views_[id] = apply_view(node, in_memory(node.operands[0]));
      if (!views_[id]) views_[id] = apply_view(node, store(node.operands[0]).first);
    } else if (node.op->kind != OpKind::elementwise && node.op->kind != OpKind::input) {
      views_[id] = compute_whole(id);
    } else {
      for (const NodeId operand : node.operands) {
        if (graph.nodes[operand].type.shape != node.type.shape) in_memory(operand);
      }
    }
  }
}

TileProgram Evaluator::program(NodeId id) const {
  return program(id, every_axis(graph_->nodes[id].type.shape.size()));
}

TileProgram Evaluator::output_program(NodeId id) const {
  TileProgram output = program(id);
  const Numerics& numerics = model_->numerics();
  output.tolerate({graph_->nodes[id].type.dtype, numerics.atol, numerics.rtol});
  return output;
}

TileProgram Evaluator::program(NodeId id, const IntList& column_axes) const {
  return {*graph_, views_, model_, id, column_axes};
}

View Evaluator::generate(const Node& node) {
  const DType dtype = node.type.dtype;
  Shape shape(node.type.shape.size(), 1);
  if (const double error = model_ != nullptr ? model_->literal_error(node) : 0; error != 0) {
    const auto [view, tile] = allocate({dtype, shape}, false);
    const double value = node.get<Scalar>("value").to_double();
    const Intervals<float> range = tile.as<float>();
    *range.value = static_cast<float>(value);
    *range.low = static_cast<float>(value - error);
    *range.high = static_cast<float>(value + error);
    return broadcast(view, node.type.shape);
  }
  const bool counts = node.is(OpCode::iota);
  if (counts) {
    const auto axis = node.get<std::int64_t>("axis");
    shape[axis] = node.type.shape[axis];
  }
  HostTensor& values = storage_.emplace_back(TensorType{dtype, shape});
  const int width = size_of(dtype);
  for (std::int64_t i = 0; i < values.storage_elements(); ++i) {
    const Scalar value = counts ? Scalar::from_int(dtype, i) : node.get<Scalar>("value");
    std::memcpy(values.bytes().data() + i * width, &value.bits, width);
  }
  return broadcast(view_of(values), node.type.shape);
}

View Evaluator::reduce(NodeId id) {
  const Node& node = graph_->nodes[id];
  const NodeId operand = node.operands[0];
  const auto& axes = node.get<IntList>("axis");
  const auto [view, tile] = allocate(node.type, false);
  reference::reduce(program(operand, axes), graph_->nodes[operand].type, axes, fold_model(id),
                    tile);
  return narrowed(id, view, tile);
}

FoldModel Evaluator::fold_model(NodeId id) const {
  return model_ != nullptr ? model_->fold_model(id)
                           : ErrorModel(*graph_, {}, Dialect::cuda).fold_model(id);
}

View Evaluator::compute_whole(NodeId id) {
  const Node& node = graph_->nodes[id];
  std::vector<Dense> operands;
  operands.reserve(node.operands.size());
  for (const NodeId operand : node.operands) operands.push_back(dense(operand));
  const bool only_moves = node.is(OpCode::take_along_axis, OpCode::concat, OpCode::index_set);
  const bool is_exact = only_moves && std::ranges::all_of(operands, &Tile::exact, &Dense::tile);
  const auto [view, tile] = allocate(node.type, is_exact);
  const Dense out{node.type, tile};
  if (element_count(node.type.shape) == 0) return view;
  const auto axis = [&] { return node.get<std::int64_t>("axis"); };
  if (node.op->kind == OpKind::scan) {
    scan(operands[0], axis(), fold_model(id), out);
  } else if (node.is(OpCode::take_along_axis)) {
    gather(operands[0], operands[1], axis(), out);
  } else if (node.is(OpCode::concat)) {
    concatenate(operands, axis(), out);
  } else if (node.is(OpCode::index_add, OpCode::index_set)) {
    const FoldModel sums = only_moves ? FoldModel() : fold_model(id);
    scatter(operands[0], operands[1], operands[2], axis(), only_moves ? nullptr : &sums, out);
  } else if (node.is(OpCode::top_k_values)) {
    top_values(operands[0], out);
  } else if (node.is(OpCode::top_k_indices)) {
    top_indices(operands[0], allows_any_ties(), out);
  } else {
    check(node.is(OpCode::matmul), "the reference knows every op");
    const MatmulModel model = model_ != nullptr ? model_->matmul_model(id) : MatmulModel();
    matmul(operands[0], operands[1], model_ != nullptr ? &model : nullptr, out);
  }
  if (is_exact) return view;
  open_ranges_that_wrap(tile, element_count(node.type.shape), node.type.dtype);
  return narrowed(id, view, tile);
}

const Dense& Evaluator::dense(NodeId id) {
  if (!operands_.contains(id)) operands_[id] = {graph_->nodes[id].type, store(id).second};
  return operands_[id];
}

View Evaluator::narrowed(NodeId id, View view, const Tile& tile) {
  const Node& node = graph_->nodes[id];
  const std::size_t count = element_count(node.type.shape);
  if (model_ != nullptr && model_->may_stay_wide(id)) {
    allow_rounding(tile, count, node.type.dtype);
    narrow_array(tile.value, count, node.type.dtype);
  } else {
    narrow_tile(tile, count, node.type.dtype);
  }
  if (model_ == nullptr || std::memcmp(tile.low, tile.high, count * size_of(view.dtype)) == 0) {
    view.low = view.high = nullptr;
    storage_.pop_back();
    storage_.pop_back();
  }
  return view;
}

std::pair<View, Tile> Evaluator::store(NodeId id) {
  const TensorType& type = graph_->nodes[id].type;
  const TileProgram source = program(id);
  const auto [view, out] = allocate(type, source.exact());
  const std::int64_t elements = element_count(type.shape);
  const std::size_t width = size_of(view.dtype);
  const auto copy_tile = [&, &out = out](std::int64_t index,
                                         const TileProgram::Evaluate& evaluate) {
    const Window window = flat_window(index, elements);
    const Tile tile = evaluate(window);
    for (const auto array : {&Tile::value, &Tile::low, &Tile::high}) {
      std::memcpy(static_cast<std::byte*>(out.*array) + window.first_column * width, tile.*array,
                  window.size() * width);
      if (out.exact()) break;
    }
  };
  source.run(ceil_div(elements, kTileElements), copy_tile);
  return {view, out};
}

std::pair<View, Tile> Evaluator::allocate(const TensorType& type, bool exact) {
  // All at once, since an array takes no memory until it is written.
  require_system_memory(static_cast<double>(element_count(type.shape)) *
                            size_of(dtype_of(lane_of(type.dtype))) * (exact ? 1 : 3),
                        "the reference of " + to_string(type));
  const auto new_array = [&] {
    return storage_.emplace_back(TensorType{dtype_of(lane_of(type.dtype)), type.shape})
        .bytes()
        .data();
  };
  std::byte* const values = new_array();
  View view = view_of(storage_.back());
  if (exact) return {view, {values, values, values}};
  std::byte* const low = new_array();
  std::byte* const high = new_array();
  view.low = low;
  view.high = high;
  return {view, {values, low, high}};
}

const View& Evaluator::in_memory(NodeId id) {
  if (!views_[id]) views_[id] = store(id).first;
  return *views_[id];
}

}  // namespace kw::reference
