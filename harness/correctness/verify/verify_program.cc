#include "harness/correctness/verify/verify_program.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "harness/correctness/verify/agenda.h"
#include "harness/correctness/verify/remedies.h"
#include "harness/correctness/verify/source_coverage.h"
#include "harness/correctness/verify/verification.h"
#include "harness/device/memory_needs.h"
#include "harness/oracle/inputs/constants.h"
#include "harness/oracle/tensor_files/tensor_files.h"
#include "harness/results/report.h"

namespace kw {
namespace {

/// Runs the agenda. A kernel that is wrong only by the rounding of a sum's parts gets another
/// attempt, with that rounding allowed, if it shows the rounding where nothing else can cause it:
/// on rows so sparse that a lost term, or a narrow accumulator, would be far outside the wider
/// bound. The others keep their exact sums.
Attempt run_agenda(Verification& verification, const Graph& graph, Numerics& numerics,
                   Agenda agenda) {
  if (numerics.rounded_parts && agenda.few_terms) agenda.families.push_back(*agenda.few_terms);
  Attempt attempt = verification.run(graph, numerics, agenda.families);
  Numerics wider = numerics;
  wider.rounded_parts = true;
  const auto is_only_rounding = [&](const Attempt& strict) {
    return strict.failure && verification.admits(*strict.failure, wider);
  };
  if (numerics.foreign && !numerics.rounded_parts && is_only_rounding(attempt) &&
      (!agenda.few_terms ||
       is_only_rounding(verification.run(graph, numerics, {&*agenda.few_terms, 1})))) {
    numerics = wider;
    return run_agenda(verification, graph, numerics, std::move(agenda));
  }
  attempt.left_out.insert(attempt.left_out.begin(), agenda.left_out.begin(), agenda.left_out.end());
  return attempt;
}

void save_inputs(const Graph& graph, const FailedRound& failure, const std::string& parent,
                 StageResult& result) {
  const std::string folder = parent + (parent.ends_with('/') ? "" : "/") + graph.name;
  try {
    write_inputs(graph, failure.inputs, folder);
    result.notes.push_back(fmt::format("saved them in '{}', for --inputs", folder));
    result.details["saved_inputs"] = folder;
  } catch (const Error& error) {
    result.notes.push_back(fmt::format("could not save them: {}", error.what()));
  }
}

void list_families(const Attempt& attempt, StageResult& result) {
  JsonList tried;
  for (const auto& [name, rounds] : attempt.families) {
    result.summary += (tried.empty() ? "" : ", ") + name;
    if (rounds > 1) result.summary += fmt::format(" ({})", rounds);
    tried.push_back({{"name", name}, {"rounds", rounds}});
  }
  result.details["families"] = std::move(tried);
}

/// A kernel that stores constants would have passed for such an output.
void doubt_unchanged_outputs(const Graph& graph, const GivenInputs& given, const Attempt& attempt,
                             StageResult& result) {
  const std::vector<bool> constant = find_constant_outputs(graph, given);
  for (std::size_t i = 0; i < graph.outputs.size(); ++i) {
    if (attempt.has_changed[i] || constant[i]) continue;
    result.status = Status::inconclusive;
    result.findings.push_back(
        {"unchanged", fmt::format("'{}' was the same on every input tried, so a kernel that "
                                  "ignores its inputs would pass; "
                                  "give inputs on which it changes with --inputs",
                                  graph.outputs[i].name)});
  }
}

void name_tolerances(const Numerics& numerics, StageResult& result) {
  if (numerics.rtol != 0) result.summary += fmt::format(", with rtol={}", numerics.rtol);
  if (numerics.atol != 0) result.summary += fmt::format(", with atol={}", numerics.atol);
  if (numerics.rounded_parts) {
    result.notes.emplace_back(
        "the kernel rounds the parts of a sum before it adds them, and the bounds allow for that");
  }
}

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
void state_coverage(const Attempt& attempt, const Verification& verification,
                    const VerifySettings& settings, StageResult& result) {
  const bool runs_differ = attempt.runs_differ;
  std::vector<std::string> left_out = attempt.left_out;
  SourceCoverage coverage = verification.source_coverage();
  if (settings.coverage != nullptr) {
    settings.coverage->add(coverage);
    coverage = *settings.coverage;
  }
  state_source_coverage(coverage, left_out);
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
  Verification verification(graph, loaded, settings);
  Numerics numerics = program.numerics;
  const GivenInputs given = agenda.given;
  const Attempt attempt = run_agenda(verification, graph, numerics, std::move(agenda));

  result.details["quick"] = settings.quick;
  list_families(attempt, result);
  for (const std::string& warning : attempt.warnings) result.notes.push_back("warning: " + warning);
  if (const std::optional<FailedRound>& failure = attempt.failure) {
    for (const Finding& finding : failure->findings) result.fail(finding.kind, finding.message);
    hint_at_fast_math(verification.source_coverage(), graph, program, failure->inputs,
                      failure->outputs, result);
    result.notes.push_back("found by " + failure->place);
    result.details["family"] = failure->family;
    if (!settings.save.empty()) save_inputs(graph, *failure, settings.save, result);
    if (numerics.foreign && settings.inputs.empty()) {
      const Retry retry = [&](const Graph& narrower, Numerics assumed) {
        return run_agenda(verification, narrower, assumed,
                          make_agenda(narrower, program, settings));
      };
      // Only all the families can show that nothing else fails.
      const bool is_complete = !settings.quick && settings.without.empty();
      const std::string remedies =
          find_remedies(graph, numerics, *failure, verification, is_complete ? retry : nullptr);
      if (!remedies.empty()) result.findings.front().message += '\n' + remedies;
    }
  } else {
    state_coverage(attempt, verification, settings, result);
    give_verdict(graph, attempt.totals, result);
    name_tolerances(numerics, result);
    if (!settings.quick) doubt_unchanged_outputs(graph, given, attempt, result);
  }
  if (settings.quick) result.summary = "quick check only: " + result.summary;
  return result;
}

}  // namespace kw
