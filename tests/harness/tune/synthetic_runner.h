#pragma once

#include <functional>
#include <set>
#include <string>
#include <vector>

#include "harness/timing/tune/trial_runner.h"

namespace kw::test {

/// Runs nothing: each result is a function of the candidate's settings.
struct SyntheticRunner final : TrialRunner {
  int compilers() const override { return compiler_count; }
  TrialResult compile(const Candidate& candidate, int /*compiler*/, double seconds) override {
    return on_compile(candidate.settings, seconds);
  }
  void prepare() override {}
  TrialResult measure(const Candidate& candidate, double /*cutoff_us*/) override {
    measured.push_back(to_string(candidate.settings));
    return on_measure(candidate.settings);
  }
  StageResult verify(const Candidate& candidate) override {
    verified.push_back(to_string(candidate.settings));
    StageResult result = begin_result("k", "verify", RanOn::none);
    if (fail_verify.contains(verified.back())) result.fail("mismatch", "on the NaNs");
    return result;
  }

  int compiler_count = 1;
  std::function<TrialResult(const Settings&, double seconds)> on_compile =
      [](const Settings&, double) { return TrialResult{}; };
  std::function<TrialResult(const Settings&)> on_measure;
  std::set<std::string> fail_verify;
  std::vector<std::string> measured;
  std::vector<std::string> verified;
};

inline TrialResult takes(double us, std::string bits = "0") {
  return {.span_us = us, .kernel_us = us, .bits = std::move(bits)};
}

}  // namespace kw::test
