#include "kernwright/tune.h"

#include <fmt/core.h>

#include "api/cpp/public_part.h"
#include "codegen/schedule/schedule.h"
#include "harness/correctness/verify/agenda.h"
#include "harness/database/tuning_key.h"
#include "harness/device/open_device.h"
#include "harness/kernels/make_program.h"
#include "harness/kernels/params.h"
#include "harness/timing/tune/tune_on_workers.h"

namespace kw {
namespace {

void check_params(const Graph& graph, const TuningOptions& options) {
  const auto file = source_of(graph);
  if (options.axes.empty() || file == nullptr) {
    throw InputError(fmt::format(
        "'{}' is foreign, so it must come from text, and `axes` must name the params to search",
        graph.name));
  }
  const Graph again = with_params(file, graph.name, {options.params.begin(), options.params.end()});
  if (implementation_digest(again) != implementation_digest(graph)) {
    throw InputError(
        fmt::format("`params` must be those that the text of '{}' was read with", graph.name));
  }
}

TuneOptions search_options(const Graph& graph, const TuningOptions& options) {
  if (!(options.budget_seconds > 0)) throw InputError("the budget is a number of seconds above 0");
  check_strategy_name(options.strategy);
  parse_family_names(options.without);
  parse_overrides(options.codegen.schedule);
  if (graph.implementation) check_params(graph, options);
  TuneOptions search{
      .space = {.codegen = {{}, options.codegen.math, options.codegen.schedule},
                .set = to_string(Settings(options.params.begin(), options.params.end()))},
      .search = {.strategy = options.strategy,
                 .budget_seconds = options.budget_seconds,
                 .seed = options.seed,
                 .same_bits = options.same_bits},
      .database = options.codegen.database};
  for (const auto& [name, values] : options.axes) {
    if (values.empty()) throw InputError(fmt::format("the axis '{}' has no values", name));
    search.space.axes.push_back({name, values});
    if (graph.implementation) continue;
    for (const std::string& value : values) parse_overrides(fmt::format("{}={}", name, value));
  }
  return search;
}

}  // namespace

TuningResult tune(const Kernel& kernel, const TuningOptions& options) {
  const Graph graph = under(kernel.graph(), options.codegen);
  const TuneOptions search = search_options(graph, options);
  StageResult tuned = begin_result(graph.name, "tune", RanOn::none);
  try {
    WorkerRunner runner({to_string(parse_device_spec(options.device)), options.target},
                        options.codegen.math,
                        {.seed = options.seed, .quick = options.quick, .without = options.without},
                        default_worker_count(), options.timeout_seconds);
    // A database that cannot be read or written is best found now.
    if (!search.database.empty()) update_database(search.database, [](TuningDatabase&) {});
    std::vector<std::string> journals;
    tuned = tune_on_workers(graph, runner, search, journals);
    for (const std::string& journal : journals) discard_journal(journal);
  } catch (const UnavailableError& error) {
    tuned.skip("unavailable", error.what());
  }
  return {public_part(tuned), text_or_empty(tuned.details, "settings"),
          find_number(tuned.details, "kernel_us").value_or(0),
          find_number(tuned.details, "speedup").value_or(0)};
}

}  // namespace kw
