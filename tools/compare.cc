#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <exception>
#include <map>
#include <utility>

#include "codegen/schedule/schedule.h"
#include "harness/database/database.h"
#include "harness/results/report.h"
#include "harness/timing/bench/bench_result.h"
#include "harness/timing/compare/compare_runs.h"
#include "harness/timing/compare/compare_stage.h"
#include "support/command_line.h"
#include "support/text.h"
#include "tools/claims.h"
#include "tools/flags.h"
#include "tools/output.h"
#include "tools/sweep.h"

DEFINE_string(threshold, "1", "the change that counts as different, in percent");
DEFINE_string(metric, "span", "span: from first start to last end; kernel: without the gaps");
DEFINE_string(drift, "0.5", "for result files: how far two runs may differ anyway, in percent");
DEFINE_string(new_schedule, "", "knobs to override on the new side, after --schedule");
DEFINE_string(new_set, "", "params for the new side, after --set");
DEFINE_string(new_db, "", "a tuning database for the new side, in place of --db");
DEFINE_bool(new_generated, false, "use generated code on the new side");
DEFINE_bool(bisect, false, "exit with 0, 1 for slower, or else 125, as git bisect run wants");

namespace kw::cli {
namespace {

using Names = std::vector<std::string_view>;

/// Those that the worker reads, and the others that only an interleaved run takes.
const Names kStageFlags = {"threshold", "metric", "samples", "max-time",
                           "throttle",  "timer",  "block",   "no-verify"};
const Names kNewSideFlags = {"new-schedule", "new-set", "new-db", "new-generated"};
const Names kKernelFlags = {"kernel", "generated",       "set",      "axis",
                            "device", "target",          "schedule", "db",
                            "math",   "batch-invariant", "seed",     "timeout"};

Names concatenated(std::initializer_list<Names> lists) {
  Names all;
  for (const Names& list : lists) all.insert(all.end(), list.begin(), list.end());
  return all;
}

std::vector<StageResult> compare_files(Files files) {
  refuse_flags(
      concatenated({kKernelFlags, kNewSideFlags, {kStageFlags.begin() + 2, kStageFlags.end()}}),
      "is for .kw files; result files are compared as they are");
  const CompareOptions options = read_compare_flags(given_flags({"threshold", "metric", "drift"}));
  for (const std::string& side : files) {
    for (const std::string& path : result_files_at(side)) file_claims().read(path);
  }
  const std::vector<RecordedRun> old_runs = read_recorded_runs(files[0], options.metric);
  const std::vector<RecordedRun> new_runs = read_recorded_runs(files[1], options.metric);
  RunComparison comparison = compare_runs(old_runs, new_runs, options);
  for (const StageResult& result : comparison.results) tell(to_string(result));
  for (const std::string& row : comparison.added) tell("Only on the new side: " + row + '\n');
  write_json(report_json({{"kind", "none"}}, comparison.results));
  return std::move(comparison.results);
}

/// The states of the new side, by their kernel and state.
using NewSide = std::map<std::string, SelectedKernel>;

std::string key_of(const SelectedKernel& state) {
  return state.graph.name + "@" + state.state_name();
}

/// Throws InputError unless each state of the old side has its counterpart.
void pair_up(std::vector<SelectedKernel>& states, const NewSide& counterparts) {
  for (SelectedKernel& state : states) {
    const auto found = counterparts.find(key_of(state));
    if (found == counterparts.end()) {
      throw InputError(
          fmt::format("the new side has no kernel '{}'{}; --kernel picks which to compare",
                      state.graph.name, state.state.empty() ? "" : " with those axes"));
    }
    const SelectedKernel& other = found->second;
    if (other.graph.implementation && !FLAGS_new_schedule.empty()) {
      throw InputError(fmt::format(
          "--new-schedule cannot change '{}', which has an implement block; add --new-generated",
          other.graph.name));
    }
    if (state.skip_reason.empty()) state.skip_reason = other.skip_reason;
  }
}

std::vector<StageResult> compare_kernels(Files files) {
  refuse_flags({"drift"}, "is for result files; an interleaved run has none");
  if (files.size() == 1 && given_flags(kNewSideFlags).empty()) {
    throw InputError(
        "name a second file, or say what is new: --new-schedule, --new-set, --new-db or "
        "--new-generated");
  }
  const Settings settings = given_flags(kStageFlags);
  const TimingOptions timing = read_timing_flags(settings);
  const CompareOptions options = read_compare_flags(settings);
  parse_overrides(FLAGS_new_schedule);
  if (!FLAGS_new_db.empty()) read_database(FLAGS_new_db);
  Params new_params = params_flag();
  std::ranges::move(parse_assignments(FLAGS_new_set, "--new-set"), std::back_inserter(new_params));

  std::vector<SelectedKernel> states =
      select_states(files.first(1), params_flag(), FLAGS_generated);
  NewSide new_side;
  for (const SelectedKernel& other :
       select_states(files.last(1), new_params, FLAGS_generated || FLAGS_new_generated))
    new_side.emplace(key_of(other), other);
  pair_up(states, new_side);
  const std::string arguments = seed_argument() + as_arguments(given_flags(kNewSideFlags)) +
                                as_arguments(settings) +
                                (files.size() == 2 ? " -- " + shell_quoted(files[1]) : "");
  const auto job_of = [&](const SelectedKernel& state) {
    KernelRequest other = request_for(new_side.at(key_of(state)));
    other.schedule = joined_lists(other.schedule, FLAGS_new_schedule);
    if (!FLAGS_new_db.empty()) other.database = FLAGS_new_db;
    return CompareRequest{request_for(state), std::move(other), timing, options, FLAGS_seed};
  };
  return run_cases(states, device_placement(), arguments, job_of).results;
}

std::vector<StageResult> compare_sides(Files files) {
  const auto sources =
      std::ranges::count_if(files, [](const std::string& file) { return file.ends_with(".kw"); });
  const bool interleaves = sources == std::ssize(files) && (sources == 1 || sources == 2);
  if (!interleaves && (sources != 0 || files.size() != 2)) {
    throw InputError("name two result files or folders, or one or two .kw files; see --help");
  }

  const std::vector<StageResult> results =
      interleaves ? compare_kernels(files) : compare_files(files);
  write_tables(comparison_table(results));
  std::string tally;
  for (const SpeedChange verdict :
       {SpeedChange::slower, SpeedChange::faster, SpeedChange::same, SpeedChange::cannot_tell}) {
    const auto count = std::ranges::count_if(results, [&](const StageResult& result) {
      return text_or_empty(result.details, "verdict") == to_string(verdict);
    });
    tally += fmt::format("{}{} {}", tally.empty() ? "" : ", ", count, to_string(verdict));
  }
  tell(tally + '\n');
  return without_skipped_states(results);
}

Exit compare(Files files) {
  if (!FLAGS_bisect) return exit_status(compare_sides(files));
  // git takes any other failure for a bad commit, but one that cannot be timed is only skipped.
  constexpr Exit kSkipCommit{125};
  try {
    const std::vector<StageResult> results = compare_sides(files);
    if (std::ranges::any_of(
            results, [](const auto& result) { return result.finding("slower") != nullptr; })) {
      return Exit::failed;
    }
    return exit_status(results) == Exit::passed ? Exit::passed : kSkipCommit;
  } catch (const std::exception& error) {
    print_error(error.what());
    return kSkipCommit;
  }
}

}  // namespace

Command compare_command() {
  return {
      .name = "compare",
      .arguments = "OLD [NEW] [FLAGS]",
      .summary = "tell whether new code is faster, slower or the same",
      .description =
          R"(Compares two files from bench --json, or two folders of them. Given .kw files, it checks both sides
and times them in turns on the same tensors, which sees smaller changes. A row is different only if
its 95% interval clears the threshold. The exit status is 1 if a row is slower, and 3 if none is but
one cannot be told.

  kernwright compare before.json after.json
  kernwright compare old.kw new.kw
  kernwright compare examples/bench/sums.kw --new-schedule unroll=8)",
      .flags = concatenated({kStageFlags,
                             {"drift", "bisect"},
                             kNewSideFlags,
                             kKernelFlags,
                             {"json", "markdown", "csv"}}),
      .run = compare,
      .flag_help = {{"samples", "pairs before the first look at their ratios (default: 80)"}}};
}

}  // namespace kw::cli
