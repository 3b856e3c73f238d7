#include "harness/timing/tune/tune_on_workers.h"

#include <algorithm>

#include "harness/results/errors.h"

namespace kw {

StageResult tune_on_workers(const Graph& graph, WorkerRunner& runner, TuneOptions options,
                            std::vector<std::string>& journals) {
  constexpr double kAsGoodAsForever = 1e9;
  options.search.budget_seconds = std::min(options.search.budget_seconds, kAsGoodAsForever);
  options.conditions = runner.conditions();
  StageResult result = begin_result(graph.name, "tune", RanOn::none);
  std::string journal;
  try {
    options.space.codegen.target = runner.begin(graph);
    if (!options.database.empty()) journal = journal_path(graph, options);
    result = tune_kernel(graph, runner, options);
    result.ran_on = runner.ran_on();
  } catch (const Error&) {
    add_current_error(result);
  }
  // A search that a full disk or a lost GPU has cut short is worth taking up.
  if (!journal.empty() && (result.status != Status::skipped || !journal_has_trials(journal))) {
    journals.push_back(journal);
  }
  return result;
}

}  // namespace kw
