#include "harness/correctness/verify/remedies.h"

#include <fmt/core.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "harness/oracle/inputs/contracts.h"
#include "harness/oracle/inputs/node_queries.h"
#include "harness/oracle/inputs/study.h"
#include "ir/dtype.h"
#include "ir/syntax/printer.h"
#include "ops/expand.h"

namespace kw {
namespace {

/// A range for an index that has none. The single values that the graph names stay allowed.
Contract with_range(const InputFacts& input) {
  Contract contract = input.contract;
  if (!input.indices || contract.range) return contract;
  contract.range = {nearest_scalar(input.dtype, input.indices->low),
                    nearest_scalar(input.dtype, input.indices->high)};
  for (const IntegerSpan& span : input.compared) {
    const Scalar single = nearest_scalar(input.dtype, span.low);
    if (span.size() == 1 && !AllowedValues(input.dtype, contract).contains(single))
      contract.also.push_back(single);
  }
  return contract;
}

Contract with_finite(const InputFacts& input) {
  Contract contract = input.contract;
  contract.finite |= is_float(input.dtype) && !contract.range;
  return contract;
}

struct Assumption {
  std::string_view text;
  std::string_view cause;
  bool needs_matmul = false;
  void (*make)(Numerics&) = nullptr;
  /// The authors of callables come from allclose, and may rearrange a formula freely.
  bool needs_callable = false;
};

constexpr Assumption kAssumptions[] = {
    {"ties=any", "ties", false, [](Numerics& numerics) { numerics.any_ties = true; }},
    {"operands=tf32", "the bits that tf32 drops", true,
     [](Numerics& numerics) { numerics.operands = OperandPrecision::tf32; }},
    {"rtol=1e-5", "relative errors below 1e-5", false,
     [](Numerics& numerics) { numerics.rtol = std::max(numerics.rtol, 1e-5); }, true},
    {"atol=1e-5", "absolute errors below 1e-5", false,
     [](Numerics& numerics) { numerics.atol = std::max(numerics.atol, 1e-5); }, true},
};

class Promises {
 public:
  Promises(Graph graph, const Numerics& numerics) : graph_(std::move(graph)), numerics_(numerics) {}

  const Graph& graph() const { return graph_; }
  const Numerics& numerics() const { return numerics_; }

  /// Returns false if no promise rules out the round.
  bool rule_out(const FailedRound& round, const Verification& verification) {
    for (const Assumption& assumption : kAssumptions) {
      Numerics assumed = numerics_;
      assumption.make(assumed);
      if (std::ranges::count(assumed_, assumption.text) != 0 ||
          (assumption.needs_matmul && !has_op(graph_, OpCode::matmul)) ||
          (assumption.needs_callable && !verification.is_callable()) ||
          !verification.admits(round, assumed)) {
        continue;
      }
      numerics_ = assumed;
      causes_.push_back(assumption.cause);
      assumed_.push_back(assumption.text);
      return true;
    }
    return narrow(round, with_finite, "NaN or infinities") ||
           narrow(round, with_range, "indices out of range");
  }

  std::string text(bool is_callable) const {
    std::string lines;
    for (const std::size_t i : changed_) {
      const Input& input = graph_.inputs[i];
      const Node& node = graph_.nodes[input.node];
      lines += fmt::format("\n  in the kernel's inputs, {}", format_input(node, input));
    }
    for (const std::string_view text : assumed_)
      lines += fmt::format("\n  {}, assume {}",
                           is_callable ? "in the call of verify" : "in the implement block", text);
    return fmt::format("{}; if those do not matter to its callers, say so in the specification:{}",
                       fmt::join(causes_, " and on "), lines);
  }

 private:
  bool narrow(const FailedRound& round, Contract (*promise)(const InputFacts&),
              std::string_view cause) {
    const std::vector<InputFacts> inputs = study_inputs(expand_composites(graph_));
    bool any = false;
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      const Contract contract = promise(inputs[i]);
      if (!find_breach(round.inputs[i], contract)) continue;
      graph_.inputs[i].contract = contract;
      changed_.insert(i);
      any = true;
    }
    if (any && std::ranges::count(causes_, cause) == 0) causes_.push_back(cause);
    return any;
  }

  Graph graph_;
  Numerics numerics_;
  std::set<std::size_t> changed_;
  std::vector<std::string_view> causes_;
  std::vector<std::string_view> assumed_;
};

}  // namespace

std::string find_remedies(Graph graph, Numerics numerics, const FailedRound& failure,
                          const Verification& verification, const Retry& retry) {
  constexpr int kMostRetries = 6;
  Promises promises(std::move(graph), numerics);
  if (!promises.rule_out(failure, verification)) return {};
  // A GPU runs nothing more after a fault.
  if (!retry || (!verification.checks_accesses() &&
                 std::ranges::count(failure.findings, "fault", &Finding::kind) != 0)) {
    return "these inputs have " + promises.text(verification.is_callable());
  }
  for (int retries = 0; retries < kMostRetries; ++retries) {
    const Attempt attempt = retry(promises.graph(), promises.numerics());
    if (!attempt.failure) return "it fails only on " + promises.text(verification.is_callable());
    if (!promises.rule_out(*attempt.failure, verification)) break;
  }
  return {};
}

}  // namespace kw
