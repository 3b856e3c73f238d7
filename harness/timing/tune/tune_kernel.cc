#include "harness/timing/tune/tune_kernel.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "harness/kernels/params.h"
#include "harness/timing/bench/bench_program.h"
#include "harness/timing/tune/finals.h"
#include "kernwright/error.h"
#include "support/digest.h"

namespace kw {
namespace {

TuningKey key_of(const Graph& graph, const TuneOptions& options) {
  return tuning_key(graph, options.space.codegen.target, options.space.codegen.math);
}

/// All that the trials depend on. A strategy or a budget only decides which there are.
std::string search_digest(const Candidate& usual, const TuneOptions& options) {
  std::string text = fmt::format("{} {} {} {}", options.search.seed, options.search.same_bits,
                                 options.space.codegen.schedule, options.space.set);
  for (const SearchAxis& axis : options.space.axes) {
    text += '\n' + axis.name;
    for (const std::string& value : axis.values) text += ' ' + value;
  }
  // The rest of a foreign kernel's file decides what its params mean.
  const auto file = source_of(*usual.graph);
  return short_digest({usual.fingerprint, options.conditions, text, file ? file->text : ""});
}

std::optional<Settings> find_incumbent(const SearchSpace& space, const TuningKey& key,
                                       const TuneOptions& options, StageResult& result) {
  const TuningDatabase database = read_database(options.database);
  const auto found = database.entries.find(key);
  if (found == database.entries.end() || found->second.choice.empty()) return std::nullopt;
  try {
    const Settings settings = parse_settings(found->second.choice);
    return key.is_generated() ? space.simplified(settings) : space.build(settings).settings;
  } catch (const InputError& error) {
    result.notes.push_back(fmt::format("its earlier entry did not compete: {}", error.what()));
    return std::nullopt;
  }
}

/// Only a journal from another build can hold settings that now mean other code, or none.
bool is_current(const SearchSpace& space, const Trial& trial) {
  try {
    return (trial.settings.empty() ? space.baseline() : space.build(trial.settings)).fingerprint ==
           trial.fingerprint;
  } catch (const InputError&) {
    return false;
  }
}

Json trial_json(const Trial& trial) {
  Json record{{"settings", to_string(trial.settings)},
              {"seconds", trial.seconds},
              {"finalist", trial.is_finalist},
              {"outcome", trial.result.passed() ? "right" : trial.result.failure}};
  if (trial.result.passed()) {
    record["span_us"] = trial.result.span_us;
  } else {
    record["message"] = trial.result.message;
  }
  return record;
}

void report_trials(const std::vector<Trial>& trials, StageResult& result) {
  constexpr std::int64_t kNamedRejections = 10;
  JsonList records;
  std::int64_t rejected = 0;
  double seconds = 0;
  for (const Trial& trial : trials) {
    records.push_back(trial_json(trial));
    seconds = std::max(seconds, trial.seconds);
    if (!trial.result.passed() && rejected++ < kNamedRejections) {
      result.notes.push_back(describe_rejection(trial));
    }
  }
  if (rejected > kNamedRejections) {
    result.notes.push_back(
        fmt::format("and {} more, which --json lists", rejected - kNamedRejections));
  }
  const std::int64_t checked = std::ssize(trials) - rejected;
  result.summary += fmt::format("; {} right, {} rejected in {:.1f} s", checked, rejected, seconds);
  result.details.update({{"checked", checked},
                         {"rejected", rejected},
                         {"search_seconds", seconds},
                         {"trials", std::move(records)}});
}

void report_search(const SearchSummary& summary, bool has_own_axes, StageResult& result) {
  const Discards& discards = summary.discards;
  result.details.update({{"illegal", discards.illegal},
                         {"repeated", discards.repeated},
                         {"exhausted", summary.exhausted}});
  if (!has_own_axes || discards.illegal == 0) return;
  result.notes.push_back(
      fmt::format("{} combination(s) are illegal, such as {}", discards.illegal, discards.example));
}

void report_winner(const Graph& graph, const Target& target, const Trial& winner,
                   const std::string& changes, const TuningEntry& entry, StageResult& result) {
  const double speedup = entry.us > 0 ? entry.default_us / entry.us : 1;
  result.summary = winner.settings.empty()
                       ? fmt::format("{:.2f} us, the default", entry.us)
                       : fmt::format("{:.2f} us, {:.3f} times the default's speed, with {}",
                                     entry.us, speedup, changes);
  result.add_first({{"settings", changes},
                    {entry.key.is_generated() ? "schedule" : "params", entry.choice},
                    {"span_us", entry.us},
                    {"kernel_us", winner.result.kernel_us},
                    {"default_span_us", entry.default_us},
                    {"speedup", speedup}});
  if (winner.result.kernel_us > 0 && target.memory_bandwidth > 0) {
    result.details["efficiency"] = floor_us(target, bytes_moved(graph)) / winner.result.kernel_us;
  }
}

/// Returns the winner's fingerprint; or nothing, and then `result` says why.
std::optional<std::string> find_winner(const SearchSpace& space, TrialRunner& runner,
                                       const TuneOptions& options, Journal& journal,
                                       StageResult& result) {
  const Candidate usual = space.baseline();
  options.search.say("computing the reference");
  // Also on resuming: it may be wrong today, and the runner learns from it how long to wait.
  const TrialResult first = try_candidate(usual, 0, runner, options.search, journal);
  if (first.failure == "unavailable") throw UnavailableError(first.message);
  if (first.failure == "rejected" && usual.graph->implementation) throw InputError(first.message);
  if (!first.passed()) {
    result.fail(first.failure, first.message);
  } else {
    if (journal.trials().empty()) journal.record({usual.settings, usual.fingerprint, first});
    report_search(search(space, runner, options.search, journal), !options.space.axes.empty(),
                  result);
    const auto [winner, verdict] = hold_finals(space, runner, options.search, journal);
    result.status = verdict.status;
    result.findings = verdict.findings;
    result.notes.insert(result.notes.end(), verdict.notes.begin(), verdict.notes.end());
    if (verdict.passed()) return winner.fingerprint;
  }
  result.summary = "the default does not pass, so nothing is stored";
  return std::nullopt;
}

double to_nanoseconds(double us) { return std::round(us * 1000) / 1000; }

}  // namespace

std::string journal_path(const Graph& graph, const TuneOptions& options) {
  const TuningKey key = key_of(graph, options);
  return fmt::format("{}.{}.journal", options.database,
                     short_digest({graph.name, key.graph, key.target, key.math, key.code}));
}

StageResult tune_kernel(const Graph& graph, TrialRunner& runner, TuneOptions options) {
  StageResult result = begin_result(graph.name, "tune", RanOn::none);
  options.space.same_bits = options.search.same_bits;
  const std::unique_ptr<SearchSpace> space = graph.implementation
                                                 ? param_space(graph, options.space)
                                                 : schedule_space(graph, options.space);
  TuningEntry entry{.key = key_of(graph, options), .kernel = graph.name};

  std::optional<Journal> journal(std::in_place);
  if (!options.database.empty()) {
    options.search.incumbent = find_incumbent(*space, entry.key, options, result);
    const std::string path = journal_path(graph, options);
    const std::string digest = search_digest(space->baseline(), options);
    const auto is_outdated = [&](const Trial& trial) {
      return trial.result.passed() && !is_current(*space, trial);
    };
    if (std::ranges::any_of(journal.emplace(path, digest).trials(), is_outdated)) {
      journal.reset();
      discard_journal(path);
      journal.emplace(path, digest);
    }
  }
  const auto resumed = std::ssize(journal->trials());
  if (resumed > 0) result.notes.push_back(fmt::format("resumed after {} candidate(s)", resumed));
  result.details["resumed"] = resumed;

  std::optional<std::string> fingerprint = journal->winner(options.search.budget_seconds);
  if (!fingerprint) fingerprint = find_winner(*space, runner, options, *journal, result);
  if (fingerprint) {
    const Trial& winner = *std::ranges::find(journal->trials(), *fingerprint, &Trial::fingerprint);
    const bool is_default = winner.settings.empty();
    space->describe(is_default ? space->baseline() : space->build(winner.settings), entry);
    entry.us = to_nanoseconds(winner.result.span_us);
    entry.default_us = to_nanoseconds(journal->trials().front().result.span_us);
    const bool is_plain = is_default || graph.implementation;
    report_winner(graph, options.space.codegen.target, winner,
                  to_string(is_plain ? winner.settings : space->simplified(winner.settings)), entry,
                  result);
    journal->record_winner(*fingerprint, options.search.budget_seconds);
    if (!options.database.empty()) {
      update_database(options.database,
                      [&](TuningDatabase& database) { database.entries[entry.key] = entry; });
    }
  }
  report_trials(journal->trials(), result);
  return result;
}

}  // namespace kw
