#include "harness/timing/tune/finals.h"

#include <fmt/core.h>

#include <algorithm>

#include "harness/timing/bench/statistics.h"
#include "support/check.h"

namespace kw {
namespace {

constexpr std::size_t kFinalists = 4;
constexpr std::size_t kRounds = 8;
/// Student's t for that many pairs, one-sided at 0.5%, since several finalists get their chance.
constexpr double kCriticalT = 3.5;
constexpr double kLeastGain = 0.005;
/// The default's first time may have been lucky.
constexpr double kSlowestFinalist = 1.03;

struct Runner {
  Candidate candidate;
  Trial trial;
  std::vector<double> span_us = {};
  std::vector<double> kernel_us = {};
};

class Finals {
 public:
  Finals(const SearchSpace& space, TrialRunner& runner, const SearchOptions& options,
         Journal& journal)
      : space_(space),
        runner_(runner),
        options_(options),
        journal_(journal),
        usual_(space.baseline()) {}

  Decision decide() {
    std::vector<Trial> waiting = contenders();
    for (bool has_vacancy = true; has_vacancy && !waiting.empty();) {
      std::vector<Runner> runners{{usual_, journal_.trials().front()}};
      for (; runners.size() <= kFinalists && !waiting.empty(); waiting.pop_back()) {
        runners.push_back({space_.build(waiting.back().settings), waiting.back()});
      }
      if (std::optional<Decision> decision = hold_heat(runners)) return std::move(*decision);
      has_vacancy =
          std::ranges::any_of(runners, [](auto& any) { return !any.trial.result.passed(); });
    }
    return {usual_, verdict_on_default()};
  }

 private:
  /// The likeliest last.
  std::vector<Trial> contenders() const {
    const std::string incumbent =
        options_.incumbent ? space_.build(*options_.incumbent).fingerprint : "";
    const double limit_us = kSlowestFinalist * journal_.trials().front().result.span_us;
    std::vector<Trial> trials(journal_.trials().begin() + 1, journal_.trials().end());
    std::erase_if(trials, [&](const Trial& trial) {
      return !trial.result.passed() ||
             (trial.result.span_us > limit_us && trial.fingerprint != incumbent);
    });
    std::ranges::sort(trials, std::greater{}, [&](const Trial& trial) {
      return trial.fingerprint == incumbent ? 0 : trial.result.span_us;
    });
    return trials;
  }

  /// The default is the first runner.
  std::optional<Decision> hold_heat(std::vector<Runner>& runners) {
    options_.say(fmt::format("timing {} finalist(s) and the default again", runners.size() - 1));
    time_in_turn(runners);
    const Runner& usual = runners.front();
    if (!usual.trial.result.passed()) {
      Decision failed{usual_, begin_result("", "tune", RanOn::none)};
      failed.verdict.fail(usual.trial.result.failure, usual.trial.result.message);
      return failed;
    }
    std::vector<Runner*> faster;
    for (Runner& runner : std::span(runners).subspan(1)) {
      if (runner.trial.result.passed() && is_clearly_faster(runner.span_us, usual.span_us)) {
        faster.push_back(&runner);
      }
    }
    std::ranges::sort(faster, {}, [](Runner* any) { return any->trial.result.span_us; });
    for (Runner* runner : faster) {
      options_.say("verifying " + to_string(runner->trial.settings));
      StageResult verdict = runner_.verify(runner->candidate);
      if (verdict.passed()) return Decision{runner->candidate, std::move(verdict)};
      // What is wrong with the default is likely to be wrong with all.
      if (!verdict_on_default().passed()) return Decision{usual_, verdict_on_default()};
      const Finding& finding = verdict.findings.at(0);
      reject(*runner, {finding.kind, "in verify, " + finding.message});
    }
    return std::nullopt;
  }

  /// Each round starts with another, so that neither drift nor a neighbour favours one.
  void time_in_turn(std::vector<Runner>& runners) {
    for (std::size_t round = 0; round < kRounds; ++round) {
      for (std::size_t turn = 0; turn < runners.size(); ++turn) {
        Runner& runner = runners[(round + turn) % runners.size()];
        if (!runner.trial.result.passed()) continue;
        TrialResult result = try_candidate(runner.candidate, 0, runner_, options_, journal_);
        runner.span_us.push_back(result.span_us);
        runner.kernel_us.push_back(result.kernel_us);
        if (result.passed()) continue;
        if (&runner != runners.data()) {
          reject(runner, std::move(result));
        } else {
          runner.trial.result = std::move(result);
          return;
        }
      }
    }
    for (Runner& runner : runners) {
      if (!runner.trial.result.passed()) continue;
      runner.trial.is_finalist = true;
      runner.trial.result.span_us = median(runner.span_us);
      runner.trial.result.kernel_us = median(runner.kernel_us);
      journal_.record(runner.trial);
    }
  }

  void reject(Runner& runner, TrialResult failure) {
    runner.trial.result = std::move(failure);
    runner.trial.is_finalist = true;
    journal_.record(runner.trial);
    options_.say(describe_rejection(runner.trial));
  }

  const StageResult& verdict_on_default() {
    if (!default_verdict_) {
      options_.say("verifying the default");
      default_verdict_ = runner_.verify(usual_);
    }
    return *default_verdict_;
  }

  const SearchSpace& space_;
  TrialRunner& runner_;
  const SearchOptions& options_;
  Journal& journal_;
  Candidate usual_;
  std::optional<StageResult> default_verdict_;
};

}  // namespace

bool is_clearly_faster(std::span<const double> us, std::span<const double> default_us) {
  check(us.size() == kRounds && default_us.size() == kRounds, "each round times both");
  std::vector<double> gains(kRounds);
  for (std::size_t i = 0; i < kRounds; ++i) gains[i] = 1 - us[i] / default_us[i];
  if (!(median(gains) >= kLeastGain)) return false;
  // One disturbed round would spoil the t-test. By chance, a clean sweep is as rare: 1 in 256.
  if (std::ranges::min(gains) > 0) return true;
  const Estimate gain = estimate_mean(gains);
  return gain.value > kCriticalT * gain.standard_error;
}

Decision hold_finals(const SearchSpace& space, TrialRunner& runner, const SearchOptions& options,
                     Journal& journal) {
  return Finals(space, runner, options, journal).decide();
}

}  // namespace kw
