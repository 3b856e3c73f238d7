#pragma once

#include <chrono>
#include <memory>
#include <string>

#include "harness/timing/tune/tune_stage.h"
#include "harness/worker/messages.h"

namespace kw {

/// Runs cases in this process, and keeps the device open between them.
class CaseRunner {
 public:
  explicit CaseRunner(TimerMaker tuning_timer = make_cold_timer)
      : tuning_(std::move(tuning_timer)) {}

  /// Whatever goes wrong becomes a finding: `bad_input`, `unavailable`, `fault`, `internal_error`.
  StageResult answer(const Request& request);

 private:
  StageResult try_answer(const Request& request);
  void open(const Placement& placement);
  StageResult describe_device() const;
  StageResult run(const Case& job);
  StageResult run_kernel(const Case& job, const Graph& graph,
                         std::chrono::steady_clock::time_point start);

  std::optional<Placement> placement_;
  /// Null where the placement names no device.
  std::unique_ptr<DeviceBackend> device_;
  Target target_;
  /// That of the case in hand, once it is made, for the lines that findings name.
  std::optional<Program> program_;
  /// After the device, whose memory it holds.
  TuneStage tuning_;
};

}  // namespace kw
