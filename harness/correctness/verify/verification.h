#pragma once

#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "harness/correctness/verify/agenda.h"
#include "harness/correctness/verify/orders.h"
#include "harness/oracle/reference/reference.h"
#include "harness/run/program_buffers.h"

namespace kw {

/// The first round that a kernel got wrong.
struct FailedRound {
  std::vector<Finding> findings;
  std::string family;
  /// The round, in words.
  std::string place;
  std::vector<HostTensor> inputs;
  /// They mean something only if every finding is a mismatch.
  std::vector<HostTensor> outputs;
  ZeroSigns zero_signs = ZeroSigns::count;

  bool has_only_mismatches() const;
};

/// What came of going through one agenda.
struct Attempt {
  std::optional<FailedRound> failure;
  /// The families that ran, with their rounds.
  std::vector<std::pair<std::string, int>> families;
  std::vector<std::string> warnings;
  std::vector<std::string> left_out;
  /// For each output, over the rounds that can decide an element.
  std::vector<OutputComparison> totals;
  /// For each output, whether two rounds gave it different bits.
  std::vector<bool> has_changed;
  bool runs_differ = false;
};

/// One program with its memory, which every round uses again.
class Verification {
 public:
  Verification(const Graph& graph, const LoadedProgram& loaded, const VerifySettings& settings);

  /// Runs the families up to the first failure. `graph` is the program's, but for its contracts.
  Attempt run(const Graph& graph, const Numerics& numerics,
              std::span<const PlannedFamily> families);
  /// Whether other numerics would make the failed round's outputs right.
  bool admits(const FailedRound& round, const Numerics& numerics) const;

  bool checks_accesses() const { return checks_accesses_; }
  bool is_callable() const { return program_.callable != nullptr; }
  int other_orders() const { return orders_.runs(); }
  SourceCoverage source_coverage() const { return buffers_.coverage(); }

 private:
  class Rounds;

  const Graph& graph_;
  const Program& program_;
  const VerifySettings& settings_;
  ProgramBuffers buffers_;
  OtherOrders orders_;
  bool checks_accesses_;
};

}  // namespace kw
