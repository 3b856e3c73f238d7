#include "harness/timing/compare/compare_runs.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <tuple>
#include <utility>

#include "harness/timing/bench/bench_result.h"

namespace kw {
namespace {

/// With fewer runs on a side, their spread says too little, and the drift is assumed.
constexpr std::size_t kRunsToSeeDrift = 3;

using Runs = std::vector<const RecordedRun*>;

struct Row {
  Runs old_runs;
  Runs new_runs;
};

/// The kernels that one side has from more than one file.
std::set<std::string> ambiguous_kernels(std::span<const RecordedRun> runs) {
  std::map<std::string, std::string> files;
  std::set<std::string> kernels;
  for (const RecordedRun& run : runs) {
    if (files.emplace(run.kernel, run.file).first->second != run.file) kernels.insert(run.kernel);
  }
  return kernels;
}

std::vector<Row> match(std::span<const RecordedRun> old_runs,
                       std::span<const RecordedRun> new_runs) {
  std::set<std::string> ambiguous = ambiguous_kernels(old_runs);
  ambiguous.merge(ambiguous_kernels(new_runs));
  std::vector<Row> rows;
  std::map<std::tuple<std::string, std::string, std::string>, std::size_t> places;
  const auto row_of = [&](const RecordedRun& run) -> Row& {
    const auto [place, is_new] = places.try_emplace({ambiguous.contains(run.kernel) ? run.file : "",
                                                     run.kernel, text_or_empty(run.state, "state")},
                                                    rows.size());
    if (is_new) rows.emplace_back();
    return rows[place->second];
  };
  for (const RecordedRun& run : old_runs) row_of(run).old_runs.push_back(&run);
  for (const RecordedRun& run : new_runs) row_of(run).new_runs.push_back(&run);
  return rows;
}

/// Of the logarithm of the time. The error is what one run claims or what several show, whichever
/// is more.
Estimate log_time(const Runs& runs) {
  std::vector<double> logs;
  Estimate within{.degrees_of_freedom = runs[0]->us->degrees_of_freedom};
  for (const RecordedRun* run : runs) {
    logs.push_back(std::log(run->us->value));
    within.standard_error =
        std::hypot(within.standard_error, run->us->standard_error / run->us->value / runs.size());
    within.degrees_of_freedom = std::min(within.degrees_of_freedom, run->us->degrees_of_freedom);
  }
  Estimate between = estimate_mean(logs);
  between.standard_error = std::max(between.standard_error, within.standard_error);
  if (runs.size() < kRunsToSeeDrift) between.degrees_of_freedom = within.degrees_of_freedom;
  return between;
}

double typical_clock(const Runs& runs) {
  std::vector<double> clocks;
  for (const RecordedRun* run : runs) clocks.push_back(run->clock_mhz);
  return median(std::move(clocks));
}

void compare_times(const Row& row, const CompareOptions& options, StageResult& result) {
  const Estimate before = log_time(row.old_runs);
  const Estimate after = log_time(row.new_runs);
  const Estimate change = difference(after, before);
  const bool repeated = std::min(row.old_runs.size(), row.new_runs.size()) >= kRunsToSeeDrift;
  double drift = repeated ? 0 : options.drift;

  const double old_clock = typical_clock(row.old_runs);
  const double new_clock = typical_clock(row.new_runs);
  if (row.old_runs[0]->device != row.new_runs[0]->device) {
    result.notes.push_back(fmt::format("the old side ran on {}, and the new on {}",
                                       row.old_runs[0]->device, row.new_runs[0]->device));
  } else if (old_clock > 0 && new_clock > 0) {
    // Any share of the change up to this may be the clock's doing.
    constexpr double kErrorOfClocks = 0.005;
    const double clock_change = std::abs(std::log(new_clock / old_clock));
    if (clock_change > kErrorOfClocks) {
      drift += clock_change;
      result.notes.push_back(
          fmt::format("the clock went from {:.0f} to {:.0f} MHz, which widens the interval",
                      old_clock, new_clock));
    }
  }
  const double old_us = std::exp(before.value);
  result.details.update({{"old_runs", std::ssize(row.old_runs)},
                         {"new_runs", std::ssize(row.new_runs)},
                         {"drift", drift}});
  add_comparison(
      result,
      make_comparison(old_us, std::exp(after.value), change.value,
                      change.half_width(kComparisonRisk) + drift + kUnresolvedUs / old_us),
      options);
}

/// Empty if every run has a time that can be used.
std::string obstacle(const Runs& runs, std::string_view side, const std::string& timer) {
  if (runs.empty()) return fmt::format("the {} side does not have it", side);
  for (const RecordedRun* run : runs) {
    if (run->status != Status::pass) {
      return fmt::format("its status on the {} side is '{}': {}", side, to_string(run->status),
                         run->finding.message);
    }
    if (!run->us) return fmt::format("the {} side did not time it on a GPU", side);
    if (run->timer != timer) {
      return fmt::format("one run was timed by {}, and another by {}", timer, run->timer);
    }
  }
  return "";
}

StageResult compare_row(const Row& row, const CompareOptions& options) {
  const RecordedRun& first = *row.old_runs[0];
  StageResult result = begin_result(first.kernel, "compare", RanOn::none);
  const auto was_left_out = [](const Runs& runs) {
    return !runs.empty() && runs[0]->finding.kind == kSkippedState;
  };
  const auto failure = std::ranges::find(row.new_runs, Status::fail, &RecordedRun::status);
  std::string reason = obstacle(row.old_runs, "old", first.timer);
  if (reason.empty()) reason = obstacle(row.new_runs, "new", first.timer);
  if (failure != row.new_runs.end()) {
    result.fail((*failure)->finding.kind, "on the new side: " + (*failure)->finding.message);
  } else if (was_left_out(row.old_runs) && was_left_out(row.new_runs)) {
    result.skip(kSkippedState, row.new_runs[0]->finding.message);
  } else if (!reason.empty()) {
    add_cannot_tell(result, std::move(reason));
  } else {
    result.ran_on = RanOn::gpu;
    compare_times(row, options, result);
  }
  add_state(result, first.state);
  if (!first.file.empty()) result.add_first({{"file", first.file}});
  return result;
}

}  // namespace

RunComparison compare_runs(std::span<const RecordedRun> old_runs,
                           std::span<const RecordedRun> new_runs, const CompareOptions& options) {
  RunComparison comparison;
  for (const Row& row : match(old_runs, new_runs)) {
    if (!row.old_runs.empty()) {
      comparison.results.push_back(compare_row(row, options));
      continue;
    }
    const RecordedRun& run = *row.new_runs[0];
    comparison.added.push_back(run.kernel + (run.state.empty() ? "" : " ") +
                               text_or_empty(run.state, "state"));
  }
  return comparison;
}

}  // namespace kw
