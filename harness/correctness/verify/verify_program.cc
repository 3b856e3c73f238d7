#include "harness/correctness/verify/verify_program.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "harness/correctness/verify/agenda.h"
#include "harness/correctness/verify/memory_checks.h"
#include "harness/correctness/verify/orders.h"
#include "harness/correctness/verify/source_coverage.h"
#include "harness/device/memory_needs.h"
#include "harness/oracle/reference/reference.h"
#include "harness/oracle/tensor_files/tensor_files.h"
#include "harness/results/report.h"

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

/// One program with its memory, which every round uses again.
class Verification {
 public:
  Verification(const Graph& graph, const LoadedProgram& loaded, const VerifySettings& settings,
               StageResult& result)
      : graph_(graph),
        program_(loaded.program()),
        settings_(settings),
        result_(result),
        buffers_(loaded, graph),
        orders_(program_, buffers_, settings),
        inputs_(allocate_inputs(graph)),
        outputs_(allocate_outputs(graph)),
        checks_accesses_(buffers_.start_checking(graph)) {}

  /// Returns the number of rounds that ran.
  int run_family(const InputFamily& family, std::uint64_t seed) {
    int round = 0;
    while (round < family.rounds && result_.passed() &&
           (family.use != FamilyUse::to_decide || !all_decided())) {
      place_ = fmt::format("the '{}' inputs, round {} of {}, seed {}", family.name, round + 1,
                           family.rounds, settings_.seed);
      announce("making");
      family.fill(inputs_, round, seed);
      std::vector<Finding> findings;
      try {
        run_round(family, round++, findings);
      } catch (const ExecutionError& error) {
        findings.push_back({"fault", error.what()});
      }
      if (findings.empty()) continue;
      report(family, std::move(findings));
      break;
    }
    return round;
  }

  /// Over the rounds that can decide an element.
  const std::vector<OutputComparison>& totals() const { return totals_; }
  bool checks_accesses() const { return checks_accesses_; }
  int other_orders() const { return orders_.runs(); }
  SourceCoverage source_coverage() const { return buffers_.coverage(); }
  bool runs_differ() const { return runs_differ_; }

 private:
  void announce(std::string_view step) const {
    if (settings_.on_step) settings_.on_step(fmt::format("{} {}", step, place_));
  }

  bool all_decided() const {
    return std::ranges::all_of(totals_, [](const auto& total) { return total.undecided.empty(); });
  }

  void run_round(const InputFamily& family, int round, std::vector<Finding>& findings) {
    announce("running the kernel on");
    buffers_.upload(inputs_);
    const CheckReport checks = buffers_.run();
    findings = checks.failures;
    note_warnings(checks.warnings);
    if (!checks.finished) return;
    compare_outputs(family, findings);
    const std::size_t mismatches = findings.size() - checks.failures.size();
    check_surroundings(program_, buffers_, findings);
    // These move every tensor again, and what they find hardly depends on the values.
    const bool essential = round == 0 && family.use == FamilyUse::always;
    if (essential) check_inputs_unchanged(program_, buffers_, inputs_, findings);
    // After damage to its memory a second run means nothing, and may never end.
    if (essential && findings.size() == mismatches) run_again(family, findings);
    if (round > 1 || !findings.empty()) return;
    const auto judge_other_bits = [&](std::vector<Finding>& found) {
      runs_differ_ = true;
      compare_outputs(family, found);
    };
    orders_.run(checks, essential, outputs_, judge_other_bits, findings);
  }

  /// Those of the first round that has any, since the next would mostly repeat them.
  void note_warnings(const std::vector<Finding>& warnings) {
    if (has_warned_) return;
    has_warned_ = !warnings.empty();
    for (const Finding& warning : warnings) {
      result_.notes.push_back(fmt::format("warning: {}: {}", warning.kind, warning.message));
    }
  }

  void run_again(const InputFamily& family, std::vector<Finding>& findings) {
    announce("running the kernel a second time on");
    const bool right_at_first = findings.empty();
    check_second_run(program_, buffers_, outputs_, findings);
    if (program_.numerics.foreign && std::erase_if(findings, [](const Finding& finding) {
                                       return finding.kind == "nondeterministic";
                                     }) != 0) {
      runs_differ_ = true;
      if (right_at_first) compare_outputs(family, findings);
    }
    check_surroundings(program_, buffers_, findings);
  }

  void compare_outputs(const InputFamily& family, std::vector<Finding>& findings) {
    buffers_.download(outputs_);
    announce("computing the reference for");
    std::vector<OutputComparison> comparisons = compare_with_reference(
        graph_, inputs_, outputs_, program_.numerics, program_.target.dialect);
    for (const OutputComparison& output : comparisons) {
      if (output.mismatches != 0) findings.push_back(describe_mismatches(output));
    }
    if (family.use == FamilyUse::to_probe || family.use == FamilyUse::to_warn) return;
    if (totals_.empty()) {
      totals_ = std::move(comparisons);
      return;
    }
    for (std::size_t i = 0; i < totals_.size(); ++i) totals_[i].merge(comparisons[i]);
  }

  void report(const InputFamily& family, std::vector<Finding> findings) {
    if (family.use == FamilyUse::to_warn && program_.numerics.foreign &&
        std::ranges::count(findings, "mismatch", &Finding::kind) == std::ssize(findings)) {
      result_.notes.push_back(fmt::format("warning: on {}, {}", place_, findings[0].message));
      return;
    }
    for (Finding& finding : findings) {
      result_.fail(std::move(finding.kind), std::move(finding.message));
    }
    hint_at_fast_math(buffers_.coverage(), graph_, program_, inputs_, outputs_, result_);
    result_.notes.push_back("found by " + place_);
    result_.details["family"] = family.name;
    if (!settings_.save.empty()) save_inputs();
  }

  void save_inputs() {
    const std::string folder =
        settings_.save + (settings_.save.ends_with('/') ? "" : "/") + graph_.name;
    try {
      write_inputs(graph_, inputs_, folder);
      result_.notes.push_back(fmt::format("saved them in '{}', for --inputs", folder));
      result_.details["saved_inputs"] = folder;
    } catch (const Error& error) {
      result_.notes.push_back(fmt::format("could not save them: {}", error.what()));
    }
  }

  const Graph& graph_;
  const Program& program_;
  const VerifySettings& settings_;
  StageResult& result_;
  ProgramBuffers buffers_;
  OtherOrders orders_;
  std::vector<HostTensor> inputs_;
  std::vector<HostTensor> outputs_;
  bool checks_accesses_;
  bool has_warned_ = false;
  std::vector<OutputComparison> totals_;
  /// The round in hand, in words.
  std::string place_;
  bool runs_differ_ = false;
};

void give_verdict(const Graph& graph, const std::vector<OutputComparison>& totals,
                  StageResult& result) {
  double worst_ratio = 0;
  for (std::size_t i = 0; i < totals.size(); ++i) {
    const OutputComparison& output = totals[i];
    worst_ratio = std::max(worst_ratio, output.worst_ratio);
    if (output.undecided.empty()) continue;
    const Shape& shape = graph.nodes[graph.outputs[i].node].type.shape;
    result.status = Status::inconclusive;
    result.findings.push_back(
        {"undecided",
         fmt::format(
             "on every input tried, the error bound of {} of the {} elements of '{}' is too "
             "wide to tell right from wrong; the first is {}{}",
             output.undecided.count(), output.elements, output.name, output.name,
             format_list(unflatten(*output.undecided.first(), shape)))});
  }
  result.details["worst_error_ratio"] = worst_ratio;
  result.summary += fmt::format("; worst error {:.2f} of its bound", worst_ratio);
}

/// For a kernel that went through every round.
void state_coverage(std::vector<std::string> left_out, const Verification& verification,
                    StageResult& result) {
  const bool runs_differ = verification.runs_differ();
  state_source_coverage(verification.source_coverage(), left_out, result);
  for (const std::string& gap : left_out) result.notes.push_back("not checked: " + gap);
  std::vector<std::string> checked{"every output element is written, and within its bound",
                                   "inputs, guard zones and counters are as they must be"};
  if (runs_differ) {
    result.notes.emplace_back(
        "warning: a second run gave other bits, also within the bounds, as float atomics do");
  } else {
    checked.emplace_back("a second run gives the same bits");
  }
  if (!verification.checks_accesses()) {
    left_out.emplace_back("races and stray reads that change no value, which the emulator finds");
  } else {
    checked.emplace_back("no race, stray access, divergent barrier or use of an undefined value");
    left_out.emplace_back("the vendor's compiler and the GPU's own arithmetic");
  }
  if (const int orders = verification.other_orders(); orders != 0) {
    checked.push_back(fmt::format("{} runs with the blocks and warps in other orders", orders));
  }
  result.details["deterministic"] = !runs_differ;
  result.details["checked"] = message_list(checked);
  result.details["not_checked"] = message_list(left_out);
}

}  // namespace

StageResult verify_program(const Graph& graph, const Program& program, DeviceBackend& device,
                           const VerifySettings& settings) {
  StageResult result = begin_result(graph.name, "verify", ran_on(device.info()));
  require_memory(program, device.info(), input_bytes(graph) + output_bytes(graph));
  Agenda agenda = make_agenda(graph, program, settings);
  const LoadedProgram loaded(device, program);
  Verification verification(graph, loaded, settings, result);

  JsonList tried;
  for (const auto& [family, seed] : agenda.families) {
    const int rounds = verification.run_family(family, seed);
    if (rounds == 0) continue;
    result.summary += (tried.empty() ? "" : ", ") + family.name;
    if (rounds > 1) result.summary += fmt::format(" ({})", rounds);
    tried.push_back({{"name", family.name}, {"rounds", rounds}});
    if (!family.caveat.empty()) agenda.left_out.push_back(family.caveat);
  }
  result.details["quick"] = settings.quick;
  result.details["families"] = std::move(tried);
  if (result.passed()) {
    state_coverage(std::move(agenda.left_out), verification, result);
    give_verdict(graph, verification.totals(), result);
  }
  if (settings.quick) result.summary = "quick check only: " + result.summary;
  return result;
}

}  // namespace kw
