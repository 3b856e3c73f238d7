#include "harness/timing/tune/worker_runner.h"

#include <fmt/core.h>

#include <algorithm>

#include "harness/timing/tune/stopwatch.h"
#include "kernwright/error.h"

namespace kw {
namespace {

TrialResult failure_of(const StageResult& result) {
  const Finding& finding = result.findings.at(0);
  return {finding.kind == "bad_input" ? "rejected" : finding.kind, finding.message};
}

}  // namespace

WorkerRunner::WorkerRunner(const Placement& placement, MathMode math, VerifySettings verification,
                           int compilers, double timeout_seconds, std::string worker_path)
    : math_(math),
      verification_(std::move(verification)),
      timeout_seconds_(timeout_seconds),
      worker_path_(std::move(worker_path)),
      session_(placement, worker_path_),
      compilers_(compilers) {
  verification_.one_variant = true;
}

RanOn WorkerRunner::ran_on() const {
  return device().at("kind").get<std::string>() == "emulator" ? RanOn::emulator : RanOn::gpu;
}

std::string WorkerRunner::conditions() const {
  return fmt::format("{} {} {}", device().at("name").get<std::string>(), verification_.quick,
                     verification_.without);
}

const Target& WorkerRunner::begin(const Graph& graph) {
  baseline_ = {.graph = std::make_shared<const Graph>(graph)};
  is_prepared_ = false;
  patience_seconds_ = 0;
  return target_ = require(TuneStep::describe).detail<Target>("target");
}

KernelRequest WorkerRunner::kernel_of(const Candidate& candidate) const {
  return request_for(*candidate.graph, {math_, candidate.schedule});
}

TuneRequest WorkerRunner::request_of(const Candidate& candidate, TuneStep step,
                                     double cutoff_us) const {
  return {kernel_of(candidate), step, target_, cutoff_us, verification_.seed};
}

StageResult WorkerRunner::require(TuneStep step) {
  StageResult result = session_.run(request_of(baseline_, step), timeout_seconds_);
  rethrow_mistake(result);
  if (!result.passed()) throw UnavailableError(result.findings.at(0).message);
  return result;
}

double WorkerRunner::within_timeout(double seconds) const {
  return timeout_seconds_ == 0 || seconds == 0 ? std::max(seconds, timeout_seconds_)
                                               : std::min(seconds, timeout_seconds_);
}

TrialResult WorkerRunner::compile(const Candidate& candidate, int compiler, double seconds) {
  std::unique_ptr<Session>& session = compilers_[compiler];
  if (!session) {
    // A GPU's compiler needs no GPU, and a context for each would take seconds and gigabytes.
    const Placement placement =
        ran_on() == RanOn::emulator ? Placement{"emulator", target_.name} : Placement{""};
    session = std::make_unique<Session>(placement, worker_path_);
  }
  const StageResult result =
      session->run(request_of(candidate, TuneStep::compile), within_timeout(seconds));
  return result.passed() ? TrialResult{} : failure_of(result);
}

void WorkerRunner::prepare() {
  if (is_prepared_) return;
  const Stopwatch watch;
  require(TuneStep::prepare);
  prepare_seconds_ = watch.seconds();
  is_prepared_ = true;
}

TrialResult WorkerRunner::measure(const Candidate& candidate, double cutoff_us) {
  // The first is the default. Its trial sets the patience, so it must not include compiling.
  const bool is_first = patience_seconds_ == 0;
  if (is_first) compile(candidate, 0, 0);
  const Stopwatch watch;
  const StageResult result = session_.run(request_of(candidate, TuneStep::measure, cutoff_us),
                                          within_timeout(patience_seconds_));
  is_prepared_ = result.passed() && result.detail<bool>("prepared");
  if (!result.passed()) return failure_of(result);
  // A later one may also need a reference of its own.
  if (is_first) patience_seconds_ = 2 + 20 * watch.seconds() + prepare_seconds_;
  return result.details.get<TrialResult>();
}

StageResult WorkerRunner::verify(const Candidate& candidate) {
  is_prepared_ = false;
  return session_.run(VerifyRequest{kernel_of(candidate), verification_}, timeout_seconds_);
}

}  // namespace kw
