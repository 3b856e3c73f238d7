#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "harness/oracle/inputs/contracts.h"
#include "harness/oracle/inputs/given.h"
#include "harness/oracle/reference/evaluator.h"

namespace kw {

/// For each node, about how many of its elements the inputs can set apart from each other. 0 for
/// a node that no input reaches.
std::vector<double> degrees_of_freedom(const Graph& graph, const GivenInputs& given = {});

/// Changes input elements so that chosen elements of a graph's nodes take chosen values.
///
/// A goal is pushed back one op at a time, as test generators for circuits justify a signal. An
/// elementwise op is solved for its freest operand while the others keep their values; if that has
/// no exact solution, another operand is first made neutral. A sum gives its terms what is still
/// missing, and an extreme pulls back the terms that pass it. Whatever a goal has read or written
/// is then locked, so later goals do not undo it. A goal that cannot be met ends as near as was
/// found.
class Steering {
 public:
  /// The graph has no composites. A value within `tolerance` of its goal, relatively, meets it.
  /// The given tensors are placed in `inputs`, and stay as they are.
  Steering(const Graph& graph, std::span<HostTensor> inputs, const GivenInputs& given,
           std::uint64_t seed, double tolerance = 0);

  /// An element by its row-major index. Reductions keep the values that they first had, unless
  /// they were steered. NaN if it takes too long to find.
  AnyValue value(NodeId id, std::int64_t index);
  void steer(NodeId id, std::int64_t index, AnyValue target);

  /// The element of an operand that goes into an element of an elementwise op or a view.
  std::int64_t operand_index(NodeId id, std::size_t operand, std::int64_t index) const;
  /// The element of a reduction's operand that is term `column` of result `row`.
  std::int64_t term_index(NodeId reduction, std::int64_t row, std::int64_t column) const;
  double freedom(NodeId id) const { return freedom_[id]; }
  /// The ops evaluated so far, for the caller's budget.
  std::int64_t steps() const { return steps_; }

 private:
  using Operands = std::array<AnyValue, reference::kMaxOperands>;
  struct Element {
    NodeId node = 0;
    std::int64_t index = 0;
  };
  struct Solution {
    AnyValue operand = 0;
    AnyValue miss = 0;
  };
  struct NodeState {
    /// Row-major positions in each operand; none where they are the node's own.
    std::vector<std::optional<reference::View>> operands;
    std::optional<std::size_t> input;
    /// The last value found, which holds until the next write or goal.
    std::int64_t index = -1;
    std::int64_t epoch = -1;
    AnyValue value = 0;
  };
  struct InputState {
    AllowedValues allowed;
    std::vector<bool> locked;
  };

  void begin_goal();
  AnyValue evaluate(NodeId id, std::int64_t index, int depth);
  AnyValue evaluate_reduction(NodeId id, std::int64_t index);
  /// Where a gather or a concatenation takes an element from. Nothing for an index out of range.
  std::optional<Element> moved_element(NodeId id, std::int64_t index, int depth);
  Operands evaluate_operands(NodeId id, std::int64_t index, int depth);
  AnyValue apply(const Node& node, const Operands& operands);

  void justify(NodeId id, std::int64_t index, AnyValue target, int depth);
  void write(std::size_t input, std::int64_t index, AnyValue target);
  void justify_elementwise(NodeId id, std::int64_t index, AnyValue target, int depth);
  void make_solvable(NodeId id, std::int64_t index, std::size_t unknown, AnyValue target,
                     int depth);
  void justify_reduction(NodeId id, std::int64_t row, AnyValue target, int depth);
  Solution solve(const Node& node, Operands operands, std::size_t unknown, AnyValue target);
  AnyValue miss(AnyValue value, AnyValue target) const;

  const Graph& graph_;
  std::span<HostTensor> inputs_;
  std::uint64_t seed_;
  double tolerance_;
  std::vector<double> freedom_;
  std::vector<NodeState> nodes_;
  std::vector<InputState> input_states_;
  std::optional<reference::Evaluator> first_values_;
  std::map<std::pair<NodeId, std::int64_t>, AnyValue> steered_reductions_;
  /// What the goal in hand has read: inputs and places in their storage.
  std::vector<std::pair<std::size_t, std::int64_t>> read_;
  std::int64_t epoch_ = 0;
  std::int64_t steps_ = 0;
  std::int64_t last_step_ = 0;
};

}  // namespace kw
