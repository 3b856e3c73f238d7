#include "harness/correctness/verify/verification.h"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>
#include <string_view>

#include "harness/correctness/verify/callable_failure.h"
#include "harness/correctness/verify/memory_checks.h"
#include "harness/oracle/inputs/decisions.h"
#include "ops/expand.h"

namespace kw {
namespace {

Finding describe_mismatches(const OutputComparison& output) {
  std::string message = fmt::format("{} of the {} elements of '{}' are wrong", output.mismatches,
                                    output.elements, output.name);
  for (const Mismatch& wrong : output.first_mismatches) {
    message += fmt::format("\n{}{}: got {}, wanted {}, bound {:.3g}", output.name,
                           format_list(wrong.index), to_string(wrong.got), to_string(wrong.wanted),
                           wrong.bound);
  }
  return {"mismatch", std::move(message)};
}

bool are_mismatches(const std::vector<Finding>& findings) {
  return std::ranges::count(findings, "mismatch", &Finding::kind) == std::ssize(findings);
}

bool decides(const InputFamily& family) {
  return family.use == FamilyUse::always || family.use == FamilyUse::to_decide;
}

/// Sound rearrangements of a formula change the sign of a zero, but a lone op has none.
bool is_lone_op(const Graph& graph) {
  return std::ranges::count_if(graph.nodes, [](const Node& node) {
           return !node.operands.empty() && node.op->kind != OpKind::view && !node.is(OpCode::cast);
         }) <= 1;
}

}  // namespace

bool FailedRound::has_only_mismatches() const { return are_mismatches(findings); }

/// The state of one attempt.
class Verification::Rounds {
 public:
  Rounds(Verification& owner, const Graph& graph, const Numerics& numerics)
      : owner_(owner),
        program_(owner.program_),
        buffers_(owner.buffers_),
        graph_(graph),
        numerics_(numerics),
        is_lone_op_(is_lone_op(expand_composites(graph))),
        decisions_(graph),
        inputs_(allocate_inputs(graph)),
        outputs_(allocate_outputs(graph)) {
    attempt_.has_changed.resize(outputs_.size());
  }

  Attempt run(std::span<const PlannedFamily> families) && {
    bool sought_decisions = false;
    for (const auto& [family, seed] : families) {
      const int rounds = run_family(family, seed);
      if (rounds == 0) continue;
      attempt_.families.emplace_back(family.name, rounds);
      if (attempt_.failure) return std::move(attempt_);
      if (!family.caveat.empty()) attempt_.left_out.push_back(family.caveat);
      sought_decisions |= family.seeks_decisions;
    }
    if (sought_decisions)
      std::ranges::move(decisions_.gaps(), std::back_inserter(attempt_.left_out));
    return std::move(attempt_);
  }

 private:
  /// Returns the number of rounds that ran.
  int run_family(const InputFamily& family, std::uint64_t seed) {
    int round = 0;
    accesses_ = 0;
    while (round < family.rounds && (family.use != FamilyUse::to_decide || !all_decided())) {
      if (accesses_ > family.most_accesses && !decides(family) && !owner_.settings_.thorough) {
        attempt_.left_out.push_back(fmt::format(
            "the last {} rounds of {}, which --thorough runs: the kernel is slow to emulate",
            family.rounds - round, family.name));
        break;
      }
      place_ = fmt::format("the '{}' inputs, round {} of {}, seed {}", family.name, round + 1,
                           family.rounds, owner_.settings_.seed);
      announce("making");
      family.fill(inputs_, round, seed);
      std::vector<Finding> findings;
      try {
        run_round(family, round++, findings);
      } catch (const CallableFailure& failure) {
        findings.push_back({failure.kind, failure.what()});
      } catch (const ExecutionError& error) {
        findings.push_back({"fault", error.what()});
      }
      if (findings.empty()) {
        if (family.seeks_decisions) decisions_.observe(inputs_);
        continue;
      }
      if (family.use == FamilyUse::to_warn && numerics_.foreign && are_mismatches(findings)) {
        attempt_.warnings.push_back(fmt::format("on {}, {}", place_, findings[0].message));
      } else {
        attempt_.failure = {std::move(findings), family.name,         place_,
                            std::move(inputs_),  std::move(outputs_), zero_signs_for(family)};
      }
      break;
    }
    return round;
  }

  void announce(std::string_view step) const {
    const auto& on_step = owner_.settings_.on_step;
    if (on_step) on_step(fmt::format("{} {}", step, place_));
  }

  ZeroSigns zero_signs_for(const InputFamily& family) const {
    const bool count = !numerics_.foreign || (is_lone_op_ && !family.blurs_zero_signs);
    return count ? ZeroSigns::count : ZeroSigns::ignored;
  }

  bool all_decided() const {
    return std::ranges::all_of(attempt_.totals,
                               [](const auto& total) { return total.undecided.empty(); });
  }

  void run_round(const InputFamily& family, int round, std::vector<Finding>& findings) {
    announce("running the kernel on");
    buffers_.upload(inputs_);
    const CheckReport checks = buffers_.run();
    findings = checks.failures;
    accesses_ += checks.accesses;
    note_warnings(checks.warnings);
    if (!checks.finished) return;
    compare_outputs(family, findings);
    const std::size_t mismatches = findings.size() - checks.failures.size();
    check_surroundings(program_, buffers_, findings);
    // These move every tensor again, and what they find hardly depends on the values.
    const bool essential = round == 0 && family.use == FamilyUse::always;
    // A callable's own code is not watched, and may change an input only for some values.
    if (essential || program_.callable)
      check_inputs_unchanged(program_, buffers_, inputs_, findings);
    // After damage to its memory a second run means nothing, and may never end.
    if (essential && findings.size() == mismatches) run_again(family, findings);
    if (round > 1 || !findings.empty()) return;
    const auto judge_other_bits = [&](std::vector<Finding>& found) {
      attempt_.runs_differ = true;
      compare_outputs(family, found);
    };
    owner_.orders_.run(checks, essential, outputs_, judge_other_bits, findings);
  }

  /// Those of the first round that has any, since the next would mostly repeat them.
  void note_warnings(const std::vector<Finding>& warnings) {
    if (has_warned_) return;
    has_warned_ = !warnings.empty();
    for (const Finding& warning : warnings) {
      attempt_.warnings.push_back(fmt::format("{}: {}", warning.kind, warning.message));
    }
  }

  void run_again(const InputFamily& family, std::vector<Finding>& findings) {
    announce("running the kernel a second time on");
    const bool right_at_first = findings.empty();
    check_second_run(program_, buffers_, outputs_, findings);
    if (numerics_.foreign && std::erase_if(findings, [](const Finding& finding) {
                               return finding.kind == "nondeterministic";
                             }) != 0) {
      attempt_.runs_differ = true;
      if (right_at_first) compare_outputs(family, findings);
    }
    check_surroundings(program_, buffers_, findings);
  }

  void compare_outputs(const InputFamily& family, std::vector<Finding>& findings) {
    buffers_.download(outputs_);
    announce("computing the reference for");
    std::vector<OutputComparison> comparisons = compare_with_reference(
        graph_, inputs_, outputs_, numerics_, program_.target.dialect, zero_signs_for(family));
    for (const OutputComparison& output : comparisons) {
      if (output.mismatches != 0) findings.push_back(describe_mismatches(output));
    }
    note_changes();
    if (!decides(family)) return;
    std::vector<OutputComparison>& totals = attempt_.totals;
    if (totals.empty()) {
      totals = std::move(comparisons);
      return;
    }
    for (std::size_t i = 0; i < totals.size(); ++i) totals[i].merge(comparisons[i]);
  }

  void note_changes() {
    for (std::size_t i = 0; i < outputs_.size(); ++i) {
      if (attempt_.has_changed[i]) continue;
      const std::span<const std::byte> bytes = outputs_[i].bytes();
      const std::size_t digest = std::hash<std::string_view>()(
          {reinterpret_cast<const char*>(bytes.data()), bytes.size()});
      if (first_digests_.size() == i) first_digests_.push_back(digest);
      attempt_.has_changed[i] = digest != first_digests_[i];
    }
  }

  Verification& owner_;
  const Program& program_;
  ProgramBuffers& buffers_;
  const Graph& graph_;
  const Numerics& numerics_;
  bool is_lone_op_;
  DecisionCoverage decisions_;
  std::vector<HostTensor> inputs_;
  std::vector<HostTensor> outputs_;
  std::vector<std::size_t> first_digests_;
  Attempt attempt_;
  bool has_warned_ = false;
  /// Of the family in hand.
  std::uint64_t accesses_ = 0;
  /// The round in hand, in words.
  std::string place_;
};

Verification::Verification(const Graph& graph, const LoadedProgram& loaded,
                           const VerifySettings& settings)
    : graph_(graph),
      program_(loaded.program()),
      settings_(settings),
      buffers_(loaded, graph),
      orders_(program_, buffers_, settings),
      checks_accesses_(buffers_.start_checking(graph)) {}

Attempt Verification::run(const Graph& graph, const Numerics& numerics,
                          std::span<const PlannedFamily> families) {
  return Rounds(*this, graph, numerics).run(families);
}

bool Verification::admits(const FailedRound& round, const Numerics& numerics) const {
  return round.has_only_mismatches() &&
         std::ranges::all_of(compare_with_reference(graph_, round.inputs, round.outputs, numerics,
                                                    program_.target.dialect, round.zero_signs),
                             [](const OutputComparison& output) { return output.mismatches == 0; });
}

}  // namespace kw
