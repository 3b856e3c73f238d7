#include "harness/worker/session.h"

#include <fmt/core.h>

#include <utility>

#include "kernwright/error.h"

namespace kw {

Session::Session(Placement placement, std::string worker_path)
    : placement_(std::move(placement)), worker_path_(std::move(worker_path)) {
  constexpr double kSecondsToOpen = 300;
  StageResult opened = run({}, kSecondsToOpen);
  rethrow_mistake(opened);
  if (!opened.passed()) throw UnavailableError(opened.findings.at(0).message);
  device_ = std::move(opened.details);
  // A later worker must not fall back to the emulator if a fault has taken the GPU away.
  if (device_.contains("id")) placement_.device = device_.at("id").get<std::string>();
}

StageResult Session::run(const Job& job, double timeout_seconds) {
  // It is kept only once it has answered, so that no later job can get this one's answer.
  std::unique_ptr<WorkerProcess> worker = std::move(worker_);
  if (!worker || !worker->can_be_asked()) worker = std::make_unique<WorkerProcess>(worker_path_);
  const WorkerProcess::Answer answer =
      worker->ask(encode(Message{placement_, job}), timeout_seconds);
  if (answer.transfer == Transfer::done) {
    auto result = decode(answer.text).get<StageResult>();
    // After a fault CUDA refuses every call for the rest of the process.
    if (result.finding("fault") == nullptr) worker_ = std::move(worker);
    return result;
  }

  StageResult result = begin_result(job.kernel, job.stage, RanOn::none);
  std::string when;
  if (!answer.step.empty()) {
    when = ", while " + answer.step;
    const bool emulated = device_.at("kind").get<std::string>() == "emulator";
    result.ran_on = emulated ? RanOn::emulator : RanOn::gpu;
  }
  if (answer.transfer == Transfer::timed_out) {
    result.fail("timeout",
                fmt::format("the worker was stopped after {} s{}", timeout_seconds, when));
  } else {
    result.fail("crash", "the worker " + answer.text + when);
  }
  return result;
}

}  // namespace kw
