#include "harness/oracle/inputs/steering.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <numeric>

#include "harness/oracle/inputs/node_queries.h"
#include "harness/oracle/inputs/recipe.h"
#include "ir/dtype.h"

namespace kw {
namespace {

constexpr int kDeepestGoal = 200;
constexpr std::int64_t kStepsPerGoal = 1 << 12;
constexpr std::int64_t kStepsPerTerm = 256;
constexpr std::int64_t kMostStepsForReductions = 1 << 24;
/// Unless the goal is larger. Squares and sums of such values stay finite in f32.
constexpr AnyValue kLargestGuess = 0x1p40;

AnyValue from_lane(const void* value, DType dtype) {
  return visit_lane(lane_of(dtype), [&]<class T>(T held) -> AnyValue {
    std::memcpy(&held, value, sizeof(T));
    return held;
  });
}

reference::View positions_of(const TensorType& type) {
  return {type.dtype, type.shape, contiguous_strides(type.shape)};
}

/// A reduction's operand, with the kept axes first.
reference::View by_rows(const TensorType& operand, const IntList& axes) {
  const reference::View plain = positions_of(operand);
  reference::View view;
  for (const bool reduced : {false, true}) {
    for (std::size_t axis = 0; axis < plain.shape.size(); ++axis) {
      if ((std::ranges::count(axes, axis) != 0) != reduced) continue;
      view.shape.push_back(plain.shape[axis]);
      view.strides.push_back(plain.strides[axis]);
    }
  }
  return view;
}

/// No goal is pushed back through it, and it keeps the values that it first had.
bool is_opaque(const Node& node) {
  return node.op->kind == OpKind::scan || node.op->kind == OpKind::selection ||
         node.is(OpCode::matmul, OpCode::index_add, OpCode::index_set);
}

std::optional<reference::View> operand_positions(const Node& node, const TensorType& operand) {
  if (node.op->kind == OpKind::reduction) return by_rows(operand, node.get<IntList>("axis"));
  if (node.op->kind == OpKind::view) return reference::apply_view(node, positions_of(operand));
  if (operand.shape == node.type.shape ||
      (node.op->kind != OpKind::elementwise && !node.is(OpCode::take_along_axis))) {
    return std::nullopt;
  }
  return reference::broadcast(positions_of(operand), node.type.shape);
}

}  // namespace

std::vector<double> degrees_of_freedom(const Graph& graph, const GivenInputs& given) {
  std::vector<bool> is_free(graph.nodes.size());
  for (std::size_t i = 0; i < graph.inputs.size(); ++i)
    is_free[graph.inputs[i].node] = !given.has(i);
  std::vector<double> freedom;
  for (const Node& node : graph.nodes) {
    const auto elements = static_cast<double>(element_count(node.type.shape));
    double most = is_free[freedom.size()] ? elements : 0;
    for (std::size_t k = 0; k < node.operands.size() && !is_opaque(node); ++k) {
      if (!is_index(node, k)) most = std::max(most, freedom[node.operands[k]]);
    }
    // Among equals, the shorter way to an input is the freer.
    freedom.push_back(std::min(most, elements) *
                      (node.op->kind == OpKind::reduction ? 0.25 : 0.999));
  }
  return freedom;
}

Steering::Steering(const Graph& graph, std::span<HostTensor> inputs, const GivenInputs& given,
                   std::uint64_t seed, double tolerance)
    : graph_(graph),
      inputs_(inputs),
      seed_(seed),
      tolerance_(tolerance),
      freedom_(degrees_of_freedom(graph, given)),
      nodes_(graph.nodes.size()) {
  given.place(inputs);
  for (NodeId id = 0; id < graph.nodes.size(); ++id) {
    for (const NodeId operand : graph.nodes[id].operands) {
      nodes_[id].operands.push_back(operand_positions(graph.nodes[id], graph.nodes[operand].type));
    }
  }
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    nodes_[graph.inputs[i].node].input = i;
    input_states_.push_back({{inputs[i].dtype(), graph.inputs[i].contract},
                             std::vector<bool>(inputs[i].storage_elements())});
  }
}

std::int64_t Steering::operand_index(NodeId id, std::size_t operand, std::int64_t index) const {
  const std::optional<reference::View>& view = nodes_[id].operands[operand];
  return view ? view->offset + displacement(index, view->shape, view->strides) : index;
}

std::int64_t Steering::term_index(NodeId reduction, std::int64_t row, std::int64_t column) const {
  return operand_index(reduction, 0,
                       row * reduced_length(graph_, graph_.nodes[reduction]) + column);
}

void Steering::begin_goal() {
  last_step_ = steps_ + kStepsPerGoal;
  read_.clear();
  ++epoch_;
}

AnyValue Steering::value(NodeId id, std::int64_t index) {
  begin_goal();
  return evaluate(id, index, 0);
}

void Steering::steer(NodeId id, std::int64_t index, AnyValue target) {
  begin_goal();
  justify(id, index, target, 0);
  for (const auto& [input, position] : read_) input_states_[input].locked[position] = true;
}

AnyValue Steering::evaluate(NodeId id, std::int64_t index, int depth) {
  NodeState& state = nodes_[id];
  if (state.index == index && state.epoch == epoch_) return state.value;
  if (++steps_ > last_step_ || depth > kDeepestGoal) return NAN;
  const Node& node = graph_.nodes[id];
  AnyValue result = 0;
  if (state.input) {
    const HostTensor& tensor = inputs_[*state.input];
    result =
        value_of(tensor.stored(read_.emplace_back(*state.input, tensor.position(index)).second));
  } else if (node.is(OpCode::full)) {
    result = value_of(node.get<Scalar>("value"));
  } else if (node.is(OpCode::iota)) {
    const IntList place = unflatten(index, node.type.shape);
    result = value_of(Scalar::from_int(node.type.dtype, place[node.get<std::int64_t>("axis")]));
  } else if (node.op->kind == OpKind::reduction || is_opaque(node)) {
    result = evaluate_reduction(id, index);
  } else if (node.op->kind == OpKind::indexing) {
    const std::optional<Element> source = moved_element(id, index, depth);
    result = source ? evaluate(source->node, source->index, depth + 1) : 0;
  } else {
    const Operands operands = evaluate_operands(id, index, depth);
    result = node.op->kind == OpKind::view ? operands[0] : apply(node, operands);
  }
  state.index = index;
  state.epoch = epoch_;
  return state.value = result;
}

AnyValue Steering::evaluate_reduction(NodeId id, std::int64_t index) {
  if (const auto steered = steered_reductions_.find({id, index});
      steered != steered_reductions_.end()) {
    return steered->second;
  }
  if (!first_values_) first_values_.emplace(graph_, inputs_, nullptr);
  const DType dtype = graph_.nodes[id].type.dtype;
  return from_lane(first_values_->reduced(id).value + index * reference::lane_size(lane_of(dtype)),
                   dtype);
}

std::optional<Steering::Element> Steering::moved_element(NodeId id, std::int64_t index, int depth) {
  const Node& node = graph_.nodes[id];
  const auto axis = node.get<std::int64_t>("axis");
  IntList place = unflatten(index, node.type.shape);
  if (node.is(OpCode::take_along_axis)) {
    const AnyValue chosen = evaluate(node.operands[1], operand_index(id, 1, index), depth + 1);
    const bool is_in_range = chosen >= 0 && chosen < indexed_length(graph_, node);
    if (!is_in_range) return std::nullopt;
    place[axis] = static_cast<std::int64_t>(chosen);
  }
  const NodeId* source = node.operands.data();
  while (place[axis] >= graph_.nodes[*source].type.shape[axis])
    place[axis] -= graph_.nodes[*source++].type.shape[axis];
  const Shape& shape = graph_.nodes[*source].type.shape;
  std::int64_t flat = 0;
  for (std::size_t k = 0; k < shape.size(); ++k) flat = flat * shape[k] + place[k] % shape[k];
  return Element{*source, flat};
}

Steering::Operands Steering::evaluate_operands(NodeId id, std::int64_t index, int depth) {
  Operands values{};
  const std::vector<NodeId>& operands = graph_.nodes[id].operands;
  for (std::size_t k = 0; k < operands.size(); ++k) {
    values[k] = evaluate(operands[k], operand_index(id, k, index), depth + 1);
  }
  return values;
}

AnyValue Steering::apply(const Node& node, const Operands& operands) {
  ++steps_;
  alignas(8) std::byte held[reference::kMaxOperands + 1][8];
  DType last = DType::f32;
  for (std::size_t k = 0; k < node.operands.size(); ++k) {
    last = graph_.nodes[node.operands[k]].type.dtype;
    visit_lane(lane_of(last), [&]<class T>(T) {
      const T value =
          std::is_integral_v<T> && std::isnan(operands[k]) ? 0 : static_cast<T>(operands[k]);
      std::memcpy(held[k], &value, sizeof(T));
    });
  }
  const void* const arrays[] = {held[0], held[1], held[2]};
  void* const result = held[reference::kMaxOperands];
  node.op->meaning->function(last)(arrays, result, 1, node.type.dtype);
  reference::narrow_array(result, 1, node.type.dtype);
  return from_lane(result, node.type.dtype);
}

AnyValue Steering::miss(AnyValue value, AnyValue target) const {
  if (value == target || (std::isnan(value) && std::isnan(target))) return 0;
  const AnyValue distance = std::abs(value - target);
  if (!std::isfinite(distance)) return INFINITY;
  return distance <= tolerance_ * std::abs(target) ? 0 : distance;
}

void Steering::justify(NodeId id, std::int64_t index, AnyValue target, int depth) {
  if (freedom_[id] == 0 || steps_ > last_step_ || depth > kDeepestGoal) return;
  const Node& node = graph_.nodes[id];
  if (node.op->kind == OpKind::reduction) return justify_reduction(id, index, target, depth);
  if (node.op->kind == OpKind::view) {
    return justify(node.operands[0], operand_index(id, 0, index), target, depth + 1);
  }
  if (node.op->kind == OpKind::indexing) {
    if (const std::optional<Element> source = moved_element(id, index, depth))
      justify(source->node, source->index, target, depth + 1);
    return;
  }
  if (miss(evaluate(id, index, depth), target) == 0) return;
  if (nodes_[id].input) return write(*nodes_[id].input, index, target);
  justify_elementwise(id, index, target, depth);
}

void Steering::write(std::size_t input, std::int64_t index, AnyValue target) {
  HostTensor& tensor = inputs_[input];
  auto& [allowed, locked] = input_states_[input];
  const std::int64_t position = tensor.position(index);
  if (locked[position]) return;
  Scalar value = nearest_scalar(tensor.dtype(), target);
  if (!allowed.contains(value)) {
    if (!std::isfinite(target)) return;
    value = target < value_of(allowed.lowest()) ? allowed.lowest() : allowed.highest();
  }
  tensor.store(position, value);
  locked[position] = true;
  ++epoch_;
}

void Steering::justify_elementwise(NodeId id, std::int64_t index, AnyValue target, int depth) {
  const Node& node = graph_.nodes[id];
  std::array<std::size_t, reference::kMaxOperands> order{0, 1, 2};
  const std::span unknowns(order.data(), node.operands.size());
  // The freest first, and equals in a random order.
  const auto rank = [&](std::size_t k) {
    return std::pair(freedom_[node.operands[k]], derive_seed(seed_ + k, index));
  };
  for (auto next = unknowns.begin(); next != unknowns.end(); ++next) {
    std::iter_swap(next, std::ranges::max_element(next, unknowns.end(), {}, rank));
  }
  for (const std::size_t unknown : unknowns) {
    if (freedom_[node.operands[unknown]] == 0) return;
    Solution solution = solve(node, evaluate_operands(id, index, depth), unknown, target);
    if (solution.miss != 0 && unknowns.size() > 1) {
      make_solvable(id, index, unknown, target, depth);
      solution = solve(node, evaluate_operands(id, index, depth), unknown, target);
    }
    justify(node.operands[unknown], operand_index(id, unknown, index), solution.operand, depth + 1);
    if (miss(evaluate(id, index, depth), target) == 0) return;
  }
}

/// Gives another operand a value with which the goal has an exact solution: 0 in a sum, 1 in a
/// product or a condition, the goal itself in a maximum.
void Steering::make_solvable(NodeId id, std::int64_t index, std::size_t unknown, AnyValue target,
                             int depth) {
  const Node& node = graph_.nodes[id];
  for (std::size_t k = 0; k < node.operands.size(); ++k) {
    const NodeId other = node.operands[k];
    if (other == node.operands[unknown] || freedom_[other] == 0) continue;
    Operands operands = evaluate_operands(id, index, depth);
    for (const AnyValue neutral : {AnyValue{0}, AnyValue{1}, target}) {
      operands[k] = value_of(nearest_scalar(graph_.nodes[other].type.dtype, neutral));
      if (solve(node, operands, unknown, target).miss != 0) continue;
      return justify(other, operand_index(id, k, index), operands[k], depth + 1);
    }
  }
}

/// Tries what inverts the common ops, and then bisects: most ops are monotone on each side of zero.
Steering::Solution Steering::solve(const Node& node, Operands operands, std::size_t unknown,
                                   AnyValue target) {
  const NodeId id = node.operands[unknown];
  const DType dtype = graph_.nodes[id].type.dtype;
  const AnyValue other = operands[unknown + 1 == node.operands.size() ? 0 : unknown + 1];
  Solution best{operands[unknown], miss(apply(node, operands), target)};
  const auto result_of = [&](Scalar guess) {
    const AnyValue operand = value_of(guess);
    for (std::size_t k = 0; k < node.operands.size(); ++k) {
      if (node.operands[k] == id) operands[k] = operand;
    }
    const AnyValue result = apply(node, operands);
    if (miss(result, target) < best.miss) best = {operand, miss(result, target)};
    return result;
  };
  if (node.is(OpCode::isnan, OpCode::isinf, OpCode::isfinite) && best.miss != 0) {
    result_of(nearest_scalar(dtype, NAN));
    result_of(nearest_scalar(dtype, INFINITY));
  }
  const AnyValue limit = std::max({kLargestGuess, std::abs(target), std::abs(other)});
  const AnyValue step = 1 + std::abs(other) / 4;
  const bool compares = node.type.dtype == DType::boolean;
  for (const AnyValue guess :
       {compares ? other + step : target, compares ? other - step : -target, other, target - other,
        target + other, other - target, target / other, target * other, other / target,
        std::sqrt(std::abs(target)), target * target, AnyValue{0}, AnyValue{1}}) {
    if (best.miss == 0) return best;
    if (std::abs(guess) <= limit) result_of(nearest_scalar(dtype, guess));
  }
  for (const AnyValue end : {kLargestGuess, -kLargestGuess}) {
    if (best.miss == 0 || compares) break;
    std::uint64_t near =
        ordinal_of(nearest_scalar(dtype, is_float(dtype) ? 1 / (end * end * end) : 0));
    std::uint64_t far = ordinal_of(nearest_scalar(dtype, end));
    const Solution before = best;
    const bool near_is_below = result_of(scalar_at(dtype, near)) < target;
    const bool brackets = (result_of(scalar_at(dtype, far)) < target) != near_is_below;
    best = before;
    while (brackets && best.miss != 0 && std::max(near, far) - std::min(near, far) > 1) {
      const std::uint64_t middle = std::midpoint(near, far);
      ((result_of(scalar_at(dtype, middle)) < target) == near_is_below ? near : far) = middle;
    }
  }
  return best;
}

void Steering::justify_reduction(NodeId id, std::int64_t row, AnyValue target, int depth) {
  const Node& node = graph_.nodes[id];
  const NodeId terms = node.operands[0];
  const std::int64_t length = reduced_length(graph_, node);
  if (length > kMostStepsForReductions / 8 ||
      !steered_reductions_.try_emplace({id, row}, target).second)
    return;
  last_step_ =
      std::max(last_step_, std::min(last_step_ + length * kStepsPerTerm, kMostStepsForReductions));
  const Fold fold = node.op->meaning->fold;
  // Where there is a choice, any term may be the one that decides.
  const auto first = static_cast<std::int64_t>(derive_seed(seed_, row) % length);
  AnyValue missing = fold == Fold::mean ? target * length : target;
  for (std::int64_t k = 0; k < length && steps_ <= last_step_; ++k) {
    const std::int64_t column = (first + k) % length;
    const std::int64_t index = term_index(id, row, column);
    const auto aim = [&](AnyValue goal) { justify(terms, index, goal, depth + 1); };
    const auto term = [&] { return evaluate(terms, index, depth + 1); };
    switch (fold) {
      case Fold::sum:
      case Fold::mean:
        aim(missing);
        if (std::isfinite(term())) missing -= term();
        break;
      case Fold::prod:
        aim(k == 0 ? target : 1);
        break;
      case Fold::var:
        aim((k % 2 == 0 ? 1 : -1) * std::sqrt(std::abs(target)));
        break;
      case Fold::max:
      case Fold::logsumexp:
        if (k == 0 || term() > target) aim(target);
        break;
      case Fold::min:
        if (k == 0 || term() < target) aim(target);
        break;
      case Fold::any:
      case Fold::all:
        if (k == 0 || (target != 0) == (fold == Fold::all)) aim(target);
        break;
      case Fold::argmax:
      case Fold::argmin:
        if (column == target) aim((fold == Fold::argmax ? 1 : -1) * (100 + 4 * std::abs(term())));
        break;
    }
  }
  ++epoch_;
}

}  // namespace kw
