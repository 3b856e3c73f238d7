#include "harness/timing/tune/search.h"

#include <fmt/core.h>
#include <llvm/ADT/StringRef.h>

#include <algorithm>
#include <atomic>

#include "harness/timing/tune/stopwatch.h"

namespace kw {
namespace {

constexpr double kSecondsBetweenNews = 2;

/// A candidate that starts out slower than this cannot win by the luck of further samples.
double cutoff_for(double best_us) { return 1.05 * best_us + 0.2; }

}  // namespace

TrialResult try_candidate(const Candidate& candidate, double cutoff_us, TrialRunner& runner,
                          const SearchOptions& options, const Journal& journal) {
  runner.prepare();
  TrialResult result = runner.measure(candidate, cutoff_us);
  if (options.same_bits && result.passed() && !journal.trials().empty() &&
      result.bits != journal.trials().front().result.bits) {
    return {"other_bits", "its outputs are right, but are not the default's bit for bit"};
  }
  return result;
}

SearchSummary search(const SearchSpace& space, TrialRunner& runner, const SearchOptions& options,
                     Journal& journal) {
  double best_us = journal.trials().front().result.span_us;
  double spent_before = 0;
  for (const Trial& trial : journal.trials()) {
    if (trial.result.passed()) best_us = std::min(best_us, trial.result.span_us);
    spent_before = std::max(spent_before, trial.seconds);
  }
  if (spent_before >= options.budget_seconds) return {};

  std::deque<Settings> first;
  if (options.incumbent) first.push_back(*options.incumbent);
  const auto strategy = make_strategy(options.strategy, space, options.seed);
  const Stopwatch watch;
  std::atomic<double> offset = spent_before;
  const auto spent = [&] { return watch.seconds() + offset; };
  const auto left = [&] { return options.budget_seconds - spent(); };
  CompileQueue queue(space, *strategy, runner, std::move(first), journal.trials(), left);
  for (double last_news = spent(); left() > 0 && !queue.is_exhausted();) {
    if (auto item = queue.take(std::min(left(), kSecondsBetweenNews))) {
      const auto& [candidate, compiled] = *item;
      Trial trial{candidate.settings, candidate.fingerprint, compiled};
      if (compiled.passed()) {
        const Stopwatch pause;
        runner.prepare();
        offset -= pause.seconds();
        trial.result = try_candidate(candidate, cutoff_for(best_us), runner, options, journal);
      }
      trial.seconds = spent();
      journal.record(trial);
      if (trial.result.passed()) {
        queue.observe(trial.settings, trial.result.span_us);
        best_us = std::min(best_us, trial.result.span_us);
      } else {
        options.say(describe_rejection(trial));
      }
    }
    if (spent() < last_news + kSecondsBetweenNews) continue;
    last_news = spent();
    options.say(fmt::format("{:.0f} of {:g} s, {} tried, best {:.2f} us", last_news,
                            options.budget_seconds, journal.trials().size(), best_us));
  }
  return {queue.discards(), queue.is_exhausted()};
}

std::string describe_rejection(const Trial& trial) {
  // A compiler's log starts with a title, and may go on for pages.
  llvm::StringRef line = llvm::StringRef(trial.result.message).split('\n').first;
  for (llvm::StringRef rest = trial.result.message; !rest.empty(); rest = rest.split('\n').second) {
    if (rest.split('\n').first.contains("error")) line = rest.split('\n').first;
    if (line.contains("error") && !line.ends_with(":")) break;
  }
  return fmt::format("rejected {}: {}: {}", to_string(trial.settings), trial.result.failure,
                     line.str());
}

}  // namespace kw
