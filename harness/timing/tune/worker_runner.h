#pragma once

#include <memory>
#include <vector>

#include "harness/correctness/verify/verify_stage.h"
#include "harness/timing/tune/trial_runner.h"
#include "harness/timing/tune/tune_stage.h"
#include "harness/worker/session.h"

namespace kw {

/// One worker with the device, and several that only compile and leave their code in the cache.
/// They are processes, since a compiler can crash, and NVRTC's threads wait for each other.
class WorkerRunner final : public TrialRunner {
 public:
  /// The seed of `verification` serves the trials too. No step takes longer than
  /// `timeout_seconds`, unless that is 0.
  WorkerRunner(const Placement& placement, MathMode math, VerifySettings verification,
               int compilers, double timeout_seconds,
               std::string worker_path = default_worker_path());

  const Json& device() const { return session_.device(); }
  RanOn ran_on() const;
  /// For `TuneOptions::conditions`.
  std::string conditions() const;

  /// Turns to another kernel, and returns the device's target.
  const Target& begin(const Graph& graph);

  int compilers() const override { return static_cast<int>(compilers_.size()); }
  TrialResult compile(const Candidate& candidate, int compiler, double seconds) override;
  void prepare() override;
  TrialResult measure(const Candidate& candidate, double cutoff_us) override;
  StageResult verify(const Candidate& candidate) override;

 private:
  KernelRequest kernel_of(const Candidate& candidate) const;
  TuneRequest request_of(const Candidate& candidate, TuneStep step, double cutoff_us = 0) const;
  StageResult require(TuneStep step);
  double within_timeout(double seconds) const;

  MathMode math_;
  VerifySettings verification_;
  double timeout_seconds_;
  std::string worker_path_;
  Session session_;
  std::vector<std::unique_ptr<Session>> compilers_;
  Target target_;
  Candidate baseline_;
  bool is_prepared_ = false;
  double prepare_seconds_ = 0;
  /// After which a candidate counts as hung; 0 until one has been measured.
  double patience_seconds_ = 0;
};

}  // namespace kw
