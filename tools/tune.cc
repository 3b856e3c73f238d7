#include <fmt/core.h>

#include <algorithm>
#include <cstdio>

#include "codegen/schedule/schedule.h"
#include "harness/correctness/verify/agenda.h"
#include "harness/results/report.h"
#include "harness/timing/bench/bench_result.h"
#include "harness/timing/bench/statistics.h"
#include "harness/timing/tune/tune_on_workers.h"
#include "tools/cases.h"
#include "tools/flags.h"
#include "tools/output.h"
#include "tools/shard.h"
#include "tools/tune_axes.h"

DEFINE_double(budget, 10, "seconds of search for each kernel");
DEFINE_string(strategy, "guided", "guided, random or exhaustive");
DEFINE_bool(same_bits, false, "keep to candidates that give the default's outputs bit for bit");

DECLARE_bool(quick);
DECLARE_string(without);

namespace kw::cli {
namespace {

void check_tune_flags() {
  if (!(FLAGS_budget > 0)) {
    throw InputError(
        fmt::format("--budget is a number of seconds above 0, not '{}'", FLAGS_budget));
  }
  jobs_flag();
  check_strategy_name(FLAGS_strategy);
  parse_family_names(FLAGS_without);
  parse_overrides(FLAGS_schedule);
}

TuneOptions options_for(const SelectedKernel& kernel, const TuneAxes& axes) {
  return {.space = {.codegen = {{}, math_flag(), FLAGS_schedule},
                    .set = kernel.settings,
                    .axes = axes.of(kernel)},
          .search = {.strategy = FLAGS_strategy,
                     .budget_seconds = FLAGS_budget,
                     .seed = FLAGS_seed,
                     .same_bits = FLAGS_same_bits,
                     .say =
                         [name = kernel.graph.name](const std::string& news) {
                           std::fputs(fmt::format("  {}: {}\n", name, news).c_str(), stderr);
                         }},
          .database = FLAGS_db};
}

StageResult tune_one(const SelectedKernel& kernel, const TuneAxes& axes, WorkerRunner& runner,
                     std::vector<std::string>& journals) {
  if (!kernel.graph.implementation || !axes.of(kernel).empty()) {
    return tune_on_workers(kernel.graph, runner, options_for(kernel, axes), journals);
  }
  StageResult result = begin_result(kernel.graph.name, "tune", RanOn::none);
  result.skip("nothing_to_tune", "name the params to search with --axis, or pass --generated");
  return result;
}

void say_means(std::span<const StageResult> results) {
  const auto mean = [&](std::string_view key) { return geometric_mean(results, key).value; };
  std::vector<double> checked;
  for (const StageResult& result : results) {
    if (result.passed()) checked.push_back(result.detail<std::int64_t>("checked"));
  }
  if (checked.size() < 2) return;
  say(fmt::format(
      "{} of {} tuned, with a median of {:g} right candidates; geometric means: {:.3f} times the "
      "default's speed, efficiency {:.3f}\n",
      checked.size(), results.size(), median(checked), mean("speedup"), mean("efficiency")));
}

Exit tune(Files files) {
  check_tune_flags();
  const std::vector<SelectedKernel> kernels = select_kernels(files);
  const TuneAxes axes(files, kernels);
  // A database that cannot be read or written is best found now.
  if (!FLAGS_db.empty()) update_database(FLAGS_db, [](TuningDatabase&) {});
  WorkerRunner runner(device_placement(), math_flag(),
                      {.seed = FLAGS_seed, .quick = FLAGS_quick, .without = FLAGS_without},
                      jobs_flag(), timeout_flag());
  say(heading(runner.device()));

  std::vector<StageResult> results;
  std::vector<std::string> journals;
  for (const SelectedKernel& kernel : my_shard(kernels)) {
    StageResult& result = results.emplace_back(tune_one(kernel, axes, runner, journals));
    result.add_first({{"file", kernel.file}});
    show(result);
  }
  say_means(results);
  if (FLAGS_db.empty() && std::ranges::any_of(results, &Result::passed)) {
    say("Nothing is stored without --db.\n");
  }
  write_json(report_json(runner.device(), results));
  if (!FLAGS_db.empty() && this_shard().count > 1) {
    update_database(FLAGS_db,
                    [](TuningDatabase& database) { database.mark_finished(this_shard()); });
  }
  for (const std::string& journal : journals) discard_journal(journal);
  return exit_status(results);
}

}  // namespace

Command tune_command() {
  return {
      .name = "tune",
      .arguments = "FILE... [FLAGS]",
      .summary = "search for each kernel's fastest schedule or params, checking every candidate",
      .description =
          R"(Searches the schedules of each generated kernel, or the params of a foreign one that --axis names.
Every candidate's outputs are checked before it is timed. The winner must beat the default again,
beyond noise, and pass verify. With --db it is stored, and the same command resumes a search that
was killed. It needs a GPU.

  kernwright tune benchmarks/workloads.kw --budget 5 --db tuning.kwdb
  kernwright tune mine.kw --axis 'block=[64,128,256]' --axis 'unroll[pow2]=[0:3]' --db tuning.kwdb)",
      .flags = {"db",        "budget", "strategy", "axis",   "same-bits", "jobs", "kernel",
                "generated", "set",    "device",   "target", "schedule",  "math", "batch-invariant",
                "seed",      "quick",  "without",  "shard",  "timeout",   "json"},
      .run = tune,
      .flag_help = {{"db", "the tuning database to store the winners in; it is made if need be"}},
      .updates_database = true};
}

}  // namespace kw::cli
