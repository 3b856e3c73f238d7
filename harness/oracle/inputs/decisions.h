#pragma once

#include <span>
#include <string>
#include <vector>

#include "harness/oracle/reference/host_tensor.h"

namespace kw {

/// A place where a graph goes one way or another, depending on its inputs.
struct Decision {
  enum class Kind : std::uint8_t {
    /// Operand 0 against operand `other`: a comparison, `maximum`, `minimum` or a side of `clip`.
    order,
    /// The condition of a `where`.
    truth,
    /// Operand 0 against the nearest value at which a rounding op or an integer division takes a
    /// step.
    rounding,
  };

  Kind kind = Kind::order;
  NodeId node = 0;
  std::size_t other = 0;
};

/// The most decisions of one graph that get inputs of their own.
inline constexpr std::size_t kMostDecisions = 128;

/// In the order of the nodes. The graph has no composites.
std::vector<Decision> find_decisions(const Graph& graph);

/// Which ways the decisions of a graph have been seen to go.
class DecisionCoverage {
 public:
  explicit DecisionCoverage(const Graph& graph);

  void observe(std::span<const HostTensor> inputs);
  /// What no input has reached, in words.
  std::vector<std::string> gaps() const;

 private:
  struct Outcome {
    /// A bool node of `graph_` that is true where the outcome occurs.
    NodeId test = 0;
    std::string description;
  };

  void expect(NodeId decision, std::string_view op, NodeId a, NodeId b, std::string description);

  /// Expanded, and with the tests appended.
  Graph graph_;
  std::vector<Outcome> unseen_;
  std::size_t ignored_ = 0;
};

}  // namespace kw
