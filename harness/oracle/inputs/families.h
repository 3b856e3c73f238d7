#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "harness/oracle/inputs/given.h"
#include "harness/oracle/reference/host_tensor.h"
#include "ir/graph.h"
#include "ir/program.h"

namespace kw {

/// When `verify` runs a family.
enum class FamilyUse : std::uint8_t {
  /// Always; under `--quick`, its first round only.
  always,
  /// Not under `--quick`, and only while an output element is undecided.
  to_decide,
  /// Not under `--quick`. It can fail a kernel, but decides no element: a right NaN says nothing
  /// of the arithmetic.
  to_probe,
  /// As `to_probe`, on values that sound algorithms treat in different ways. A wrong result of a
  /// foreign kernel is only a warning.
  to_warn,
};

/// One kind of input for one graph.
struct InputFamily {
  std::string name;
  FamilyUse use = FamilyUse::always;
  int rounds = 1;
  /// What it cannot show for this graph, for the report. Usually empty.
  std::string caveat = {};
  /// The rounds that only `thorough` adds.
  std::int64_t rounds_left_out = 0;
  /// It aims at the outcomes of the graph's decisions, so its rounds are worth observing for them.
  bool seeks_decisions = false;
  /// Its first round shows a 16-bit accumulator, so foreign code gets that under `--quick` too.
  bool shows_narrow_sums = false;
  /// Sound kernels differ in the signs of the zeros that they give on these inputs.
  bool blurs_zero_signs = false;
  /// Where the device counts a kernel's accesses, no round starts after this many, unless
  /// `thorough`. The graph does not tell how much a kernel does.
  std::uint64_t most_accesses = 1 << 23;
  /// Writes every element of `inputs`, within their contracts, as a function of the round and the
  /// seed alone.
  std::function<void(std::span<HostTensor> inputs, int round, std::uint64_t seed)> fill = {};
};

struct FamilyOptions {
  /// Their shapes say where the seams are.
  std::span<const Launch> launches = {};
  /// Every probe gets its round, however large the tensors are.
  bool thorough = false;
  /// Steering works around these. The caller still places them in every round.
  GivenInputs given = {};
};

/// Values of no special kind, within the domains of the graph's ops.
InputFamily random_family(const Graph& graph);

/// The families that suit the graph, in the order that they are to run.
std::vector<InputFamily> input_families(const Graph& graph, const FamilyOptions& options = {});

/// Whole numbers with so few in each row that a term shows in a sum even if its parts are rounded,
/// while that rounding does not amount to a term. Nothing if they make no such sum exact.
std::optional<InputFamily> few_terms_family(const Graph& graph, const FamilyOptions& options);

/// Every name that a family can have.
std::span<const std::string_view> family_names();

/// Uninitialised tensors in the layouts of the graph's inputs, and of its outputs.
std::vector<HostTensor> allocate_inputs(const Graph& graph);
std::vector<HostTensor> allocate_outputs(const Graph& graph);

}  // namespace kw
